#include "platform/cli/man_page.h"

#include <fmt/format.h>

#include "platform/analysis/report/version.h"

namespace tpuvp {
namespace {

constexpr std::string_view kHead = R"(.TH TPUVP 1 "" "tpuvp {}" "User Commands"
.nh
.ad l
.SH NAME
tpuvp \- a virtual platform of TPU-class chips
.SH SYNOPSIS
.B tpuvp
.I COMMAND
\&...
.br
.B tpuvp
.BR \-\-help " | " \-\-version " | " \-\-man " | " "\-\-completion bash" | zsh
.SH DESCRIPTION
Runs firmware, StableHLO models and layer tables on SystemC models of a chip or a torus of chips.
One run gives tensor values, cycle counts and waveforms.
.SH COMMANDS
)";

constexpr std::string_view kTail = R"(.SH EXIT STATUS
.TP
0
Success.
.TP
1
The simulated program failed or gave a wrong result.
.TP
2
Bad input or usage.
.TP
130
Ctrl-C ended the run.
.SH FILES
Under the prefix of the installation, such as /usr:
.TP
.I share/doc/tpuvp
The manual, which starts at README.md.
.TP
.I share/tpuvp
Scenarios, chip files, example firmware, example platforms and the C SDK.
)";

// Keeps roff from reading text as requests, or setting what is to be typed as typography.
std::string Roff(std::string_view text) {
  std::string roff;
  for (const char c : text) {
    if (c == '.' && (roff.empty() || roff.back() == '\n')) roff += "\\&";
    if (c == '\\') {
      roff += "\\e";
    } else if (c == '-') {
      roff += "\\-";
    } else if (c == '\'') {
      roff += "\\(aq";
    } else {
      roff += c;
    }
  }
  return roff;
}

std::string Section(const Subcommand& command) {
  std::string text = fmt::format(".SS \"tpuvp {} {}\"\n{}.\n", Roff(command.name),
                                 Roff(command.operand), Roff(command.summary));
  for (const Option& option : command.options) {
    text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}.{}\n",
                        Roff(fmt::format("{}", fmt::join(SpellingsOf(option), ", "))),
                        Roff(option.value), Roff(option.help),
                        option.repeats ? " May be repeated." : "");
  }
  return text + fmt::format(".PP\nExamples:\n.EX{}.EE\n", Roff(command.examples));
}

}  // namespace

std::string ManPage(const std::vector<Subcommand>& commands) {
  std::string text = fmt::format(kHead, Version());
  for (const Subcommand& command : commands) text += Section(command);
  return text.append(kTail);
}

}  // namespace tpuvp
