#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "firmware/compiler/passes/groups/element.h"

namespace tpuvp::compiler::groups {

// A score at most this low has a weight of exactly zero beside any real one.
inline constexpr float kHiddenScoreBound = -1e8F;

// Both ends included.
struct Interval {
  int64_t low = 0;
  int64_t high = 0;
};

// Which scores are visible, where that follows from the positions of query and key alone, as with
// a causal mask or a sliding window. It answers for whole blocks, by interval arithmetic.
class PositionMask {
 public:
  // Nothing if the scores have no such mask, or if it hides all of some query's keys.
  static std::optional<PositionMask> Of(const Element& scores, int query_axis, int key_axis);

  bool MayShow(Interval queries, Interval keys) const { return Shows(queries, keys).high == 1; }

 private:
  struct Term {
    // v.iota stands for constant + query_step query + key_step key.
    uint8_t code = 0;
    std::vector<int> operands;
    int64_t constant = 0;
    int64_t query_step = 0;
    int64_t key_step = 0;
  };

  std::optional<int> Add(const Element& element, int query_axis, int key_axis);
  // Within [0, 1]: whether a score of the block is visible.
  Interval Shows(Interval queries, Interval keys) const;
  bool ShowsSomeKey(int64_t query, Interval keys) const;

  std::vector<Term> terms_;
  bool shows_where_true_ = true;
};

}  // namespace tpuvp::compiler::groups
