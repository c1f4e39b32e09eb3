#include "firmware/assembler/linker.h"

#include <fmt/core.h>

#include <array>
#include <cstring>

#include "firmware/assembler/encoding.h"
#include "firmware/elf/bytes.h"
#include "firmware/elf/elf_writer.h"
#include "firmware/elf/manifest_notes.h"
#include "models/arch/isa/memory_map.h"
#include "support/arithmetic.h"

namespace tpuvp::assembler {
namespace {

// Debuggers take code at address 0 for code that the linker dropped.
constexpr uint64_t kTextBase = kElfPageBytes;

// One gap's growth can push another out of range. Programs settle in a few passes; after this
// many, every gap gets its largest size.
constexpr int kMaxRelaxationPasses = 32;

constexpr std::array<std::string_view, static_cast<size_t>(Output::kNone)> kOutputNames = {
    ".text", ".rodata", ".data", ".bss", ".hbm", ".hbm.bss"};

class Linker {
 public:
  explicit Linker(Assembly& assembly) : assembly_(assembly) {
    for (Section& section : assembly.sections) {
      if (section.output != Output::kNone) inputs_[Index(section.output)].push_back(&section);
    }
  }

  std::string Link() {
    Place();
    for (int pass = 1; Grow(pass >= kMaxRelaxationPasses); ++pass) Place();
    for (size_t output = 0; output < inputs_.size(); ++output) AddOutput(output);
    AddSymbols();
    AddManifest();
    executable_.files = assembly_.files;
    executable_.entry = Entry();
    return WriteElf(executable_);
  }

 private:
  static size_t Index(Output output) { return static_cast<size_t>(output); }

  int64_t ValueOf(Expression expression, const Origin& origin) {
    assembly_.origin = origin;
    return assembly_.expressions.Evaluate(expression);
  }

  // Sets every address from the gaps' present sizes.
  void Place() {
    uint64_t address = kTextBase;
    for (size_t output = 0; output < inputs_.size(); ++output) {
      address = output == Index(Output::kHbm) ? kHbmBase : RoundUp(address, kElfPageBytes);
      starts_[output] = address;
      for (Section* section : inputs_[output]) {
        section->address = RoundUp(address, section->alignment);
        uint64_t gap_bytes = 0;
        for (Gap& gap : section->gaps) {
          if (gap.kind == Gap::Kind::kAlignment) {
            gap.size_bytes = PaddingOf(gap, section->address + gap.offset + gap_bytes);
          }
          gap.bytes_so_far = gap_bytes += gap.size_bytes;
        }
        address = section->AddressOf(section->End());
      }
      ends_[output] = address;
    }
    assembly_.expressions.AddressesChanged();
  }

  static uint64_t PcOf(const Section& section, const Gap& gap) {
    return section.AddressOf({&section, gap.offset, static_cast<size_t>(&gap - &section.gaps[0])});
  }

  // Gaps never shrink, so this ends.
  bool Grow(bool to_largest) {
    bool grew = false;
    std::string code;
    for (Section& section : assembly_.sections) {
      for (Gap& gap : section.gaps) {
        if (gap.kind == Gap::Kind::kAlignment) continue;
        code.clear();
        AppendRelaxed(code, gap, ValueOf(gap.value, gap.origin), PcOf(section, gap));
        const uint64_t largest =
            gap.kind == Gap::Kind::kBranch ? 2 * kInstructionBytes : kMaxLoadBytes;
        const uint64_t needed = to_largest ? largest : code.size();
        grew |= needed > gap.size_bytes;
        gap.size_bytes = std::max(gap.size_bytes, needed);
      }
    }
    return grew;
  }

  void ApplyFixup(const Fixup& fixup, std::string& contents) {
    int64_t value = ValueOf(fixup.value, fixup.origin);
    if (fixup.compressed.op != nullptr) value = CompressedBits(fixup.compressed, value);
    if (fixup.data_bytes == 0) {
      value = ValueAt<uint32_t>(contents, fixup.position.offset) | ImmediateBits(fixup.form, value);
    }
    const int bytes = fixup.data_bytes == 0 ? kInstructionBytes : fixup.data_bytes;
    CheckFits(value, bytes);
    std::memcpy(&contents[fixup.position.offset], &value, bytes);
  }

