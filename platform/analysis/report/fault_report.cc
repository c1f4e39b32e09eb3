#include "platform/analysis/report/fault_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/json/value.hpp>

#include "models/arch/chip/topology.h"

namespace tpuvp {
namespace {

namespace json = boost::json;

using Effects = std::vector<std::pair<FaultEffect, EffectTally>>;

// Under the keys that a scenario would give it.
json::object PlaceReport(const PlannedFault& fault) {
  json::object place = {{"chip", fault.chip}};
  if (fault.kind == FaultKind::kStuckCell) {
    place.insert(
        {{"core", fault.core}, {"mxu", fault.mxu}, {"row", fault.row}, {"col", fault.col}});
  } else if (fault.kind == FaultKind::kLaneError) {
    place.insert({{"core", fault.core}, {"lane", fault.col}, {"sublane", fault.row}});
  } else if (fault.kind == FaultKind::kHbmFlip) {
    place["address"] = fault.address;
    if (!fault.element.empty()) place["element"] = fault.element;
  }
  place[IsLinkFault(fault.kind) ? "link" : "bit"] =
      IsLinkFault(fault.kind) ? json::value(DirectionName(fault.direction))
                              : json::value(fault.bit);
  if (fault.kind == FaultKind::kStuckCell) place["value"] = fault.value;
  if (fault.kind == FaultKind::kSlowLink) place["speed"] = fault.share;
  if (fault.kind == FaultKind::kLossyLink) place["loss"] = fault.share;
  return place;
}

std::string PlaceText(const PlannedFault& fault) {
  switch (fault.kind) {
    case FaultKind::kStuckCell:
      return fmt::format("core {} mxu{} row {} col {}", fault.core, fault.mxu, fault.row,
                         fault.col);
    case FaultKind::kLaneError:
      return fmt::format("core {} lane {} sublane {}", fault.core, fault.col, fault.row);
    case FaultKind::kHbmFlip:
      return fmt::format(
          "{} bit {}", fault.element.empty() ? fmt::format("{:#x}", fault.address) : fault.element,
          fault.bit);
    default:
      return std::string(DirectionName(fault.direction));
  }
}

// In the order in which they first came.
Effects EffectsOf(FaultId id, const FaultEffects& all) {
  Effects effects;
  for (auto each = all.lower_bound({id, FaultEffect{}});
       each != all.end() && each->first.first == id; ++each) {
    effects.emplace_back(each->first.second, each->second);
  }
  std::stable_sort(effects.begin(), effects.end(), [](const auto& a, const auto& b) {
    return a.second.first.cycle < b.second.first.cycle;
  });
  return effects;
}

json::object FaultReport(const PlannedFault& fault, const Effects& effects,
                         const ProgramImage& program, int cores_per_chip) {
  const ProgramImage& own = program.On(PeerOf(fault.chip, fault.core, cores_per_chip));
  const std::string_view kind = kFaultKindNames[static_cast<size_t>(fault.kind)];
  json::array list;
  std::string story;
  for (const auto& [effect, tally] : effects) {
    const std::string_view name = kFaultEffectNames[static_cast<size_t>(effect)];
    json::object item = {
        {"name", name}, {"count", tally.count}, {"first_cycle", tally.first.cycle}};
    if (tally.first.pc != 0) item["source"] = own.SourceOf(tally.first.pc);
    story += fmt::format("{}{}", story.empty() ? "" : ", ", name);
    if (tally.count > 1) story += fmt::format(" x {}", tally.count);
    for (const RegionDeclaration& region : program.manifest.regions) {
      if (region.id != tally.first.region) continue;
      item["region"] = region.name;
      if (effect == FaultEffect::kCorrupted) story += " in " + region.name;
    }
    list.push_back(std::move(item));
  }
  return {{"kind", kind},
          {"cycle", fault.cycle},
          {"place", PlaceReport(fault)},
          {"effects", std::move(list)},
          {"text", fmt::format("{} at cycle {}, chip {} {}: {}", kind, fault.cycle, fault.chip,
                               PlaceText(fault), story.empty() ? "no effect" : story)}};
}

}  // namespace

void AddFaults(const FaultPlan& plan, const Outcome& outcome, const ProgramImage& program,
               json::object& report) {
  if (plan.empty()) return;
  json::array list;
  std::array<uint64_t, std::size(kFaultEffectNames)> faults_with = {};
  uint64_t without_effect = 0;
  for (FaultId id = 0; id < plan.size() && plan[id].cycle <= outcome.cycles; ++id) {
    const Effects effects = EffectsOf(id, outcome.faults);
    without_effect += effects.empty();
    for (const auto& [effect, tally] : effects) ++faults_with[static_cast<size_t>(effect)];
    list.push_back(FaultReport(plan[id], effects, program,
                               static_cast<int>(outcome.chips.front().cores.size())));
  }
  json::object faults = {{"injected", list.size()},
                         {"after_the_end", plan.size() - list.size()},
                         {"no_effect", without_effect}};
  for (size_t effect = 0; effect < faults_with.size(); ++effect) {
    faults[kFaultEffectNames[effect]] = faults_with[effect];
  }
  faults["list"] = std::move(list);
  report["faults"] = std::move(faults);
}

}  // namespace tpuvp
