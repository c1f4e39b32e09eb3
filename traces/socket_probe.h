#pragma once

#include <cstdint>
#include <set>

#include "traces/probe.h"

namespace tpuvp {

struct Transaction {
  enum class Direction : uint8_t { kNone, kRead, kWrite, kSignal };

  Direction direction = Direction::kNone;
  uint64_t address = 0;  // Of its first byte, or its semaphore's number.
  uint64_t length_bytes = 0;
};

// Shows the transactions of a socket. They take turns to transfer, and their latencies overlap, so
// the signals describe the last one to begin its transfer. Transfers come in the order of time.
class SocketProbe {
 public:
  explicit SocketProbe(TraceScope scope);
  explicit operator bool() const {
    return direction_ || address_ || length_ || phase_ || count_ || outstanding_;
  }

  void Issue(uint64_t cycle);
  void BeginTransfer(uint64_t cycle, const Transaction& transaction);
  void EndTransfer(uint64_t cycle);
  // Of any one that has ended its transfer. It may be called ahead of the cycle.
  void Complete(uint64_t cycle);
  // Drops all that has not ended its transfer, as a reset does.
  void Abandon(uint64_t cycle);
  // For the next job of an embedded chip, whose cycles count from 0 again.
  void Restart() { completion_cycles_.clear(); }

 private:
  void ShowPhases();

  StateProbe direction_;
  NumberProbe address_;
  NumberProbe length_;
  StateProbe phase_;
  NumberProbe count_;
  NumberProbe outstanding_;

  bool is_transferring_ = false;
  uint64_t known_cycle_ = 0;  // In which a transfer last began or ended.
  int64_t untransferred_ = 0;
  int64_t uncompleted_ = 0;
  std::set<uint64_t> completion_cycles_;  // Those still to come.
};

}  // namespace tpuvp
