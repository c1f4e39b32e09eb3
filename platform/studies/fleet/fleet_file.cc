#include "platform/studies/fleet/fleet_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "platform/run/scenario/toml_field.h"
#include "support/spelling.h"
#include "support/with_place.h"

namespace tpuvp::fleet {
namespace {

constexpr int kFleetFormat = 1;
constexpr double kMaxDays = 36525;
constexpr double kMaxSeconds = kMaxDays * kSecondsInADay;
constexpr double kMaxPerDay = 1e6;
constexpr int64_t kMaxCount = 1'000'000;
constexpr int64_t kMaxSteps = 1'000'000'000'000'000;
constexpr size_t kMaxKindsOfJob = 256;

double RealOr(const TomlField& table, std::string_view key, double max, double fallback) {
  const std::optional<TomlField> field = table.Find(key);
  return field ? field->AsReal(0, max) : fallback;
}

Coordinates ReadShape(const TomlField& field) {
  const std::string text = field.AsText();
  const std::vector<int> lengths = WithPlace(field.place(), [&] { return ParseShape(text); });
  Coordinates shape = {1, 1, 1};
  std::copy(lengths.begin(), lengths.end(), shape.begin());
  return shape;
}

bool Divides(const Coordinates& part, const Coordinates& whole) {
  return whole[0] % part[0] == 0 && whole[1] % part[1] == 0 && whole[2] % part[2] == 0;
}

PodPlan ReadPod(const TomlField& table) {
  table.AllowOnly({"shape", "host", "optical_switches"});
  const TomlField shape = table.Require("shape");
  PodPlan pod;
  pod.shape = ReadShape(shape);
  if (const auto host = table.Find("host")) pod.host = ReadShape(*host);
  if (const auto field = table.Find("optical_switches")) pod.optical_switches = field->AsFlag();
  if (pod.optical_switches && pod.cubes() == 0) {
    shape.Refuse("whole 4x4x4 cubes unless optical_switches = false");
  }
  if (!Divides(pod.host, pod.cubes() > 0 ? kCube : pod.shape)) {
    throw InputError(table.place(),
                     fmt::format("hosts of {} chips do not tile {}", TextOf(pod.host),
                                 pod.cubes() > 0 ? "a 4x4x4 cube" : "the pod"));
  }
  return pod;
}

FailureRate ReadRate(const TomlField& table, std::vector<std::string_view> other_keys = {}) {
  other_keys.insert(other_keys.end(), {"per_day", "repair_hours", "availability"});
  table.AllowOnly(other_keys);
  const std::optional<TomlField> hours = table.Find("repair_hours");
  const std::optional<TomlField> availability = table.Find("availability");
  if (hours.has_value() == availability.has_value()) {
    throw InputError(table.place(), table.name + " needs one of repair_hours and availability");
  }
  const TomlField rate = table.Require("per_day");
  if (rate.AsReal(0, kMaxPerDay) == 0) return {};
  const double per_day = rate.AsReal(1e-12, kMaxPerDay);
  return {per_day, hours ? hours->AsReal(0, 24 * kMaxDays) / 24
                         : (1 / availability->AsReal(0.01, 1) - 1) / per_day};
}

void ReadFailures(const TomlField& table, FleetPlan& plan) {
  table.AllowOnly({"host", "cable", "switch"});
  if (const auto host = table.Find("host")) plan.host_failures = ReadRate(*host);
  if (const auto cable = table.Find("cable")) {
    if (plan.pod.cubes() == 0) {
      throw InputError(cable->place(), "cables join cubes, and this pod is not made of cubes");
    }
    plan.cable_failures = ReadRate(*cable);
  }
  if (const auto optical_switch = table.Find("switch")) {
    plan.switch_failures = ReadRate(*optical_switch, {"slowdown"});
    plan.switch_slowdown = optical_switch->Require("slowdown").AsReal(0, 1);
  }
}

Coordinates ReadSlice(const TomlField& field, const PodPlan& pod) {
  const Coordinates slice = ReadShape(field);
  if (!Divides(pod.host, slice)) field.Refuse("made of whole hosts of " + TextOf(pod.host));
  if (pod.optical_switches && !IsWholeCubes(slice) && !Divides(slice, kCube)) {
    field.Refuse("whole 4x4x4 cubes, or a shape that tiles one");
  }
  const bool fits = pod.Switches(slice) ? VolumeOf(slice) <= VolumeOf(pod.shape)
                                        : std::equal(slice.begin(), slice.end(), pod.shape.begin(),
                                                     std::less_equal<>());
  if (!fits) field.Refuse("a shape that fits the pod of " + TextOf(pod.shape));
  return slice;
}

bool CanTwist(const Coordinates& slice) {
  const auto [shortest, longest] = std::minmax_element(slice.begin(), slice.end());
  const auto is_either = [k = *shortest](int length) { return length == k || length == 2 * k; };
  return IsWholeCubes(slice) && *shortest != *longest &&
         std::all_of(slice.begin(), slice.end(), is_either);
}

JobPlan ReadJob(const TomlField& table, const PodPlan& pod) {
  table.AllowOnly({"program", "defines", "topology", "peak", "slice", "twisted", "count",
                   "arrivals_per_day", "steps", "checkpoint_interval_s", "checkpoint_s",
                   "start_s"});
  JobPlan job;
  job.name = table.name.substr(table.name.find('.') + 1);
  job.slice = ReadSlice(table.Require("slice"), pod);
  if (const auto twisted = table.Find("twisted"); twisted && twisted->AsFlag()) {
    if (!CanTwist(job.slice)) {
      throw InputError(twisted->place(), "only whole cubes with axes of k and 2k chips can twist");
    }
    job.twisted = pod.optical_switches;
  }
  job.arrivals_per_day = RealOr(table, "arrivals_per_day", kMaxPerDay, 0);
  const std::optional<TomlField> count = table.Find("count");
  job.count = count ? count->AsInteger(0, kMaxCount) : table.Find("arrivals_per_day") ? 0 : 1;
  if (const auto steps = table.Find("steps")) job.steps = steps->AsInteger(1, kMaxSteps);
  if (const auto interval = table.Find("checkpoint_interval_s")) {
    job.checkpoint_interval_s = interval->AsReal(1, kMaxSeconds);
  }
  if (!job.steps && !job.checkpoint_interval_s) {
    throw InputError(table.place(), table.name +
                                        " needs steps or checkpoint_interval_s; "
                                        "otherwise it never saves its work");
  }
  job.checkpoint_s = RealOr(table, "checkpoint_s", kMaxSeconds, 0);
  job.start_s = RealOr(table, "start_s", kMaxSeconds, 0);
  return job;
}

// The program is timed with the links that its slice has in this pod.
void SetWiring(const JobPlan& job, const PodPlan& pod, const std::string& place, Scenario& run) {
  if (pod.Switches(job.slice)) {
    run.settings.push_back({"ici.wrap", "always", place});
  } else if (pod.cubes() > 0 && job.slice != pod.shape) {
    run.settings.push_back({"ici.wrap", "never", place});
  }
  run.settings.push_back({"ici.twisted", job.twisted ? "true" : "false", place});
}

JobProgram ReadProgram(const TomlField& table, const JobPlan& job, const PodPlan& pod,
                       const Scenario& target) {
  JobProgram result = {{target, table.place(), table.name}, "bf16"};
  Scenario& run = result.program.scenario;
  run.program = table.Require("program").AsPath();
  ReadDefines(table, run.defines);
  const TomlField topology = table.Find("topology").value_or(table.Require("slice"));
  const Coordinates timed = ReadShape(topology);
  if (!Divides(timed, job.slice)) topology.Refuse("a shape that tiles the slice");
  run.topology = topology.AsPlacedText();
  if (timed == job.slice) SetWiring(job, pod, table.place(), run);
  if (const auto peak = table.Find("peak")) {
    const std::vector<std::string_view> formats = {"bf16", "fp8", "int8", "int4"};
    result.peak = peak->AsText();
    if (std::count(formats.begin(), formats.end(), result.peak) == 0) {
      peak->Refuse(Alternatives(formats));
    }
  }
  return result;
}

FleetCase ReadCase(const TomlField& top) {
  FleetCase result;
  FleetPlan& plan = result.plan;
  plan.days = top.Require("days").AsReal(0.001, kMaxDays);
  if (const auto seed = top.Find("seed")) plan.seed = seed->AsInteger(0, INT64_MAX);
  if (const auto backfill = top.Find("backfill")) plan.backfill = backfill->AsFlag();
  plan.pod = ReadPod(top.Require("pod"));
  if (const auto failures = top.Find("failures")) ReadFailures(*failures, plan);

  Scenario target;
  top.Require("chip");
  ReadTarget(top, target);
  const TomlField jobs = top.Require("jobs");
  if (!jobs.node.is_table() || jobs.AsTable().empty() || jobs.AsTable().size() > kMaxKindsOfJob) {
    throw InputError(jobs.place(),
                     fmt::format("expected 1 to {} tables [jobs.NAME]", kMaxKindsOfJob));
  }
  for (const TomlField& table : MembersOf(jobs)) {
    plan.jobs.push_back(ReadJob(table, plan.pod));
    result.programs.push_back(ReadProgram(table, plan.jobs.back(), plan.pod, target));
  }
  return result;
}

}  // namespace

FleetFile ReadFleetFile(const std::string& path) {
  FleetFile file;
  file.study = ReadStudyFile(path, kFleetFormat,
                             {"chip", "set", "days", "seed", "backfill", "pod", "failures", "jobs"},
                             [&](const TomlField& top) { file.cases.push_back(ReadCase(top)); });
  return file;
}

}  // namespace tpuvp::fleet
