// The tables of docs/reference/isa.md come from models/arch. With TPUVP_UPDATE_DOCS set, this
// rewrites them.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "models/arch/isa/csrs.h"
#include "models/arch/isa/memory_map.h"
#include "models/arch/isa/named_constants.h"
#include "models/arch/isa/operand_syntax.h"
#include "models/arch/isa/units.h"
#include "tests/harness/files.h"
#include "tests/harness/generated_text.h"

namespace tpuvp {
namespace {

std::string Usage(std::string_view mnemonic, std::string_view operands) {
  return fmt::format("`{}{}{}`", mnemonic, operands.empty() ? "" : " ", operands);
}

std::string MemoryTable() {
  std::string text = "| Memory | First address | Largest size |\n|---|---|---|\n";
  for (const MemoryWindow& window : kMemoryWindows) {
    text += fmt::format("| {} | `{:#x}` | {} GiB |\n", window.name, window.base,
                        window.max_bytes >> 30);
  }
  return text;
}

std::string ConstantTable() {
  std::string text = "| Name | Value | Meaning |\n|---|---|---|\n";
  for (const auto& [name, value, summary] : NamedConstants()) {
    text += fmt::format("| `{}` | `{:#x}` | {} |\n", name, value, summary);
  }
  return text;
}

std::string TpuTable() {
  std::string text = "| Instruction | funct3 | funct2 | Effect |\n|---|---|---|---|\n";
  for (const ScalarOpInfo& op : kScalarOps) {
    if ((op.match & kOpcodeMask) != kTpuOpcode) continue;
    text += fmt::format("| {} | {} | {} | {} |\n", Usage(op.mnemonic, SyntaxOf(op.form).names),
                        Funct3Of(op.match), Funct2Of(op.match), op.summary);
  }
  return text;
}

std::string CsrTable() {
  std::string text = "| CSR | Number | Holds |\n|---|---|---|\n";
  for (const CsrInfo& csr : kCsrs) {
    const std::string last = csr.is_family() ? fmt::format(" to `{}`", csr.last_index) : "";
    text += fmt::format("| `{}`{} | `{:#x}` | {} |\n", csr.NameOf(csr.number), last, csr.number,
                        csr.summary);
  }
  return text;
}

std::string FieldTable(const DescriptorLayout& layout) {
  std::string text = fmt::format("| `.tpu.{}`, {} bytes | Offset | Type | Meaning |\n", layout.name,
                                 layout.bytes) +
                     "|---|---|---|---|\n";
  for (const DescriptorField& field : layout) {
    text += fmt::format("| `{}` | {} | {}{}{} | {} |\n", field.name, field.offset,
                        field.kind == FieldKind::kSigned ? 'i' : 'u', 8 * field.element_bytes,
                        field.count > 1 ? fmt::format("[{}]", field.count) : "", field.summary);
  }
  return text;
}

std::string TypeTable() {
  std::string names = "| Type |";
  std::string rule = "|---|";
  std::string codes = "| Code |";
  for (const ElementTypeInfo& info : kElementTypes) {
    names += fmt::format(" `{}` |", info.name);
    rule += "---|";
    codes += fmt::format(" {} |", static_cast<int>(info.type));
  }
  return fmt::format("{}\n{}\n{}\n", names, rule, codes);
}

std::string VectorTable() {
  constexpr std::string_view kSlots[] = {"",    "load",           "store",
                                         "ALU", "transcendental", "cross-lane"};
  std::string text =
      "| Instruction | Code | Slot | Effect, or the value of d |\n|---|---|---|---|\n";
  for (const VectorOpInfo& op : kVectorOps) {
    text +=
        fmt::format("| {} | `{:#04x}` | {}{} | {} |\n", Usage(op.mnemonic, SyntaxOf(op.form).names),
                    op.code, kSlots[static_cast<int>(op.slot)],
                    op.slot_uses > 1 ? fmt::format(" x {}", op.slot_uses) : "", op.summary);
  }
  return text;
}

TEST(IsaManual, MatchesTheTables) {
  const auto path = SourceFolder() / "docs/reference/isa.md";
  std::string page = ContentsOf(path);
  ReplaceTable(page, "memories", MemoryTable());
  ReplaceTable(page, "constants", ConstantTable());
  ReplaceTable(page, "TPU instructions", TpuTable());
  ReplaceTable(page, "CSRs", CsrTable());
  ReplaceTable(page, "types", TypeTable());
  ReplaceTable(page, "vector instructions", VectorTable());
  for (const DescriptorLayout& layout : DescriptorLayouts()) {
    ReplaceTable(page, layout.name, FieldTable(layout));
  }
  ExpectGenerated(path, page);
}

}  // namespace
}  // namespace tpuvp
