// The race check, tested on the shipped firmware: it must pass each program as it is, and catch
// every misplaced wait that can change a result.

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>

#include "firmware/elf/elf_reader.h"
#include "platform/analysis/checks/checker.h"
#include "platform/run/elf_builder.h"
#include "platform/run/run.h"
#include "tests/fuzz/mutation/wait_mutator.h"
#include "tests/harness/files.h"

namespace tpuvp {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kJitterSeeds = 4;
constexpr Cycle kJitterCycles = 2000;

struct Trial {
  std::string failure;  // Empty if the program ran to its end.
  std::string results;
  int64_t commands = 0;
};

SystemOptions Checked() {
  SystemOptions options;
  options.make_checker = MakeChecker;
  return options;
}

SystemOptions Jittered(uint64_t seed, SystemOptions options = {}) {
  options.jitter = {seed, kJitterCycles};
  return options;
}

// In a process of its own, since SystemC elaborates only once.
Trial Try(const Scenario& scenario, const SystemOptions& system) {
  const ScratchFolder folder;
  std::fflush(nullptr);
  if (fork() == 0) {
    RunOptions options;
    options.system = system;
    try {
      if (std::freopen("/dev/null", "w", stdout) && std::freopen("/dev/null", "w", stderr)) {
        OutputFolder out(folder.path(), {"run"});
        RunScenario(scenario, options, out);
      }
    } catch (const std::exception& error) {
      folder.Write("error", error.what());
    }
    _exit(0);
  }
  wait(nullptr);
  if (fs::exists(folder.path() / "error"))
    throw std::runtime_error(ContentsOf(folder.path() / "error"));

  const boost::json::value report = boost::json::parse(ContentsOf(folder.path() / "report.json"));
  Trial trial;
  if (report.at("status") == "failed")
    trial.failure = report.at("failure").at("message").as_string();
  for (const boost::json::value& result : report.at("results").as_array()) {
    const boost::json::value* file = result.as_object().if_contains("file");
    if (file != nullptr) trial.results += ContentsOf(folder.path() / file->as_string().c_str());
  }
  for (const auto& [name, unit] : report.at("units").as_object()) {
    trial.commands += unit.at("commands").as_int64();
  }
  return trial;
}

// By firmware, the scenarios that run it correctly with values.
std::map<std::string, std::vector<Scenario>> ShippedFirmware() {
  std::map<std::string, std::vector<Scenario>> firmware;
  const fs::path top = SourceFolder() / "scenarios";
  const std::set<fs::path> other_formats = {top / "chips", top / "fleet", top / "serving"};
  for (const fs::path& path : std::set<fs::path>(fs::recursive_directory_iterator(top), {})) {
    if (path.extension() != ".toml" || other_formats.count(path.parent_path()) != 0) continue;
    Scenario scenario = ReadScenario(path);
    const fs::path source = scenario.program;
    const bool is_handwritten = source.extension() == ".s" || source.extension() == ".c";
    if (!is_handwritten || scenario.timing_only || scenario.expect.results.empty()) continue;
    if (scenario.expect.failure) continue;
    scenario.expect = {};
    const std::string name = source.lexically_relative(SourceFolder());
    firmware[scenario.host ? name + " resident" : name].push_back(scenario);
  }
  return firmware;
}

// If there is a choice, of those that keep every unit busy: an idle unit's wait guards nothing.
Scenario Smallest(const std::vector<Scenario>& scenarios) {
  constexpr int64_t kEnoughCommands = 32;
  std::multimap<int64_t, Scenario> by_commands;
  for (const Scenario& scenario : scenarios) {
    Scenario timed = scenario;
    timed.timing_only = true;
    by_commands.emplace(scenarios.size() > 1 ? Try(timed, {}).commands : 0, scenario);
  }
  const auto enough = by_commands.lower_bound(kEnoughCommands);
  return (enough == by_commands.end() ? std::prev(enough) : enough)->second;
}

std::vector<std::string> FirmwareNames() {
  std::vector<std::string> names;
  for (const auto& [name, scenarios] : ShippedFirmware()) names.push_back(name);
  return names;
}

class Mutation : public testing::TestWithParam<std::string> {};

TEST_P(Mutation, OnlyAMisplacedWaitIsARace) {
  Scenario scenario = Smallest(ShippedFirmware().at(GetParam()));
  const std::string original = BuildElf(scenario.program, scenario.defines);
  const ProgramImage image = ReadElf(original, scenario.program);
  const ScratchFolder folder;
  const auto use = [&](const std::string& elf) {
    scenario.program = folder.Write("program.elf", elf);
    scenario.defines.clear();
  };

  use(original);
  const Trial correct = Try(scenario, Checked());
  ASSERT_EQ(correct.failure, "");
  for (uint64_t seed = 1; seed <= kJitterSeeds; ++seed) {
    const Trial trial = Try(scenario, Jittered(seed, Checked()));
    EXPECT_EQ(trial.failure, "") << "with jitter " << seed;
    EXPECT_TRUE(trial.results == correct.results) << "jitter " << seed << " changes the results";
  }
  // The patching must itself be harmless.
  use(MoveWait(image, 0));
  const Trial patched = Try(scenario, Checked());
  ASSERT_TRUE(patched.results == correct.results) << patched.failure;

  int races = 0;
  int harmful = 0;
  const std::vector<uint64_t> waits = WaitsOf(image);
  for (const uint64_t wait : waits) {
    use(MoveWait(image, wait));
    const std::string failure = Try(scenario, Checked()).failure;
    const bool is_race = failure.find(": race") != std::string::npos;
    bool changes = false;
    for (uint64_t seed = 1; seed <= kJitterSeeds && !changes; ++seed) {
      const Trial trial = Try(scenario, Jittered(seed));
      changes = trial.failure.empty() && trial.results != correct.results;
    }
    EXPECT_TRUE(is_race || !changes) << "moving the wait at " << image.SourceOf(wait)
                                     << " changes the results, but gives '" << failure << "'";
    races += is_race;
    harmful += changes;
  }
  // The command ring's one wait guards no data: it only makes a job hang, for the watchdog.
  const bool guards_data = !waits.empty() && GetParam() != "scenarios/c/command_ring.c";
  EXPECT_EQ(harmful > 0, guards_data);
  std::cout << waits.size() << " waits moved: " << races << " races, " << harmful
            << " with wrong results\n";
}

std::string TestName(const testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::replace_if(
      name.begin(), name.end(), [](uint8_t c) { return !std::isalnum(c); }, '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Shipped, Mutation, testing::ValuesIn(FirmwareNames()), TestName);

}  // namespace
}  // namespace tpuvp
