#include "platform/cli/completion.h"

#include <fmt/format.h>

#include "models/arch/chip/chip_loader.h"
#include "models/arch/chip/chip_values.h"
#include "support/input_error.h"

namespace tpuvp {
namespace {

// Where it has nothing to offer, bash completes file names.
constexpr std::string_view kBash = R"sh(_tpuvp() {{
  local word=$2 previous=$3 words='' options='' chip_options='' key_options=''
  case ${{COMP_WORDS[1]}} in
{cases}  esac
  if ((COMP_CWORD == 1)); then
    words='{commands} --help --version --man --completion'
  elif [[ $previous == --completion ]]; then
    words='bash zsh'
  elif [[ $word == -* ]]; then
    words="$options --help"
  elif [[ " $chip_options " == *" $previous "* ]]; then
    words='{chips}'
  elif [[ " $key_options " == *" $previous "* ]]; then
    words='{keys}'
    compopt -o nospace 2>/dev/null
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _tpuvp tpuvp
)sh";

constexpr std::string_view kZsh = R"sh(#compdef tpuvp
local -a chips=({chips}) keys=({keys})
if ((CURRENT == 2)); then
  compadd -- {commands} --help --version --man --completion
  return
fi
shift words
((CURRENT--))
case $words[1] in
  --completion) compadd bash zsh ;;
{cases}esac
)sh";

bool TakesChip(const Option& option) { return LongName(option) == "chip"; }
bool TakesKey(const Option& option) { return option.value.substr(0, 3) == "KEY"; }

std::string BashCase(const Subcommand& command) {
  std::string options;
  std::string chip_options = command.name == "chips" ? " chips" : "";
  std::string key_options;
  for (const Option& option : command.options) {
    const std::string word = " " + SpellingsOf(option).front();
    options += word;
    if (TakesChip(option)) chip_options += word;
    if (TakesKey(option)) key_options += word;
  }
  return fmt::format("    {}) options='{}' chip_options='{}' key_options='{}' ;;\n", command.name,
                     options, chip_options, key_options);
}

// For a field of an _arguments specification, within single quotes.
std::string ZshText(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '[' || c == ']' || c == ':' || c == '\\') escaped += '\\';
    escaped += c == '\'' ? "'\\''" : std::string(1, c);
  }
  return escaped;
}

std::string ZshCase(const Subcommand& command) {
  std::string text = fmt::format("  {}) _arguments --help", command.name);
  for (const Option& option : command.options) {
    const char* action = TakesChip(option) ? "{compadd -a chips || _files}" : "_files";
    if (TakesKey(option)) action = "{compadd -S \"\" -a keys}";
    const std::string value =
        option.value.empty() ? "" : fmt::format(":{}:{}", ZshText(option.value), action);
    for (const std::string& spelling : SpellingsOf(option)) {
      text += fmt::format(" \\\n    '{}{}[{}]{}'", option.repeats ? "*" : "", spelling,
                          ZshText(option.help), value);
    }
  }
  return text + " \\\n    '*:file:_files' ;;\n";
}

}  // namespace

std::string CompletionScript(const std::vector<Subcommand>& commands, const std::string& shell) {
  if (shell != "bash" && shell != "zsh") throw InputError("--completion", "expected bash or zsh");
  const bool is_bash = shell == "bash";
  std::vector<std::string_view> names;
  std::string cases;
  for (const Subcommand& command : commands) {
    names.push_back(command.name);
    cases += is_bash ? BashCase(command) : ZshCase(command);
  }
  std::vector<std::string> keys;
  for (const ChipValue& value : ValuesOf(LoadChip(std::string(kDefaultChip)))) {
    keys.push_back(fmt::format("{}=", value.key));
  }
  return fmt::format(fmt::runtime(is_bash ? kBash : kZsh), fmt::arg("cases", cases),
                     fmt::arg("commands", fmt::join(names, " ")),
                     fmt::arg("chips", fmt::join(ShippedChips(), " ")),
                     fmt::arg("keys", fmt::join(keys, " ")));
}

}  // namespace tpuvp
