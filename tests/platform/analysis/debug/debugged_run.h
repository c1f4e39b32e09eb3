#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "tests/harness/files.h"

namespace tpuvp {

// `tpuvp run ... --gdb 0` in the background, waiting for a client.
class DebuggedRun {
 public:
  explicit DebuggedRun(std::vector<std::string> arguments);
  DebuggedRun(const DebuggedRun&) = delete;
  DebuggedRun& operator=(const DebuggedRun&) = delete;
  ~DebuggedRun();

  uint16_t port() const { return port_; }
  // Runs gdb-multiarch on these commands, a line each, and gives all that it printed.
  std::string Gdb(const std::string& commands) const;
  // Waits for the end, and gives the exit status.
  int Finish();
  std::filesystem::path out() const { return folder_.path() / "out"; }

 private:
  ScratchFolder folder_;
  pid_t child_ = 0;
  FILE* errors_ = nullptr;
  uint16_t port_ = 0;
};

// Speaks to a run's server byte by byte.
class RawClient {
 public:
  explicit RawClient(const DebuggedRun& run);
  RawClient(const RawClient&) = delete;
  RawClient& operator=(const RawClient&) = delete;
  ~RawClient();

  void Send(std::string_view bytes) const;
  // These throw if the server has gone.
  char NextByte() const;
  std::string NextPacket() const;
  std::string Ask(std::string_view packet) const;

 private:
  int socket_;
};

}  // namespace tpuvp
