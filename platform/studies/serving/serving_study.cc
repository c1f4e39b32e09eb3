#include "platform/studies/serving/serving_study.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "platform/analysis/report/share.h"
#include "platform/analysis/report/summary_lines.h"
#include "platform/studies/cases/study_report.h"
#include "support/input_error.h"

namespace tpuvp::serving {
namespace {

namespace json = boost::json;

constexpr int kServingSchema = 1;
constexpr double kMicrosecondsInAnHour = 3.6e9;

// Cases often share a trace, so the last one is kept.
class Traces {
 public:
  std::vector<Request> RequestsOf(const ServingCase& one) {
    if (one.trace != path_ || one.arrival_unit_us != unit_us_) {
      trace_ = ReadRequestTrace(one.trace, one.arrival_unit_us);
    }
    path_ = one.trace;
    unit_us_ = one.arrival_unit_us;
    std::vector<Request> requests = trace_.requests;
    for (Request& request : requests) request.arrival_us /= one.speedup;
    return requests;
  }

  // Of the last trace asked for.
  int64_t failed_requests() const { return trace_.failed_requests; }

 private:
  std::string path_;
  std::optional<double> unit_us_;
  RequestTrace trace_;
};

void CheckCase(const std::string& path, const ServingCase& one, Traces& traces) {
  if (one.trace.empty()) throw InputError(path, "names no trace; add one, or give --trace");
  for (const auto& [name, value] : one.program.scenario.defines) {
    if (name != "phase" && name != "batch" && name != "tokens") continue;
    throw InputError(path, fmt::format("'{}' cannot be defined: each bucket sets it", name));
  }
  CheckRequests(one.trace, traces.RequestsOf(one), one.policy);
}

ProgramToTime ProgramOf(const ServingCase& one, const Bucket& bucket) {
  ProgramToTime program = one.program;
  program.name = fmt::format("the {} bucket of {} x {} tokens", NameOf(bucket.phase), bucket.batch,
                             bucket.tokens);
  Defines& defines = program.scenario.defines;
  defines.emplace_back("phase", NameOf(bucket.phase));
  defines.emplace_back("batch", std::to_string(bucket.batch));
  defines.emplace_back("tokens", std::to_string(bucket.tokens));
  return program;
}

// A percentile is the least value that so many are no greater than.
json::object Spread(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const auto percentile = [&](size_t percent) {
    return values[(values.size() * percent + 99) / 100 - 1];
  };
  return {{"mean", std::accumulate(values.begin(), values.end(), 0.0) / values.size()},
          {"median", percentile(50)},
          {"p90", percentile(90)},
          {"p99", percentile(99)},
          {"max", values.back()}};
}

// Of the tokens after the first.
std::optional<double> TokenUs(const Request& request, const RequestTimes& times) {
  if (request.output_tokens == 1) return std::nullopt;
  return (times.last_token_us - times.first_token_us) / (request.output_tokens - 1);
}

void AddRequests(const std::vector<Request>& requests, const Replay& replay, json::object& report) {
  std::map<std::string_view, std::vector<double>> times_us;
  int64_t input_tokens = 0;
  int64_t output_tokens = 0;
  for (size_t i = 0; i < requests.size(); ++i) {
    const Request& request = requests[i];
    const RequestTimes& times = replay.requests[i];
    times_us["queue_us"].push_back(times.start_us - request.arrival_us);
    times_us["first_token_us"].push_back(times.first_token_us - request.arrival_us);
    times_us["latency_us"].push_back(times.last_token_us - request.arrival_us);
    if (const auto token_us = TokenUs(request, times)) times_us["token_us"].push_back(*token_us);
    input_tokens += request.input_tokens;
    output_tokens += request.output_tokens;
  }
  report["requests"] = requests.size();
  report["input_tokens"] = input_tokens;
  report["output_tokens"] = output_tokens;
  report["time_us"] = replay.time_us;
  report["requests_per_s"] = Share(1e6 * requests.size(), replay.time_us);
  report["output_tokens_per_s"] = Share(1e6 * output_tokens, replay.time_us);
  for (auto& [name, values] : times_us) report[name] = Spread(std::move(values));
  report["peak_batch"] = replay.peak_batch;
  report["peak_kv_cache_tokens"] = replay.peak_kv_tokens;
}

// Sums over the steps of some buckets.
struct StepSums {
  int64_t steps = 0;
  double time_us = 0;
  double slots = 0;
  double used_slots = 0;
  double places = 0;
  double used_places = 0;

