#include "platform/studies/sweep/sweep.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <fstream>
#include <iomanip>
#include <sstream>
#include <utility>

#include "platform/run/exit_status.h"
#include "support/input_error.h"
#include "support/table_file.h"

namespace tpuvp {
namespace {

namespace json = boost::json;

constexpr char kJournalHeading[] = "# The finished points of a tpuvp sweep.";

struct Figure {
  const char* name;
  const char* report_pointer;
  double SweepPoint::*field;
};

constexpr Figure kFigures[] = {
    {"time_us", "/time_us", &SweepPoint::time_us},
    {"energy_uj", "/energy_uj", &SweepPoint::energy_uj},
    {"mean_power_w", "/energy/mean_power_w", &SweepPoint::mean_power_w},
    {"mxu_utilisation", "/units/mxu/utilisation", &SweepPoint::mxu_utilisation},
    {"hbm_utilisation", "/memories/hbm/utilisation", &SweepPoint::hbm_utilisation}};

std::vector<SweepPoint> PointsOf(const SweepPlan& plan) {
  std::vector<SweepPoint> points(1);
  for (const SweepAxis& axis : plan.axes) {
    if (points.size() * axis.values.size() > kMaxSweepPoints) {
      throw InputError("tpuvp sweep",
                       fmt::format("the lists make more than {} points", kMaxSweepPoints));
    }
    std::vector<SweepPoint> longer;
    for (const SweepPoint& point : points) {
      for (const std::string& value : axis.values)
        longer.emplace_back(point).values.push_back(value);
    }
    points = std::move(longer);
  }
  return points;
}

RunWords WordsOf(const SweepPlan& plan, const SweepPoint& point) {
  RunWords words = plan.shared_words;
  for (size_t i = 0; i < plan.axes.size(); ++i)
    words.push_back(plan.axes[i].option_prefix + point.values[i]);
  return words;
}

std::string KeyOf(const SweepPlan& plan, const RunWords& words) {
  return std::to_string(std::hash<std::string>()(plan.fingerprint + CsvLine(words)));
}

// A line is a key, the cycles, the figures and the quoted notices. One that a kill cut short has no
// full stop.
std::string JournalLine(const std::string& key, const SweepPoint& point) {
  std::string line = fmt::format("\n{} {}", key, point.cycles);
  for (const Figure& figure : kFigures) line += fmt::format(" {}", point.*figure.field);
  std::ostringstream notices;
  for (const std::string& notice : point.notices) notices << ' ' << std::quoted(notice);
  return fmt::format("{} {}{} .", line, point.notices.size(), notices.str());
}

std::map<std::string, SweepPoint> ReadJournal(const std::filesystem::path& path) {
  std::map<std::string, SweepPoint> saved;
  std::ifstream file(path);
  std::string line;
  // Release 0.1 began it with an empty line.
  if (std::getline(file, line) && !line.empty() && line != kJournalHeading) {
    throw InputError(path, "was not written by tpuvp, and is kept; write to another folder");
  }
  while (std::getline(file, line)) {
    std::istringstream words(line);
    std::string key;
    std::string stop;
    SweepPoint point;
    words >> key >> point.cycles;
    for (const Figure& figure : kFigures) words >> point.*figure.field;
    size_t notices = 0;
    words >> notices;
    for (std::string notice; notices > 0 && words >> std::quoted(notice); --notices) {
      point.notices.push_back(notice);
    }
    if (words >> stop && stop == ".") saved[key] = point;
  }
  return saved;
}

void AppendToJournal(const std::filesystem::path& path, const std::string& text) {
  if (std::ofstream(path, std::ios::app) << text << std::flush) return;
  throw std::system_error(errno, std::generic_category(), path.string() + ": cannot write it");
}

void Record(const FinishedRun& run, SweepPoint& point) {
  if (run.report.is_object()) {
    for (const json::value& notice : run.report.at("notices").as_array()) {
      point.notices.emplace_back(notice.as_string());
    }
  }
  // A scenario that expects its program to fail exits with 0, but has no time to compare.
  if (run.status != 0 || run.report.as_object().contains("failure")) {
    point.error = run.Cause();
    return;
  }
  point.cycles = run.report.at("cycles").to_number<uint64_t>();
  for (const Figure& figure : kFigures) point.*figure.field = run.NumberAt(figure.report_pointer);
}

}  // namespace

std::vector<SweepPoint> Sweep(const SweepPlan& plan, const Runner& runner,
                              const std::filesystem::path& journal,
                              const std::function<void(size_t, size_t)>& progress) {
  std::vector<SweepPoint> points = PointsOf(plan);
  const std::map<std::string, SweepPoint> saved = ReadJournal(journal);
  std::vector<RunWords> runs;
  std::vector<SweepPoint*> pending;
  for (SweepPoint& point : points) {
    RunWords words = WordsOf(plan, point);
    if (const auto found = saved.find(KeyOf(plan, words)); found != saved.end()) {
      point.values = std::exchange(point, found->second).values;
    } else {
      runs.push_back(std::move(words));
      pending.push_back(&point);
    }
  }
  if (!std::filesystem::exists(journal)) AppendToJournal(journal, kJournalHeading);
  size_t done = points.size() - runs.size();
  progress(done, points.size());
  size_t refused = 0;
  runner.RunAll(runs, [&](size_t index, const FinishedRun& run) {
    refused += run.status == kBadInput;
    Record(run, *pending[index]);
    // A failure is not saved, since whatever ended the sweep may have caused it.
    if (pending[index]->error.empty()) {
      AppendToJournal(journal, JournalLine(KeyOf(plan, runs[index]), *pending[index]));
    }
    progress(++done, points.size());
  });
  if (refused == points.size()) {
    if (saved.empty()) std::filesystem::remove(journal);
    throw InputError("tpuvp sweep", "every point was refused; the first: " + points.front().error);
  }
  MarkParetoFront(points);
  return points;
}

void MarkParetoFront(std::vector<SweepPoint>& points) {
  std::vector<SweepPoint*> quickest_first;
  for (SweepPoint& point : points) {
    if (point.error.empty()) quickest_first.push_back(&point);
  }
  const auto costs = [](const SweepPoint* point) {
    return std::pair(point->time_us, point->energy_uj);
  };
  std::sort(quickest_first.begin(), quickest_first.end(),
            [&](const SweepPoint* a, const SweepPoint* b) { return costs(a) < costs(b); });
  const SweepPoint* thriftiest = nullptr;
  for (SweepPoint* point : quickest_first) {
    point->on_front = thriftiest == nullptr || point->energy_uj < thriftiest->energy_uj ||
                      costs(point) == costs(thriftiest);
    if (point->on_front) thriftiest = point;
  }
}

std::map<std::string, size_t> NoticesOf(const std::vector<SweepPoint>& points) {
  std::map<std::string, size_t> counts;
  for (const SweepPoint& point : points) {
    for (const std::string& notice : point.notices) ++counts[notice];
  }
  return counts;
}

std::string SweepCsv(const SweepPlan& plan, const std::vector<SweepPoint>& points) {
  std::vector<std::string> cells;
  for (const SweepAxis& axis : plan.axes) cells.push_back(axis.name);
  cells.insert(cells.end(), {"status", "cycles"});
  for (const Figure& figure : kFigures) cells.emplace_back(figure.name);
  cells.insert(cells.end(), {"pareto", "error", "notices"});
  std::string text = CsvLine(cells);
  for (const SweepPoint& point : points) {
    const bool ran = point.error.empty();
    cells = point.values;
    cells.insert(cells.end(), {ran ? "ok" : "failed", ran ? std::to_string(point.cycles) : ""});
    for (const Figure& figure : kFigures)
      cells.push_back(ran ? fmt::format("{:.7g}", point.*figure.field) : "");
    cells.insert(cells.end(), {point.on_front ? "1" : "0", point.error,
                               fmt::format("{}", fmt::join(point.notices, " | "))});
    text += CsvLine(cells);
  }
  return text;
}

std::string SweepJson(const SweepPlan& plan, const std::vector<SweepPoint>& points) {
  json::array axes;
  for (const SweepAxis& axis : plan.axes) axes.emplace_back(axis.name);
  json::array rows;
  for (const SweepPoint& point : points) {
    json::object row = {{"values", json::array(point.values.begin(), point.values.end())},
                        {"error", point.error},
                        {"notices", json::array(point.notices.begin(), point.notices.end())},
                        {"pareto", point.on_front}};
    for (const Figure& figure : kFigures) row[figure.name] = point.*figure.field;
    rows.push_back(std::move(row));
  }
  return json::serialize(json::object{{"program", plan.shared_words.front()},
                                      {"axes", std::move(axes)},
                                      {"points", std::move(rows)}});
}

}  // namespace tpuvp
