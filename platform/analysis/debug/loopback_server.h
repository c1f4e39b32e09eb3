#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace tpuvp {

// A TCP server on 127.0.0.1 for one client at a time. A client that fails is dropped.
class LoopbackServer {
 public:
  // Port 0 takes any free one. Throws InputError if the port cannot be had.
  explicit LoopbackServer(uint16_t port);
  LoopbackServer(const LoopbackServer&) = delete;
  LoopbackServer& operator=(const LoopbackServer&) = delete;
  ~LoopbackServer();

  uint16_t port() const { return port_; }
  bool connected() const { return client_ >= 0; }

  // Takes a client if there is none; otherwise gives what it has sent, which may be nothing.
  std::string Receive(std::chrono::milliseconds timeout);
  void Send(std::string_view bytes);
  void Disconnect();

 private:
  void Accept();

  int listener_ = -1;
  int client_ = -1;
  uint16_t port_ = 0;
};

}  // namespace tpuvp
