#pragma once

#include <boost/json/fwd.hpp>
#include <cstdint>
#include <map>
#include <vector>

#include "platform/analysis/profile/timeline.h"

namespace tpuvp {

// When each region occurs on one chip: the spans of its own time or, if other work hides all of it,
// those in which it was under way. Past a limit on their number, the closest are joined.
class Occurrences {
 public:
  Occurrences(int chip, size_t region_count);

  // For each region, in the order of time.
  void AddOwn(int chip, uint64_t region, Interval interval);
  void AddActive(int chip, uint64_t region, Interval interval);

  // As platform/analysis/page/assets/data.d.ts describes it.
  boost::json::object PageData() const;

 private:
  struct List {
    Cycle joined_gap_cycles = 0;
    std::vector<Interval> intervals;

    void Add(Interval interval, size_t most);
  };

  int chip_;
  size_t most_of_a_region_;
  std::map<uint64_t, List> own_;
  std::map<uint64_t, List> active_;
};

}  // namespace tpuvp
