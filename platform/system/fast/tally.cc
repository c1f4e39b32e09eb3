#include "platform/system/fast/tally.h"

#include <boost/pfr/core.hpp>
#include <tuple>
#include <type_traits>
#include <utility>

namespace tpuvp {
namespace {

// Unsigned sums wrap, so a negative factor subtracts.
class Adder {
 public:
  explicit Adder(int64_t factor) : factor_(factor) {}

  void Add(uint64_t part, uint64_t& sum) const { sum += part * factor_; }
  void Add(double part, double& sum) const { sum += part * factor_; }
  // These only name a queue or a direction, or belong to runs with values.
  void Add(QueueId part, QueueId& sum) const { sum = part; }
  void Add(int part, int& sum) const { sum = part; }
  void Add(const ArithmeticError& /*part*/, ArithmeticError& /*sum*/) const {}

  void Add(const CoreOutcome& part, CoreOutcome& sum) const {
    Add(part.instructions, sum.instructions);
    Add(part.queues, sum.queues);
  }
  void Add(const RegionCounters& part, RegionCounters& sum) const {
    const auto kept = std::tuple(sum.first_cycle, sum.last_cycle, sum.vmem_bytes);
    Add<RegionCounters>(part, sum);
    std::tie(sum.first_cycle, sum.last_cycle, sum.vmem_bytes) = kept;
  }

  template <typename Item, size_t kSize>
  void Add(const std::array<Item, kSize>& part, std::array<Item, kSize>& sum) const {
    for (size_t i = 0; i < kSize; ++i) Add(part[i], sum[i]);
  }
  template <typename Item>
  void Add(const std::vector<Item>& part, std::vector<Item>& sum) const {
    if (sum.size() < part.size()) sum.resize(part.size());
    for (size_t i = 0; i < part.size(); ++i) Add(part[i], sum[i]);
  }
  template <typename Item>
  void Add(const std::map<uint64_t, Item>& part, std::map<uint64_t, Item>& sum) const {
    for (const auto& [key, item] : part) Add(item, sum[key]);
  }
  // Field by field, so that a new counter needs no code here.
  template <typename Struct>
  std::enable_if_t<std::is_class_v<Struct>> Add(const Struct& part, Struct& sum) const {
    AddFields(part, sum, std::make_index_sequence<boost::pfr::tuple_size_v<Struct>>());
  }

 private:
  template <typename Struct, size_t... kFields>
  void AddFields(const Struct& part, Struct& sum, std::index_sequence<kFields...>) const {
    (Add(boost::pfr::get<kFields>(part), boost::pfr::get<kFields>(sum)), ...);
  }

  int64_t factor_;
};

}  // namespace

void AddCounters(const Outcome& part, int64_t factor, Outcome& sum) {
  const Adder adder(factor);
  adder.Add(part.cycles, sum.cycles);
  adder.Add(part.chips, sum.chips);
  adder.Add(part.regions, sum.regions);
}

Outcome Unfolded(const Outcome& stand_ins, const Fold& fold) {
  Outcome whole = stand_ins;
  const Adder others(fold.twin_count() - 1);
  others.Add(stand_ins.regions, whole.regions);
  whole.power *= fold.twin_count();

  whole.chips.resize(fold.topology().chip_count());
  auto next = stand_ins.chips.begin();
  for (int chip = 0; chip < fold.topology().chip_count(); ++chip) {
    const int stand_in = fold.StandInFor(chip);
    whole.chips[chip] = stand_in == chip ? *next++ : whole.chips[stand_in];
  }
  return whole;
}

}  // namespace tpuvp