  void Add(const Bucket& bucket, const BucketUse& use) {
    steps += use.steps;
    time_us += use.steps * use.step_us;
    slots += 1.0 * use.steps * bucket.batch;
    used_slots += use.sequences;
    places += 1.0 * use.steps * bucket.batch * bucket.tokens;
    used_places += use.tokens;
  }

  json::object Report(double whole_us) const {
    return {{"steps", steps},
            {"time_share", Share(time_us, whole_us)},
            {"batch_padding", Share(slots - used_slots, slots)},
            {"token_padding", Share(places - used_places, places)}};
  }
};

void AddBuckets(const ServingCase& one, const Replay& replay, TimedPrograms& timed,
                json::object& report) {
  std::map<Phase, StepSums> phases;
  json::array buckets;
  for (const auto& [bucket, use] : replay.buckets) {
    StepSums sums;
    sums.Add(bucket, use);
    phases[bucket.phase].Add(bucket, use);
    json::object row = {{"phase", NameOf(bucket.phase)},
                        {"batch", bucket.batch},
                        {"tokens", bucket.tokens},
                        {"step_us", use.step_us}};
    for (const auto& member : sums.Report(replay.time_us)) row[member.key()] = member.value();
    const FinishedRun& run = timed.RunOf(ProgramOf(one, bucket));
    row["array_padding"] = Share(run.NumberAt("/padded_macs") - run.NumberAt("/mxu_macs"),
                                 run.NumberAt("/padded_macs"));
    buckets.emplace_back(std::move(row));
  }
  for (const Phase phase : {Phase::kPrefill, Phase::kDecode}) {
    report[NameOf(phase)] = phases[phase].Report(replay.time_us);
  }
  report["buckets"] = std::move(buckets);
}

json::object CaseReport(const ServingCase& one, const std::vector<Request>& requests,
                        const Replay& replay, TimedPrograms& timed) {
  const FinishedRun& run = timed.RunOf(ProgramOf(one, replay.buckets.begin()->first));
  json::object report = {{"trace", one.trace},
                         {"program", one.program.scenario.program},
                         {"chip", TextAt(run.report, "/chip/name")},
                         {"chips", run.report.at_pointer("/topology/chips")}};
  AddRequests(requests, replay, report);
  const double chip_hours =
      run.NumberAt("/topology/chips") * replay.time_us / kMicrosecondsInAnHour;
  report["chip_hours"] = chip_hours;
  if (one.chip_hour_price) {
    const double cost = chip_hours * *one.chip_hour_price;
    const auto output_tokens = report.at("output_tokens").to_number<double>();
    report["cost"] = json::object{{"chip_hour_price", *one.chip_hour_price},
                                  {"total", cost},
                                  {"per_million_output_tokens", 1e6 * cost / output_tokens}};
  }
  report["notices"] = run.report.at_pointer("/notices");
  AddBuckets(one, replay, timed, report);
  return report;
}

std::string CsvRow(size_t case_number, const Request& request, const RequestTimes& times) {
  const std::optional<double> token_us = TokenUs(request, times);
  return fmt::format("{},{},{:.3f},{},{},{:.3f},{:.3f},{},{:.3f}\n", case_number, request.line,
                     request.arrival_us, request.input_tokens, request.output_tokens,
                     times.start_us - request.arrival_us, times.first_token_us - request.arrival_us,
                     token_us ? fmt::format("{:.3f}", *token_us) : "",
                     times.last_token_us - request.arrival_us);
}

std::string SpreadLine(std::string_view label, const json::value& spread, std::string_view what) {
  return Line(
      label,
      fmt::format("{} {} at the median; p90 {}, p99 {}", TimeText(NumberAt(spread, "/median")),
                  what, TimeText(NumberAt(spread, "/p90")), TimeText(NumberAt(spread, "/p99"))));
}

std::string Details(const json::value& one) {
  std::string text =
      Line("served", fmt::format("{} requests in {} on {} x {}", NumberAt(one, "/requests"),
                                 TimeText(NumberAt(one, "/time_us")), NumberAt(one, "/chips"),
                                 TextAt(one, "/chip")));
  if (const double failed = NumberAt(one, "/failed_requests"); failed > 0) {
    text += Line("left out", fmt::format("{} failed requests, which have no output token", failed));
  }
  text += Line("rate", fmt::format("{:.0f} output tokens/s, {:.2f} requests/s; at most {} at once",
                                   NumberAt(one, "/output_tokens_per_s"),
                                   NumberAt(one, "/requests_per_s"), NumberAt(one, "/peak_batch")));
  text += SpreadLine("first", one.at("first_token_us"), "to the first token");
  if (const json::value* token = one.as_object().if_contains("token_us")) {
    text += SpreadLine("then", *token, "a token");
  }
  for (const char* name : {"prefill", "decode"}) {
    const json::value& phase = one.at(name);
    text += Gauge(name, NumberAt(phase, "/time_share"),
                  fmt::format("of the time; padding is {:.1f}% of slots and {:.1f}% of tokens",
                              100 * NumberAt(phase, "/batch_padding"),
                              100 * NumberAt(phase, "/token_padding")));
  }
  if (const json::value* cost = one.as_object().if_contains("cost")) {
    text += Line("cost", fmt::format("{:.4g} for a million output tokens, at {} a chip-hour",
                                     NumberAt(*cost, "/per_million_output_tokens"),
                                     NumberAt(*cost, "/chip_hour_price")));
  }
  for (const json::value& notice : one.at("notices").as_array()) {
    text += Line("note", notice.as_string().c_str());
  }
  return text + Line("buckets", fmt::format("{} used, each timed by one run",
                                            one.at("buckets").as_array().size()));
}

}  // namespace

json::object StudyServing(const ServingFile& file, const Runner& runner,
                          const std::function<void(std::string_view)>& write_csv) {
  Traces traces;
  for (const ServingCase& one : file.cases) CheckCase(file.study.path, one, traces);
  write_csv(
      "case,line,arrival_us,input_tokens,output_tokens,queue_us,first_token_us,token_us,latency_"
      "us\n");
  TimedPrograms timed(runner);
  json::array cases;
  for (const ServingCase& one : file.cases) {
    const std::vector<Request> requests = traces.RequestsOf(one);
    const Replay replay = ReplayRequests(requests, one.policy, [&](const Bucket& bucket) {
      return timed.RunOf(ProgramOf(one, bucket)).NumberAt("/time_us");
    });
    for (size_t i = 0; i < requests.size(); ++i) {
      write_csv(CsvRow(cases.size(), requests[i], replay.requests[i]));
    }
    json::object report = CaseReport(one, requests, replay, timed);
    report["failed_requests"] = traces.failed_requests();
    cases.emplace_back(std::move(report));
  }
  return StudyReport(file.study, kServingSchema, timed.run_count(), std::move(cases));
}

std::string ServingSummary(const json::object& report) {
  return StudySummary(report,
                      {{"first ms", "/first_token_us/median", 1e-3, 3},
                       {"p99", "/first_token_us/p99", 1e-3, 3},
                       {"token ms", "/token_us/median", 1e-3, 3},
                       {"p99", "/token_us/p99", 1e-3, 3},
                       {"tokens/s", "/output_tokens_per_s", 1, 0},
                       {"prefill pad %", "/prefill/token_padding", 100},
                       {"decode pad %", "/decode/token_padding", 100},
                       {"cost/Mtoken", "/cost/per_million_output_tokens", 1, 4}},
                      Details);
}

}  // namespace tpuvp::serving
