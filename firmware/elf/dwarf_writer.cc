#include "firmware/elf/dwarf_writer.h"

#include <dwarf.h>

#include "firmware/elf/bytes.h"

namespace tpuvp {
namespace {

constexpr uint16_t kDwarfVersion = 4;
constexpr uint8_t kAddressBytes = 8;
constexpr uint8_t kUnitAbbreviation = 1;

void AppendBytes(std::string& out, std::initializer_list<uint8_t> bytes) {
  out.append(bytes.begin(), bytes.end());
}

// Signed LEB128. For a value that is not negative, it is valid unsigned LEB128 too.
void AppendLeb128(std::string& out, int64_t value) {
  for (; value < -64 || value > 63; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value & 0x7f);
}

void AppendOperation(std::string& out, uint8_t opcode, int64_t operand) {
  AppendValue(out, opcode);
  AppendLeb128(out, operand);
}

std::string WithLength(const std::string& contents) {
  std::string out;
  AppendValue<uint32_t>(out, contents.size());
  return out + contents;
}

std::string Abbreviations() {
  std::string out;
  AppendBytes(out, {kUnitAbbreviation, DW_TAG_compile_unit, DW_CHILDREN_no});
  AppendBytes(out, {DW_AT_stmt_list, DW_FORM_sec_offset});
  AppendBytes(out, {DW_AT_low_pc, DW_FORM_addr});
  AppendBytes(out, {DW_AT_high_pc, DW_FORM_data8});
  AppendBytes(out, {DW_AT_name, DW_FORM_string});
  AppendBytes(out, {DW_AT_language, DW_FORM_data2});
  AppendBytes(out, {0, 0, 0});
  return out;
}

std::string CompileUnit(const ElfSection& code, const std::string& name) {
  std::string out;
  AppendValue(out, kDwarfVersion);
  AppendValue<uint32_t>(out, 0);  // Offset of the abbreviations
  AppendBytes(out, {kAddressBytes, kUnitAbbreviation});
  AppendValue<uint32_t>(out, 0);  // Offset of the line table
  AppendValue(out, code.address);
  AppendValue(out, code.size_bytes);
  AppendTerminated(out, name);
  AppendValue<uint16_t>(out, DW_LANG_Mips_Assembler);  // What GNU as says on every machine.
  return WithLength(out);
}

std::string LineHeader(const std::vector<std::string>& files) {
  std::string out;
  // Bytes and operations an instruction, default is_stmt, line base, line range, opcode base.
  AppendBytes(out, {1, 1, 1, 0, 1, 13});
  AppendBytes(out, {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1});  // Operands of each standard opcode
  AppendBytes(out, {0});                                   // No directories
  for (const std::string& file : files) {
    AppendTerminated(out, file);
    AppendBytes(out, {0, 0, 0});  // Directory, time, size
  }
  AppendBytes(out, {0});
  return WithLength(out);
}

std::string LineTable(const ElfSection& code, const std::vector<std::string>& files,
                      const std::vector<LineRow>& lines) {
  std::string out;
  AppendValue(out, kDwarfVersion);
  out += LineHeader(files);
  AppendBytes(out, {0, 1 + kAddressBytes, DW_LNE_set_address});
  AppendValue(out, code.address);
  LineRow last{code.address, 0, 1};
  for (const LineRow& row : lines) {
    if (row.file != last.file) AppendOperation(out, DW_LNS_set_file, row.file + 1);
    AppendOperation(out, DW_LNS_advance_pc, row.address - last.address);
    AppendOperation(out, DW_LNS_advance_line, int64_t{row.line} - last.line);
    AppendBytes(out, {DW_LNS_copy});
    last = row;
  }
  AppendOperation(out, DW_LNS_advance_pc, code.address + code.size_bytes - last.address);
  AppendBytes(out, {0, 1, DW_LNE_end_sequence});
  return WithLength(out);
}

}  // namespace

DwarfSections WriteDwarf(const ElfSection& code, const std::vector<std::string>& files,
                         const std::vector<LineRow>& lines) {
  return {Abbreviations(), CompileUnit(code, files.front()), LineTable(code, files, lines)};
}

}  // namespace tpuvp
