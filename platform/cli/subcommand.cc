#include "platform/cli/subcommand.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/program_options.hpp>
#include <sstream>

#include "support/input_error.h"
#include "support/option_text.h"
#include "support/spelling.h"

namespace tpuvp {
namespace {

namespace po = boost::program_options;

constexpr int kHelpColumns = 100;

po::options_description Describe(const Subcommand& command) {
  po::options_description described("Options", kHelpColumns, kHelpColumns * 2 / 3);
  for (const Option& option : command.options) {
    const std::string name(option.name);
    const std::string help(option.help);
    if (option.value.empty()) {
      described.add_options()(name.c_str(), help.c_str());
    } else {
      described.add_options()(name.c_str(),
                              po::value<std::string>()->value_name(std::string(option.value)),
                              help.c_str());
    }
  }
  described.add_options()("help,h", "Show this");
  return described;
}

[[noreturn]] void Refuse(const Subcommand& command, const std::string& cause) {
  throw InputError(fmt::format("tpuvp {0}: {1}\nSee `tpuvp {0} --help`.", command.name, cause));
}

std::vector<po::option> Split(const Subcommand& command, const po::options_description& described,
                              const std::vector<std::string>& words) {
  // An abbreviation that works today could become ambiguous with the next option.
  constexpr int kStyle =
      po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
  try {
    return po::command_line_parser(words).options(described).style(kStyle).run().options;
  } catch (const po::unknown_option& error) {
    std::vector<std::string> names;
    for (const Option& option : command.options)
      names.push_back("--" + std::string(LongName(option)));
    const std::string typed = error.get_option_name();
    Refuse(command,
           fmt::format("unknown option '{}'{}", typed,
                       DidYouMean(typed.substr(0, typed.find('=')), {names.begin(), names.end()})));
  } catch (const po::error& error) {
    Refuse(command, error.what());
  }
}

}  // namespace

std::string_view LongName(const Option& option) {
  return option.name.substr(0, option.name.find(','));
}

std::vector<std::string> SpellingsOf(const Option& option) {
  std::vector<std::string> spellings = {fmt::format("--{}", LongName(option))};
  if (LongName(option) != option.name) spellings.push_back({'-', option.name.back()});
  return spellings;
}

std::vector<std::string> CommandLine::All(std::string_view option) const {
  return Has(option) ? options.find(option)->second : std::vector<std::string>();
}

std::optional<std::string> CommandLine::Text(std::string_view option) const {
  return Has(option) ? std::optional(All(option).back()) : std::nullopt;
}

std::optional<uint64_t> CommandLine::Count(std::string_view option, uint64_t min) const {
  const std::optional<std::string> text = Text(option);
  if (!text) return std::nullopt;
  const std::optional<uint64_t> count = CountOf(*text);
  if (!count || *count < min) {
    throw InputError(fmt::format("--{}: expected a whole number from {} to {}, not '{}'", option,
                                 min, INT64_MAX, *text));
  }
  return count;
}

int Execute(const Subcommand& command, const std::vector<std::string>& words) {
  const po::options_description described = Describe(command);
  const size_t space = command.operand.find(' ');
  const bool takes_two = space != std::string_view::npos;
  const size_t dots = command.operand.find("...");
  const bool takes_many = dots != std::string_view::npos;
  CommandLine line;
  for (const po::option& word : Split(command, described, words)) {
    if (word.position_key < 0) {
      line.options[word.string_key].push_back(word.value.empty() ? "" : word.value[0]);
    } else if (line.operand && (takes_many || (takes_two && line.more_operands.empty()))) {
      line.more_operands.push_back(word.value[0]);
    } else if (line.operand) {
      Refuse(command, fmt::format("'{}' is one operand too many", word.value[0]));
    } else {
      line.operand = word.value[0];
    }
  }
  if (line.Has("help")) {
    std::ostringstream options;
    options << described;
    fmt::print("Usage: tpuvp {} {} [OPTION]...\n{}.\n\n{}\nExamples:{}", command.name,
               command.operand, command.summary, options.str(), command.examples);
    return 0;
  }
  for (const Option& option : command.options) {
    if (option.value.empty()) continue;
    const std::vector<std::string> values = line.All(LongName(option));
    if (!option.repeats && values.size() > 1) {
      Refuse(command, fmt::format("--{} is given more than once", LongName(option)));
    }
    if (std::count(values.begin(), values.end(), "") != 0) {
      Refuse(command, fmt::format("--{} is empty; expected {}", LongName(option), option.value));
    }
  }
  if (!line.operand && command.operand[0] != '[') {
    Refuse(command, fmt::format("{} is missing", command.operand.substr(0, std::min(space, dots))));
  }
  if (takes_two && line.more_operands.empty()) {
    Refuse(command, fmt::format("{} is missing", command.operand.substr(space + 1)));
  }
  return command.run(line);
}

}  // namespace tpuvp
