#include <fmt/core.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <systemc>

#include "platform/analysis/report/version.h"
#include "platform/cli/completion.h"
#include "platform/cli/man_page.h"
#include "platform/cli/subcommand.h"
#include "platform/run/exit_status.h"
#include "platform/system/ranks/ranks.h"
#include "support/input_error.h"
#include "support/spelling.h"

namespace tpuvp {
namespace {

std::string Usage(const std::vector<Subcommand>& commands) {
  std::string text =
      "Usage: tpuvp COMMAND ...\n"
      "A virtual platform of TPU-class chips: firmware in; values, timing and waveforms out.\n\n"
      "Commands:\n";
  for (const Subcommand& command : commands) {
    text += fmt::format("  {:<10}{}\n", command.name, command.summary);
  }
  return text + R"(
Examples:
  tpuvp run model.mlir --chip v5p --timing-only
  tpuvp run kernel.c --input x.npy --vcd
  tpuvp run --help
  tpuvp --version
  source <(tpuvp --completion bash)
  tpuvp --man | man -l -

Exit status: 0 success; 1 the simulated program failed or gave a wrong result; 2 bad input or usage.
)";
}

int Dispatch(std::vector<std::string> words) {
  const std::vector<Subcommand> commands = {RunCommand(),    CompileCommand(), AsmCommand(),
                                            DisasmCommand(), ChipsCommand(),   SdkCommand(),
                                            DiffCommand(),   SweepCommand(),   CalibrateCommand(),
                                            FleetCommand(),  ServeCommand(),   RtlCommand()};
  if (words.empty()) {
    fmt::print(stderr, "{}", Usage(commands));
    return kBadInput;
  }
  if (words.size() == 2 && words[0] == "help") words = {words[1], "--help"};
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    fmt::print("{}", Usage(commands));
    return kSuccess;
  }
  if (words[0] == "--version") {
    fmt::print("tpuvp {}\n", Version());
    return kSuccess;
  }
  if (words[0] == "--man") {
    fmt::print("{}", ManPage(commands));
    return kSuccess;
  }
  if (words[0] == "--completion") {
    fmt::print("{}", CompletionScript(commands, words.size() == 2 ? words[1] : ""));
    return kSuccess;
  }
  if (Ranks::AreSeveral() && words[0] != "run") {
    throw InputError("mpirun", "only 'tpuvp run' can use several ranks");
  }
  std::vector<std::string_view> names;
  for (const Subcommand& command : commands) {
    if (command.name == words[0]) return Execute(command, {words.begin() + 1, words.end()});
    names.push_back(command.name);
  }
  const std::string hint = DidYouMean(words[0], names);
  throw InputError("tpuvp", fmt::format("unknown command '{}'{}", words[0],
                                        hint.empty() ? "; expected " + Alternatives(names) : hint));
}

}  // namespace
}  // namespace tpuvp

int sc_main(int argc, char** argv) {
  try {
    const int status = tpuvp::Dispatch({argv + 1, argv + argc});
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw std::system_error(errno, std::generic_category(), "standard output: cannot write it");
    }
    return status;
  } catch (const std::bad_alloc&) {
    std::fputs("tpuvp: out of memory; a --timing-only run needs far less\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  return tpuvp::kBadInput;
}

int main(int argc, char** argv) {
  setenv("SC_COPYRIGHT_MESSAGE", "DISABLE", 1);
  // So that a write which fails is an error with a cause.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  return sc_core::sc_elab_and_sim(argc, argv);
}
