#include "platform/analysis/profile/occurrences.h"

#include <algorithm>
#include <boost/json/value.hpp>
#include <string>
#include <utility>

namespace tpuvp {
namespace {

constexpr size_t kMostOccurrences = 1 << 16;
constexpr size_t kLeastLimitOfARegion = 64;
constexpr size_t kHighestLimitOfARegion = 4096;

}  // namespace

void Occurrences::List::Add(Interval interval, size_t most) {
  if (!intervals.empty() && interval.start - intervals.back().end <= joined_gap_cycles) {
    intervals.back().end = interval.end;
  } else {
    intervals.push_back(interval);
  }
  while (intervals.size() > most) {
    joined_gap_cycles = 2 * joined_gap_cycles + 1;
    for (const Interval each : std::exchange(intervals, {})) Add(each, SIZE_MAX);
  }
}

Occurrences::Occurrences(int chip, size_t region_count)
    : chip_(chip),
      most_of_a_region_(std::clamp(kMostOccurrences / (region_count + 1), kLeastLimitOfARegion,
                                   kHighestLimitOfARegion)) {}

void Occurrences::AddOwn(int chip, uint64_t region, Interval interval) {
  if (chip == chip_) own_[region].Add(interval, most_of_a_region_);
}

void Occurrences::AddActive(int chip, uint64_t region, Interval interval) {
  if (chip == chip_ && own_.count(region) == 0) active_[region].Add(interval, most_of_a_region_);
}

boost::json::object Occurrences::PageData() const {
  boost::json::object data;
  for (const auto* lists : {&active_, &own_}) {
    for (const auto& [region, list] : *lists) {
      boost::json::array& numbers = data[std::to_string(region)].emplace_array();
      Cycle last_end = 0;
      for (const auto& [start, end] : list.intervals) {
        numbers.insert(numbers.end(), {start - last_end, end - start});
        last_end = end;
      }
    }
  }
  return data;
}

}  // namespace tpuvp
