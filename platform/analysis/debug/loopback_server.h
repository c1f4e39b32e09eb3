#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace tpuvp {

// Descriptors that stay open when the process replaces itself.
struct InheritedSockets {
  int listener = -1;
  int client = -1;
};

// A TCP server on 127.0.0.1 for one client at a time. A client that fails is dropped.
class LoopbackServer {
 public:
  // Port 0 takes any free one. Throws InputError if the port cannot be had.
  explicit LoopbackServer(uint16_t port);
  explicit LoopbackServer(InheritedSockets sockets);
  LoopbackServer(const LoopbackServer&) = delete;
  LoopbackServer& operator=(const LoopbackServer&) = delete;
  ~LoopbackServer();

  uint16_t port() const { return port_; }
  bool connected() const { return client_ >= 0; }

  // Takes a client if there is none; otherwise gives what it has sent, which may be nothing.
  std::string Receive(std::chrono::milliseconds timeout);
  void Send(std::string_view bytes);
  void Disconnect();
  InheritedSockets Bequeath() const;

 private:
  void Accept();

  int listener_ = -1;
  int client_ = -1;
  uint16_t port_ = 0;
};

}  // namespace tpuvp
