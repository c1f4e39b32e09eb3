#include <algorithm>
#include <boost/json/object.hpp>

#include "firmware/compiler/frontends/model_file.h"
#include "firmware/compiler/passes.h"
#include "platform/analysis/checks/checker.h"
#include "platform/analysis/debug/gdb_handover.h"
#include "platform/analysis/report/run_record.h"
#include "platform/cli/outputs.h"
#include "platform/cli/shared_options.h"
#include "platform/cli/study_options.h"
#include "platform/run/run.h"
#include "platform/studies/advice/advice.h"
#include "platform/system/ranks/split_run.h"
#include "support/host_threads.h"
#include "support/input_error.h"
#include "support/spelling.h"

namespace tpuvp {
namespace {

constexpr uint64_t kMaxThreads = 256;

Scenario ScenarioOf(const CommandLine& line) {
  const std::string& input = *line.operand;
  Scenario scenario;
  scenario.program = input;
  scenario.more_sources = line.more_operands;
  if (LowerCase(std::filesystem::path(input).extension().string()) == ".toml" &&
      line.more_operands.empty()) {
    scenario = ReadScenario(input);
  }
  // A report already has the scenario's settings and topology, or what its run gave in their place.
  if (IsReportFile(line.Text("chip").value_or(""))) {
    scenario.settings.clear();
    scenario.topology.reset();
  }
  ApplySharedOptions(line, scenario);
  const bool has_no_values =
      compiler::FormatOf(scenario.program) == compiler::ModelFormat::kLayerTable;
  if (line.Has("timing-only") || has_no_values) scenario.timing_only = true;
  if (line.Has("dump") && scenario.timing_only) {
    throw InputError("--dump", "needs the values that a timing-only run does not have");
  }
  scenario.weights = line.Text("weights").value_or("");
  if (line.Has("max-cycles")) scenario.max_cycles = line.Count("max-cycles", 1);
  return scenario;
}

SystemOptions SystemOptionsOf(const CommandLine& line, bool timing_only) {
  if (line.Has("checks") && line.Has("no-checks")) {
    throw InputError("--checks", "contradicts --no-checks");
  }
  if (line.Has("check-finite") && timing_only) {
    throw InputError("--check-finite", "needs the values that a timing-only run does not have");
  }
  SystemOptions options;
  if (line.Has("checks") || !(timing_only || line.Has("no-checks")))
    options.make_checker = MakeChecker;
  options.check_finite = line.Has("check-finite");
  if (const auto seed = line.Count("jitter", 0)) options.jitter = Jitter::Seeded(*seed);
  options.quantum_cycles = line.Count("quantum", 1).value_or(options.quantum_cycles);
  options.host_threads = static_cast<int>(std::min(
      line.Count("threads", 1).value_or(ShareOfProcessors(RanksOnThisHost())), kMaxThreads));
  options.reverse_build_order = line.Has("reverse-build-order");
  return options;
}

DebugOptions DebugOptionsOf(const CommandLine& line) {
  const std::optional<uint64_t> port = line.Count("gdb", 0);
  if (port > UINT16_MAX) throw InputError("--gdb", "a port is from 0 to 65535");
  return {port, line.Has("log-commands"), line.Has("log-instructions"), line.Has("profile"),
          line.Has("coverage")};
}

WaveOptions WaveOptionsOf(const CommandLine& line) {
  // To choose what a waveform shows is to ask for one.
  const bool chooses = std::any_of(line.options.begin(), line.options.end(), [](const auto& given) {
    return given.first.rfind("wave", 0) == 0;
  });
  return {line.Has("vcd") || (chooses && !line.Has("fst")),
          line.Has("fst"),
          line.All("wave-signals"),
          line.Text("wave-chips"),
          line.Text("wave-cycles"),
          line.Text("wave-region"),
          line.Text("wavefront"),
          line.Text("wavefront-cells")};
}

ProfileOptions ProfileOptionsOf(const CommandLine& line) {
  if (line.Has("timeline-chips") && !line.Has("timeline") && !line.Has("html")) {
    throw InputError("--timeline-chips", "needs --timeline or --html");
  }
  return {line.Has("critical-path"), line.Has("timeline"), line.Has("html"),
          line.Text("timeline-chips")};
}

bool WantsFast(const CommandLine& line, bool timing_only) {
  if (!line.Has("fast")) return false;
  if (!timing_only) throw InputError("--fast", "needs --timing-only");
  return true;
}

void UseRanks(const CommandLine& line, const SplitPodOver& split, SystemOptions& options) {
  // Two look into a chip in the very cycle that something happens there, and one starts runs.
  for (const std::string option : {"gdb", "wavefront", "advise"}) {
    if (line.Has(option)) throw InputError("--" + option, "needs one process; run without mpirun");
  }
  split(options);
}

void DropBoundsThatCannotHold(const CommandLine& line, std::vector<ReportBound>& bounds,
                              std::vector<std::string>& notices) {
  if (const auto notice = DropBoundsOfAnotherRun(line, bounds)) notices.push_back(*notice);
  if (!line.Has("timing-only")) return;
  const auto needs_values = [](const ReportBound& bound) {
    return bound.path.rfind("arithmetic_error.", 0) == 0 ||
           bound.path.find(".effects.corrupted.") != std::string::npos;
  };
  const auto dropped = std::remove_if(bounds.begin(), bounds.end(), needs_values);
  if (dropped == bounds.end()) return;
  bounds.erase(dropped, bounds.end());
  notices.emplace_back(
      "the scenario's bounds on wrong values are skipped, because of --timing-only");
}

// Without what only watches it.
RunWords WordsThatRepeat(const CommandLine& line) {
  RunWords words = {*line.operand};
  words.insert(words.end(), line.more_operands.begin(), line.more_operands.end());
  for (const std::string option :
       {"input", "weights", "chip", "topology", "set", "define", "jitter"}) {
    for (const std::string& value : line.All(option)) words.push_back("--" + option + '=' + value);
  }
  return words;
}

void AddAdvice(const CommandLine& line, const OutputFolder& folder, const RunRecord& run,
               boost::json::object& report) {
  report["advice"] = MeasureAdvice({WordsThatRepeat(line), run.chip, run.topology.chip_count(),
                                    run.timing_only, run.compiled, run.outcome.cycles},
                                   RunnerFor(line, folder));
}

int RunOnFirstRank(const CommandLine& line, const SplitPodOver& split) {
  Scenario scenario = ScenarioOf(line);
  RunOptions options;
  options.title = *line.operand;
  options.inputs = line.All("input");
  options.fast = WantsFast(line, scenario.timing_only);
  options.quiet = line.Has("quiet");
  options.tag_output = line.Has("tag-output");
  options.system = SystemOptionsOf(line, scenario.timing_only);
  options.recording = {DebugOptionsOf(line), ProfileOptionsOf(line), WaveOptionsOf(line)};
  if (line.Has("advise") && line.Has("dump")) {
    throw InputError("--advise", "cannot be combined with --dump, which changes the program");
  }
  if (split) UseRanks(line, split, options.system);

  DropBoundsThatCannotHold(line, scenario.expect.report, options.notices);
  try {
    OutputFolder folder = HoldFolder(OutOption(line), "run", InputsOf(line, scenario));
    if (line.Has("advise")) {
      options.advise = [&](const auto& run, auto& report) { AddAdvice(line, folder, run, report); };
    }
    return RunScenario(scenario, options, folder);
  } catch (const GdbHandover& handover) {
    RestartWith(handover);
  }
}

int Run(const CommandLine& line) {
  return RunOnRanks([&](const SplitPodOver& split) { return RunOnFirstRank(line, split); },
                    kBadInput);
}

}  // namespace

Subcommand RunCommand() {
  return {
      "run",
      "INPUT...",
      "Simulate a model (.mlir, .onnx, .json), layers (.csv), scenario (.toml), sources or ELF",
      R"(
  tpuvp run model.mlir --input x.npy --dump '*attention*'
  tpuvp run main.c kernel.cc --input a.npy --input b.npy --vcd
  tpuvp run kernel.s --input weights=w.npy --chip v6e --set hbm.bandwidth_gb_s=2000
  tpuvp run all_reduce.elf --chip v4 --topology 4x4x4 --timing-only
)",
      {
          {"input", "[NAME=]FILE", "A .npy file for the next argument, or the named one",
           /*repeats=*/true},
          {"weights", "DIR", "A checkpoint's .safetensors files, for its config.json"},
          {"out", "DIR", "Where results and report.json go (default out)"},
          kChipOption,
          kTopologyOption,
          kSetOption,
          kDefineOption,
          kDumpOption,
          {"timing-only", "", "Take the same cycles without computing tensor values"},
          kFastOption,
          {"max-cycles", "N", "Fail if the run takes longer"},
          {"vcd", "", "Write the waveform DIR/wave.vcd, and views for GTKWave and Surfer"},
          {"fst", "", "Write it as DIR/wave.fst, which is smaller"},
          {"wave-signals", "PATTERN",
           "Show only these signals, such as 'mxu*.state', registers, sockets or default",
           /*repeats=*/true},
          {"wave-chips", "LIST", "Show only these chips, such as 0,4-7"},
          {"wave-cycles", "FIRST:LAST", "Show only these cycles"},
          {"wave-region", "PATTERN", "Show only the cycles of these regions"},
          {"wavefront", "MXU", "Show each cell of an MXU, such as mxu0 or chip1.core0.mxu2"},
          {"wavefront-cells", "RxC", "Show only its first rows and columns"},
          {"html", "", "Write DIR/report.html, which shows where the time went"},
          {"critical-path", "", "Add the critical path to the report; --html does too"},
          {"advise", "", "Run again with each resource doubled, and say what each would buy"},
          {"timeline", "", "Write DIR/timeline.pftrace, for Perfetto"},
          {"timeline-chips", "LIST",
           "The timeline's chips, such as 0,4-7 (default the first four)"},
          {"profile", "", "Write DIR/callgrind.out: scalar cycles by function and line"},
          {"coverage", "", "Write DIR/coverage.info: the lines that ran, for lcov"},
          {"no-checks", "", "Do not look for races, overruns and other memory errors"},
          {"checks", "", "Look for them even in a timing-only run"},
          {"check-finite", "", "Fail at the first NaN or infinity that a command writes"},
          {"jitter", "SEED", "Add seeded latencies, to shake out what one timing hides"},
          {"gdb", "PORT", "Wait for gdb-multiarch on 127.0.0.1:PORT; 0 takes a free port"},
          {"log-commands", "", "Write each command's cycles and operands to DIR/commands.log"},
          {"log-instructions", "", "The same, with each scalar instruction"},
          {"tag-output", "", "Start each line that a core prints with its chip, core and cycle"},
          {"quiet,q", "", "Print no summary"},
          {"threads", "N",
           "Host threads for tensor arithmetic (default: one a processor); changes no result"},
          {"quantum", "CYCLES", "How far scalar cores run ahead; changes no result"},
          {"reverse-build-order", "", "Build the modules in reverse; changes no result"},
      },
      Run};
}

}  // namespace tpuvp