  void AppendGap(const Section& section, const Gap& gap, std::string& out) {
    const size_t end = out.size() + gap.size_bytes;
    if (gap.kind != Gap::Kind::kAlignment) {
      AppendRelaxed(out, gap, ValueOf(gap.value, gap.origin), PcOf(section, gap));
    } else if (gap.fill || section.output != Output::kText) {
      out.resize(end, gap.fill.value_or(0));
    }
    AppendNops(out, end - out.size());
  }

  void AppendSection(Section& section, std::string& out) {
    for (const Fixup& fixup : section.fixups) ApplyFixup(fixup, section.contents);
    uint64_t copied = 0;
    for (const Gap& gap : section.gaps) {
      out.append(section.contents, copied, gap.offset - copied);
      copied = gap.offset;
      AppendGap(section, gap, out);
    }
    out.append(section.contents, copied);
    std::string().swap(section.contents);
    for (const auto& [position, location] : section.lines) {
      const uint64_t address = section.AddressOf(position);
      std::vector<LineRow>& rows = executable_.lines;
      if (!rows.empty() && rows.back().address == address) rows.pop_back();
      rows.push_back({address, location.file, location.line});
    }
  }

  void AddOutput(size_t index) {
    const auto output = static_cast<Output>(index);
    const uint64_t size = ends_[index] - starts_[index];
    if (size == 0) return;
    const MemoryWindow& window =
        WindowOf(output >= Output::kHbm ? MemorySpace::kHbm : MemorySpace::kScalar);
    if (ends_[index] - window.base > window.max_bytes ||
        (!IsReservedOnly(output) && size > assembly_.limits.content_bytes)) {
      assembly_.origin = {};
      throw SourceError(
          fmt::format("{} has {} bytes, too many for {}", kOutputNames[index], size, window.name));
    }
    std::string& contents = contents_[index];
    if (!IsReservedOnly(output)) {
      contents.reserve(size);
      for (Section* section : inputs_[index]) {
        contents.resize(section->address - starts_[index]);
        AppendSection(*section, contents);
      }
    }
    executable_.sections.push_back({std::string(kOutputNames[index]), starts_[index], size,
                                    contents, output == Output::kText, output > Output::kRodata});
  }

  void AddSymbols() {
    for (const Symbol& symbol : assembly_.symbols.all()) {
      if (symbol.state == Symbol::State::kUndefined || symbol.state == Symbol::State::kPredefined ||
          IsDigit(symbol.name.front()) || StartsWith(symbol.name, ".L")) {
        continue;
      }
      const uint64_t value = ValueOf(symbol.value, symbol.origin);
      const uint64_t size = ValueOf(symbol.size_bytes, symbol.origin);
      const bool is_address = symbol.value.node && symbol.value.node->kind == Node::Kind::kAddress;
      executable_.symbols.push_back(
          {symbol.name, value, size, symbol.kind, symbol.global, !is_address});
    }
    for (const auto& [position, kind] : assembly_.marks) {
      const std::string& name =
          mark_names_.try_emplace(kind, fmt::format("{}{}", kDataMarkPrefix, kind)).first->second;
      executable_.symbols.push_back({name, position.section->AddressOf(position)});
    }
  }

  void AddManifest() {
    Manifest& manifest = executable_.manifest = assembly_.manifest;
    for (PendingTensor& tensor : assembly_.tensors) {
      tensor.declaration.address = ValueOf(tensor.address, tensor.origin);
      CheckTensor(tensor.declaration, manifest);
      manifest.tensors.push_back(tensor.declaration);
    }
  }

  uint64_t Entry() {
    assembly_.origin = {};
    if (contents_[Index(Output::kText)].empty()) throw SourceError("there is no code in .text");
    const Symbol* start = assembly_.symbols.FindDefined("_start");
    return start ? ValueOf(start->value, start->origin) : assembly_.sections.front().address;
  }

  template <typename T>
  using PerOutput = std::array<T, kOutputNames.size()>;

  Assembly& assembly_;
  PerOutput<std::vector<Section*>> inputs_;
  PerOutput<uint64_t> starts_{};
  PerOutput<uint64_t> ends_{};
  PerOutput<std::string> contents_;
  std::map<std::string_view, std::string> mark_names_;
  Executable executable_;
};

}  // namespace

std::string Link(Assembly& assembly) { return Linker(assembly).Link(); }

}  // namespace tpuvp::assembler
