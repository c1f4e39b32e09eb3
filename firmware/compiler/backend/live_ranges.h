#pragma once

#include <cstddef>
#include <vector>

namespace tpuvp::compiler {

// Steps of a program's text, both ends included.
struct LiveRange {
  int first = -1;
  int last = -1;

  bool used() const { return first >= 0; }
};

// Finds where numbered things (buffers, variables) hold a value, from a walk in program order.
//
// A thing is live from its first use to its last. It is live through the whole of a loop that uses
// it if it is also used outside the loop, or if its first use reads what an earlier iteration left.
class LiveRanges {
 public:
  explicit LiveRanges(size_t count) : ranges_(count), starts_with_read_(count) {}

  int step() const { return step_; }
  void NextStep() { ++step_; }
  void Use(int id, bool reads);

  void EnterLoop();
  void LeaveLoop();

  // From the first use to the last, whatever the loops.
  const std::vector<LiveRange>& uses() const { return ranges_; }
  std::vector<LiveRange> AcrossLoops() const;

 private:
  struct Loop {
    LiveRange steps;
    // Its part of `used_`.
    size_t first_use;
    size_t end_use;
  };

  int step_ = 0;
  std::vector<LiveRange> ranges_;
  std::vector<bool> starts_with_read_;
  std::vector<int> used_;
  std::vector<Loop> open_loops_;
  std::vector<Loop> loops_;
};

}  // namespace tpuvp::compiler
