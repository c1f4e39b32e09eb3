#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "firmware/compiler/ir/fusion/steps.h"

namespace tpuvp::compiler {

struct Span {
  int first = 0;
  int last = 0;
};

// Numbers a program's steps in order. A loop or branch spans the numbers of the steps inside it.
class Timeline {
 public:
  struct Nesting {
    int loop_depth = 0;
    // Inside a loop with independent turns, each core works alone.
    bool is_private = false;
  };

  explicit Timeline(const Sequence& body) { Number(body, {}); }

  int length() const { return length_; }
  Span SpanOf(const Step& step) const { return spans_.at(&step); }
  // The moment after a sequence's last step.
  Span EndOf(const Sequence& sequence) const { return {ends_.at(&sequence), ends_.at(&sequence)}; }
  Nesting NestingOf(const Sequence& sequence) const { return nestings_.at(&sequence); }
  // Each before those inside it.
  const std::vector<const Sequence*>& sequences() const { return sequences_; }

 private:
  void Number(const Sequence& sequence, Nesting nesting);

  int length_ = 0;
  std::vector<const Sequence*> sequences_;
  std::map<const Step*, Span> spans_;
  std::map<const Sequence*, int> ends_;
  std::map<const Sequence*, Nesting> nestings_;
};

// What a memory holds at each step.
class Occupancy {
 public:
  explicit Occupancy(const Timeline& timeline) : used_bytes_(timeline.length()) {}

  // Only if it then holds at most `room_bytes` throughout the span.
  bool TryToTake(Span span, int64_t bytes, int64_t room_bytes);

 private:
  std::vector<int64_t> used_bytes_;
};

}  // namespace tpuvp::compiler
