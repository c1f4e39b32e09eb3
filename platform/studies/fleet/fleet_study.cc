#include "platform/studies/fleet/fleet_study.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "platform/analysis/report/share.h"
#include "platform/analysis/report/summary_lines.h"
#include "platform/studies/cases/study_report.h"
#include "platform/studies/fleet/fleet_model.h"
#include "support/input_error.h"

namespace tpuvp::fleet {
namespace {

namespace json = boost::json;

constexpr int kFleetSchema = 1;
constexpr double kSecondsInAnHour = 3600;
// Over all cases, and as expected from the rates.
constexpr double kMaxFailuresAndJobs = 4e6;
constexpr double kMaxCheckpoints = 2e8;

// Where the pod's time can go, in the order of the report.
constexpr std::pair<std::string_view, std::string_view> kFates[] = {
    {"broken", "a host or a cube's cable is down"},
    {"stranded", "free, but no waiting job fits"},
    {"idle", "free, and no job waits"},
    {"starting", "starts and restarts"},
    {"saving", "checkpoints"},
    {"lost", "work undone by a failure"},
    {"unsaved", "work after the last checkpoint, at the end"},
    {"rerouted", "slower steps while a switch is down"},
    {"program", "steps that take longer than at the arrays' peak"},
    {"ideal", "saved steps at the arrays' peak: the goodput"}};

void TakeTimes(const JobProgram& job, const FinishedRun& run, JobPlan& plan) {
  const auto key = [&](const std::string& name) { return run.NumberAt("/chip/" + name); };
  const double rows_per_cycle = key("mxu/" + job.peak + "_rows_per_cycle");
  if (rows_per_cycle == 0) {
    throw InputError(
        job.program.place,
        fmt::format("this chip's MXUs have no {}; set {}.peak to a format that they have", job.peak,
                    job.program.name));
  }
  const double peak_macs_a_second = 1e6 * key("core/clock_mhz") * key("core/count") *
                                    key("mxu/count") * key("mxu/rows") * key("mxu/cols") *
                                    rows_per_cycle;
  plan.step_s = run.NumberAt("/time_us") / 1e6;
  plan.ideal_step_s =
      run.NumberAt("/mxu_macs") / run.NumberAt("/topology/chips") / peak_macs_a_second;
  if (plan.ideal_step_s <= plan.step_s) return;
  throw InputError(job.program.place,
                   fmt::format("{} is faster than the chip's peak for {}; set peak to the number "
                               "format of its products",
                               job.program.name, job.peak));
}

void CheckEffort(const std::string& path, const std::vector<FleetPlan>& plans) {
  double failures_and_jobs = 0;
  double checkpoints = 0;
  for (const FleetPlan& plan : plans) {
    const PodPlan& pod = plan.pod;
    failures_and_jobs +=
        plan.days * (plan.host_failures.per_day * pod.hosts() +
                     plan.cable_failures.per_day * pod.cubes() * pod.cables_of_a_cube() +
                     plan.switch_failures.per_day * pod.switches());
    double most_at_once = 0;  // If the kind that saves most often filled the pod.
    double most_by_jobs = 0;
    for (const JobPlan& job : plan.jobs) {
      const double jobs = job.count + plan.days * job.arrivals_per_day;
      failures_and_jobs += jobs;
      if (!job.checkpoint_interval_s) continue;
      const double turn_s = std::max(*job.checkpoint_interval_s, job.step_s) + job.checkpoint_s;
      const double turns = plan.days * kSecondsInADay / turn_s;
      most_at_once = std::max(most_at_once, turns * VolumeOf(pod.shape) / VolumeOf(job.slice));
      most_by_jobs += turns * jobs;
    }
    checkpoints += std::min(most_at_once, most_by_jobs);
  }
  if (failures_and_jobs <= kMaxFailuresAndJobs && checkpoints <= kMaxCheckpoints) return;
  throw InputError(
      path, fmt::format("its cases have about {:.0f} failures and jobs and up to {:.0f} "
                        "checkpoints, but the limits are {:.0f} and {:.0f}; lower days",
                        failures_and_jobs, checkpoints, kMaxFailuresAndJobs, kMaxCheckpoints));
}

json::object JobReport(const JobPlan& plan, const JobTally& tally) {
  const double kept_s = tally.saved_s + tally.rerouting_s;
  const double held_s =
      kept_s + tally.starting_s + tally.checkpointing_s + tally.lost_s + tally.unsaved_s;
  json::object report = {
      {"name", plan.name},
      {"slice", TextOf(plan.slice)},
      {"twisted", plan.twisted},
      {"step_us", 1e6 * plan.step_s},
      {"ideal_step_us", 1e6 * plan.ideal_step_s},
      {"arrived", tally.arrived},
      {"finished", tally.finished},
      {"starts", tally.starts},
      {"interruptions", tally.interruptions},
      {"checkpoints", tally.checkpoints},
      {"saved_steps", tally.saved_steps},
      {"allocated_chip_hours", held_s * VolumeOf(plan.slice) / kSecondsInAnHour},
      {"runtime_goodput", Share(kept_s, held_s)},
      {"mean_wait_hours", Share(tally.waiting_s, tally.arrived) / kSecondsInAnHour}};
  if (tally.finished > 0) {
    report["mean_turnaround_hours"] = tally.turnaround_s / tally.finished / kSecondsInAnHour;
  }
  return report;
}

void AddGoodput(const FleetPlan& plan, const FleetOutcome& outcome, json::object& report) {
  std::map<std::string_view, double> chip_s = {
      {"broken", outcome.broken_s}, {"stranded", outcome.stranded_s}, {"idle", outcome.idle_s}};
  for (size_t kind = 0; kind < plan.jobs.size(); ++kind) {
    const JobPlan& job = plan.jobs[kind];
    const JobTally& tally = outcome.jobs[kind];
    const double chips = VolumeOf(job.slice);
    const double ideal_s = tally.saved_s * Share(job.ideal_step_s, job.step_s);
    chip_s["starting"] += chips * tally.starting_s;
    chip_s["saving"] += chips * tally.checkpointing_s;
    chip_s["lost"] += chips * tally.lost_s;
    chip_s["unsaved"] += chips * tally.unsaved_s;
    chip_s["rerouted"] += chips * tally.rerouting_s;
    chip_s["program"] += chips * (tally.saved_s - ideal_s);
    chip_s["ideal"] += chips * ideal_s;
  }
  const double capacity_s = plan.days * kSecondsInADay * VolumeOf(plan.pod.shape);
  const double kept_s = chip_s["rerouted"] + chip_s["program"] + chip_s["ideal"];
  report["capacity_chip_hours"] = capacity_s / kSecondsInAnHour;
  report["goodput"] = json::object{{"scheduling", outcome.allocated_s / capacity_s},
                                   {"runtime", Share(kept_s, outcome.allocated_s)},
                                   {"program", Share(chip_s["ideal"], kept_s)},
                                   {"total", chip_s["ideal"] / capacity_s}};
  json::object shares;
  for (const auto& [fate, meaning] : kFates) shares[fate] = chip_s[fate] / capacity_s;
  report["shares"] = std::move(shares);
}

json::object SliceReport(const FleetPlan& plan, const SwitchedSlice& slice) {
  json::array cubes;
  json::array next[kTorusAxes];
  for (const FaceJoin& join : slice.joins) {
    if (join.axis == 0) cubes.emplace_back(join.from_cube);
    next[join.axis].emplace_back(join.to_cube);
  }
  return {{"job", plan.jobs[slice.job_kind].name},
          {"cubes", cubes},
          {"x_plus", next[0]},
          {"y_plus", next[1]},
          {"z_plus", next[2]}};
}

json::object CaseReport(const FleetPlan& plan, const std::string& chip, FleetOutcome outcome) {
  json::object report = {{"chip", chip}, {"days", plan.days}, {"seed", plan.seed}};
  report["pod"] = json::object{{"shape", TextOf(plan.pod.shape)},
                               {"hosts", plan.pod.hosts()},
                               {"cubes", plan.pod.cubes()},
                               {"optical_switches", plan.pod.optical_switches}};
  AddGoodput(plan, outcome, report);
  report["failures"] = json::object{{"host", outcome.failures[Part::kHost]},
                                    {"cable", outcome.failures[Part::kCable]},
                                    {"switch", outcome.failures[Part::kSwitch]}};
  json::array jobs;
  for (size_t kind = 0; kind < plan.jobs.size(); ++kind) {
    jobs.emplace_back(JobReport(plan.jobs[kind], outcome.jobs[kind]));
  }
  report["jobs"] = std::move(jobs);
  json::array slices;
  for (const SwitchedSlice& slice : outcome.last_slices) {
    slices.emplace_back(SliceReport(plan, slice));
  }
  report["slices"] = std::move(slices);
  return report;
}

std::string Details(const json::value& one) {
  const auto percent = [&](const std::string& name) {
    return 100 * NumberAt(one, "/goodput/" + name);
  };
  std::string text = Line(
      "pod", fmt::format("{} {} chips {} optical switches, for {} days", TextAt(one, "/pod/shape"),
                         TextAt(one, "/chip"),
                         one.at_pointer("/pod/optical_switches").as_bool() ? "with" : "without",
                         NumberAt(one, "/days")));
  text +=
      Line("failures",
           fmt::format("{} of hosts, {} of cables, {} of switches", NumberAt(one, "/failures/host"),
                       NumberAt(one, "/failures/cable"), NumberAt(one, "/failures/switch")));
  text += Line(
      "goodput",
      fmt::format("{:.1f}% = scheduling {:.1f}% x runtime {:.1f}% x program {:.1f}%",
                  percent("total"), percent("scheduling"), percent("runtime"), percent("program")));
  for (const auto& [fate, meaning] : kFates) {
    text += Gauge(fate, one.at("shares").at(fate).to_number<double>(), meaning);
  }
  for (const json::value& job : one.at("jobs").as_array()) {
    text += Line("job", fmt::format("{} on {}: {} a step; {} of {} finished, {} interruptions, "
                                    "mean wait {:.2f} h",
                                    TextAt(job, "/name"), TextAt(job, "/slice"),
                                    TimeText(NumberAt(job, "/step_us")), NumberAt(job, "/finished"),
                                    NumberAt(job, "/arrived"), NumberAt(job, "/interruptions"),
                                    NumberAt(job, "/mean_wait_hours")));
  }
  return text;
}

}  // namespace

json::object StudyFleet(const FleetFile& file, const Runner& runner) {
  std::vector<ProgramToTime> programs;
  for (const FleetCase& one : file.cases) {
    for (const JobProgram& job : one.programs) programs.push_back(job.program);
  }
  TimedPrograms timed(runner);
  timed.RunAll(programs);

  std::vector<FleetPlan> plans;
  for (const FleetCase& one : file.cases) {
    FleetPlan& plan = plans.emplace_back(one.plan);
    for (size_t kind = 0; kind < plan.jobs.size(); ++kind) {
      TakeTimes(one.programs[kind], timed.RunOf(one.programs[kind].program), plan.jobs[kind]);
    }
  }
  CheckEffort(file.study.path, plans);
  const std::vector<FleetOutcome> outcomes = SimulateFleets(plans);

  json::array cases;
  for (size_t i = 0; i < plans.size(); ++i) {
    const FinishedRun& run = timed.RunOf(file.cases[i].programs.front().program);
    cases.emplace_back(CaseReport(plans[i], TextAt(run.report, "/chip/name"), outcomes[i]));
  }
  return StudyReport(file.study, kFleetSchema, timed.run_count(), std::move(cases));
}

std::string FleetSummary(const json::object& report) {
  return StudySummary(report,
                      {{"scheduling %", "/goodput/scheduling", 100},
                       {"runtime %", "/goodput/runtime", 100},
                       {"program %", "/goodput/program", 100},
                       {"goodput %", "/goodput/total", 100}},
                      Details);
}

}  // namespace tpuvp::fleet
