#include "firmware/elf/disassembler.h"

#include <fmt/core.h>

#include <algorithm>

#include "firmware/elf/bytes.h"
#include "firmware/elf/elf_file.h"
#include "firmware/elf/elf_reader.h"
#include "firmware/elf/manifest_text.h"
#include "models/arch/isa/descriptor_text.h"
#include "models/arch/isa/instruction_text.h"
#include "models/arch/isa/scalar_isa.h"
#include "models/arch/isa/units.h"
#include "models/arch/program/semaphore_names.h"

namespace tpuvp {
namespace {

// Longer runs of plain data, such as weights, are only counted.
constexpr size_t kMaxShownDataBytes = 128;

std::vector<ElfSymbol> LabelsOf(const ElfFile& elf) {
  std::vector<ElfSymbol> symbols = elf.AddressSymbols();
  const auto is_number = [](const ElfSymbol& symbol) { return NamesSemaphores(symbol.name); };
  symbols.erase(std::remove_if(symbols.begin(), symbols.end(), is_number), symbols.end());
  return symbols;
}

class Listing {
 public:
  Listing(const ElfFile& elf, const ProgramImage& image)
      : image_(image), symbols_(LabelsOf(elf)), text_(ManifestText(image.manifest)) {
    for (const ElfSection& section : elf.LoadedSections()) AddSection(section);
  }

  const std::string& text() const { return text_; }

 private:
  std::vector<ElfSymbol>::const_iterator FirstSymbolFrom(uint64_t address) const {
    return std::partition_point(symbols_.begin(), symbols_.end(),
                                [=](const ElfSymbol& symbol) { return symbol.value < address; });
  }

  // Symbols cut a section into runs, each of one kind.
  void AddSection(const ElfSection& section) {
    text_ += fmt::format("{}.section {}\n", text_.empty() ? "" : "\n", section.name);
    auto symbol = FirstSymbolFrom(section.address);
    for (uint64_t offset = 0; offset < section.size_bytes;) {
      const uint64_t address = section.address + offset;
      std::string_view mark;
      for (; symbol != symbols_.end() && symbol->value == address; ++symbol) {
        mark = std::max(mark, AddLabel(*symbol));
      }
      uint64_t size = section.size_bytes - offset;
      if (symbol != symbols_.end()) size = std::min(size, symbol->value - address);
      if (section.contents.empty()) {
        AddLine(address, fmt::format(".zero {}", size));
      } else {
        AddRun(address, section.contents.substr(offset, size), mark, section.executable);
      }
      offset += size;
    }
  }

  // Returns the kind of data that the symbol marks, if any. "$d.program.softmax" is a label too.
  std::string_view AddLabel(const ElfSymbol& symbol) {
    std::string_view label = IsMark(symbol) ? "" : symbol.name;
    std::string_view mark;
    if (symbol.name.substr(0, kDataMarkPrefix.size()) == kDataMarkPrefix) {
      const std::string_view rest = symbol.name.substr(kDataMarkPrefix.size());
      mark = rest.substr(0, rest.find('.'));
      if (mark != rest) label = rest.substr(mark.size() + 1);
    }
    if (!label.empty()) text_ += fmt::format("{}:\n", label);
    return mark;
  }

  void AddRun(uint64_t address, std::string_view bytes, std::string_view mark, bool executable) {
    size_t used = 0;
    if (mark == kVectorProgramMark) {
      used = AddVectorProgram(address, bytes);
    } else if (!mark.empty()) {
      used = AddDescriptor(address, bytes, mark);
    }
    if (executable) used += AddCode(address + used, bytes.substr(used));
    AddData(address + used, bytes.substr(used));
  }

  size_t AddVectorProgram(uint64_t address, std::string_view bytes) {
    size_t offset = 0;
    for (bool halted = false; !halted && offset + sizeof(uint64_t) <= bytes.size();) {
      const std::string text = VectorInstructionText(ValueAt<uint64_t>(bytes, offset));
      AddLine(address + offset, text);
      offset += sizeof(uint64_t);
      halted = text == "v.halt";
    }
    return offset;
  }

  size_t AddDescriptor(uint64_t address, std::string_view bytes, std::string_view name) {
    for (const DescriptorLayout& layout : DescriptorLayouts()) {
      if (layout.name != name || bytes.size() < static_cast<size_t>(layout.bytes)) continue;
      AddLine(address, fmt::format(".tpu.{} {}", name, DescriptorText(layout, bytes.data())));
      return layout.bytes;
    }
    return 0;
  }

  size_t AddCode(uint64_t address, std::string_view bytes) {
    size_t offset = 0;
    while (offset < bytes.size()) {
      const size_t size = InstructionBytes(bytes[offset]);
      if (size > bytes.size() - offset) break;
      const uint32_t word = size == kCompressedBytes ? ValueAt<uint16_t>(bytes, offset)
                                                     : ValueAt<uint32_t>(bytes, offset);
      const uint64_t pc = address + offset;
      std::string text = ScalarInstructionText(word, pc) + TargetOf(word, pc);
      if (std::string source = image_.SourceOf(pc); !image_.lines.empty() && source != source_) {
        text = fmt::format("{:<40}# {}", text + " ", source);
        source_ = std::move(source);
      }
      AddLine(pc, fmt::format("{:<8}  {}", fmt::format("{:0{}x}", word, 2 * size), text));
      offset += size;
    }
    return offset;
  }

  // " <loop>" for a branch or a jump to a symbol.
  std::string TargetOf(uint32_t word, uint64_t pc) const {
    const std::optional<ScalarInstruction> in = DecodeScalarInstruction(word);
    const ScalarForm form = in ? kScalarOps[in->code].form : ScalarForm::kNone;
    if (form != ScalarForm::kBranch && form != ScalarForm::kJump) return "";
    const uint64_t target = pc + in->immediate;
    for (auto symbol = FirstSymbolFrom(target); symbol != symbols_.end() && symbol->value == target;
         ++symbol) {
      if (!IsMark(*symbol)) return fmt::format(" <{}>", symbol->name);
    }
    return "";
  }

  void AddData(uint64_t address, std::string_view bytes) {
    if (bytes.empty()) return;
    if (bytes.find_first_not_of('\0') == std::string_view::npos) {
      return AddLine(address, fmt::format(".zero {}", bytes.size()));
    }
    if (bytes.size() > kMaxShownDataBytes) {
      return AddLine(address, fmt::format("# {} bytes of data", bytes.size()));
    }
    constexpr size_t kBytesPerLine = 16;
    for (size_t offset = 0; offset < bytes.size(); offset += kBytesPerLine) {
      std::string items;
      for (const unsigned char byte : bytes.substr(offset, kBytesPerLine)) {
        items += fmt::format("{}{:#04x}", items.empty() ? "" : ",", byte);
      }
      AddLine(address + offset, ".byte " + items);
    }
  }

  void AddLine(uint64_t address, const std::string& text) {
    text_ += fmt::format("{:8x}:  {}\n", address, text);
  }

  const ProgramImage& image_;
  const std::vector<ElfSymbol> symbols_;
  std::string text_;
  std::string source_;  // Of the last instruction.
};

}  // namespace

std::string Disassemble(std::string_view elf_bytes, const std::string& file_name) {
  return Listing(ElfFile(elf_bytes, file_name), ReadElf(elf_bytes, file_name)).text();
}

}  // namespace tpuvp
