#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "platform/system/system.h"

namespace tpuvp {

// Assembles "test.s", whose first line is the first of `code`. It starts there, exits at the end,
// and has these macros, which take constants and use t3 to t6:
//   wait QUEUE, SEMAPHORE [, COUNT]      signal QUEUE, SEMAPHORE [, COUNT [, PEER]]
//   copy QUEUE, FIELDS...                matmul QUEUE, FIELDS...
//   increment TO, FROM, WORDS            a vector command that adds 1 to 32-bit words
//   only HART, LABEL                     other cores jump to the label; `exit` is one
ProgramImage AssembleTest(const std::string& code);

struct Machine {
  std::string chip = "v5e";
  std::vector<int> shape = {1, 1};
  std::vector<std::string> settings;
};

struct Rig {
  explicit Rig(const std::string& code, SystemOptions options = {}, const Machine& machine = {});

  Outcome Run() {
    system->Run();
    return system->outcome();
  }

  ProgramImage program;
  std::string console;
  std::unique_ptr<System> system;
};

// SystemC elaborates once, so a test that needs several runs makes each in a child process.
std::string InChildProcess(const std::function<std::string()>& run);

// A correct program for any torus. Each core runs random copies, products and vector commands over
// a few buffers, and exchanges one with its neighbours in a ring; every wait is needed.
struct RandomProgram {
  RandomProgram(uint32_t seed, int cores);
  // The VMEM that it writes.
  static constexpr uint64_t kVmemBytes = 10 * 4096;

  std::string Text() const;
  std::vector<std::string> lines;
};

}  // namespace tpuvp
