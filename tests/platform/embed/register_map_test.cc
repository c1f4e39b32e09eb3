// bar.h and the tables of docs/reference/registers.md come from register_map.h. With
// TPUVP_UPDATE_DOCS set, this rewrites them.

#include "platform/embed/registers/register_map.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/harness/files.h"
#include "tests/harness/generated_text.h"

namespace tpuvp {
namespace {

std::string_view AccessText(const RegisterInfo& info) {
  constexpr std::string_view kTexts[] = {"R", "W", "RW"};
  return kTexts[static_cast<int>(info.access)];
}

template <typename Values>
std::string Macros(std::string_view prefix, const Values& values) {
  std::string text = "\n";
  for (const auto& [name, value, summary] : values) {
    text += fmt::format("/* {} */\n#define TPUVP_{}{} {:#x}u\n", summary, prefix, name, value);
  }
  return text;
}

template <typename Values>
std::string Table(std::string_view prefix, const Values& values) {
  std::string text = fmt::format("| `TPUVP_{}` | Value | Meaning |\n|---|---|---|\n", prefix);
  for (const auto& [name, value, summary] : values) {
    text += fmt::format("| `{}` | {} | {} |\n", name, value, summary);
  }
  return text;
}

TEST(RegisterMap, MatchesTheHeader) {
  std::string text =
      "/* The registers of a tpuvp::Device, for a driver in C. They are little-endian.\n"
      " * Generated from platform/embed/registers/register_map.h; do not edit. */\n"
      "#ifndef TPUVP_BAR_H\n#define TPUVP_BAR_H\n/* clang-format off */\n" +
      Macros("", kHostConstants) + "\n";
  for (const RegisterInfo& info : kHostRegisters) {
    text += fmt::format("/* {}, {} bytes: {} */\n#define TPUVP_REG_{} {:#x}u\n", AccessText(info),
                        info.bytes, info.summary, info.name, info.offset);
    if (info.bytes > 8)
      text += fmt::format("#define TPUVP_{}_BYTES {:#x}u\n", info.name, info.bytes);
  }
  text += Macros("COMMAND_", kHostCommands) + Macros("STATUS_", kHostStatusBits) +
          Macros("CAUSE_", kHostFaultCauses) + "\n/* clang-format on */\n#endif\n";
  ExpectGenerated(SourceFolder() / "platform/embed/include/tpuvp/bar.h", text);
}

TEST(RegisterMap, MatchesTheManual) {
  std::string registers =
      "| `TPUVP_REG_` | Offset | Bytes | Access | Meaning |\n|---|---|---|---|---|\n";
  for (const RegisterInfo& info : kHostRegisters) {
    registers += fmt::format("| `{}` | {:#x} | {} | {} | {} |\n", info.name, info.offset,
                             info.bytes, AccessText(info), info.summary);
  }
  const auto path = SourceFolder() / "docs/reference/registers.md";
  std::string page = ContentsOf(path);
  ReplaceTable(page, "registers", registers);
  ReplaceTable(page, "commands", Table("COMMAND_", kHostCommands));
  ReplaceTable(page, "status", Table("STATUS_", kHostStatusBits));
  ReplaceTable(page, "causes", Table("CAUSE_", kHostFaultCauses));
  ExpectGenerated(path, page);
}

}  // namespace
}  // namespace tpuvp
