#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tpuvp {

struct Option {
  std::string_view name;   // "out", or "output,o" with a short form.
  std::string_view value;  // "DIR"; empty for a switch.
  std::string_view help;
  bool repeats = false;
};

std::string_view LongName(const Option& option);
// {"--output", "-o"}.
std::vector<std::string> SpellingsOf(const Option& option);

// What the user typed after a subcommand's name. Conversions throw InputError.
struct CommandLine {
  std::optional<std::string> operand;
  std::vector<std::string> more_operands;
  std::map<std::string, std::vector<std::string>, std::less<>> options;

  bool Has(std::string_view option) const { return options.count(option) != 0; }
  std::vector<std::string> All(std::string_view option) const;
  std::optional<std::string> Text(std::string_view option) const;
  std::optional<uint64_t> Count(std::string_view option, uint64_t min) const;
};

struct Subcommand {
  std::string_view name;
  // "INPUT"; "[NAME]" if it may be left out; "A B" for two; "FILE..." for one or more.
  std::string_view operand;
  std::string_view summary;
  std::string_view examples;
  std::vector<Option> options;
  int (*run)(const CommandLine&);
};

// Returns the exit status. Throws InputError.
int Execute(const Subcommand& command, const std::vector<std::string>& words);

Subcommand AsmCommand();
Subcommand CalibrateCommand();
Subcommand ChipsCommand();
Subcommand CompileCommand();
Subcommand DiffCommand();
Subcommand DisasmCommand();
Subcommand FleetCommand();
Subcommand RtlCommand();
Subcommand RunCommand();
Subcommand SdkCommand();
Subcommand ServeCommand();
Subcommand SweepCommand();

}  // namespace tpuvp
