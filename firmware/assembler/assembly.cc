#include "firmware/assembler/assembly.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "firmware/assembler/encoding.h"
#include "models/arch/isa/memory_map.h"

namespace tpuvp::assembler {

uint32_t Assembly::FileNumber(const std::string& name) {
  const auto [known, added] = file_numbers_.emplace(name, files.size());
  if (added) files.push_back(name);
  return known->second;
}

std::string Assembly::PathBesideSource(const std::string& name) const {
  std::string path = std::filesystem::path(files[origin.written.file]).parent_path() / name;
  if (limits.may_read && !limits.may_read(path)) {
    throw SourceError("this source may not read " + Quoted(name));
  }
  return path;
}

void Assembly::SwitchTo(std::string_view name, Output output) {
  auto found = sections_by_name_.find(name);
  if (found == sections_by_name_.end()) {
    found = sections_by_name_.emplace(name, &sections.emplace_back(Section{output})).first;
  }
  previous_ = current_ ? current_ : found->second;
  current_ = found->second;
}

void Assembly::PopSection() {
  if (stack_.empty()) throw SourceError(".popsection has no .pushsection");
  std::tie(current_, previous_) = stack_.back();
  stack_.pop_back();
}

void Assembly::DefineLabel(std::string_view name) {
  if (!name.empty() && std::all_of(name.begin(), name.end(), IsDigit)) {
    return symbols.DefineLocal(name, Here(), origin);
  }
  symbols.Define(NameIn(name), Symbol::State::kLabel, Here(), origin);
}

void Assembly::RequireRoomFor(uint64_t bytes) const {
  if (bytes <= limits.content_bytes - content_bytes_) return;
  throw SourceError(
      fmt::format("the program has contents of over {:.3g} GiB", limits.content_bytes / 0x1p30));
}

// Accounts for bytes that are about to be added, and notes their line.
void Assembly::Reserve(uint64_t bytes, bool zeros) {
  const bool reserved_only = IsReservedOnly(current_->output);
  if (reserved_only && !zeros) throw SourceError("a .bss section can hold only zeros");
  constexpr uint64_t kMaxReservedBytes = WindowOf(MemorySpace::kHbm).max_bytes;
  if (!reserved_only) {
    RequireRoomFor(bytes);
  } else if (bytes > kMaxReservedBytes - reserved_bytes_) {
    throw SourceError(fmt::format("the program reserves over {} GiB", kMaxReservedBytes >> 30));
  }
  (reserved_only ? reserved_bytes_ : content_bytes_) += bytes;
  if (current_->output != Output::kText) return;
  const Location location = loc.value_or(origin.used.line ? origin.used : origin.written);
  std::vector<LineMark>& lines = current_->lines;
  if (lines.empty() || lines.back().location.line != location.line ||
      lines.back().location.file != location.file) {
    lines.push_back({current_->End(), location});
  }
}

void Assembly::Emit(std::string_view bytes) { EmitRepeated(bytes, 1); }

void Assembly::EmitRepeated(std::string_view pattern, uint64_t count) {
  if (pattern.empty() || count == 0) return;
  uint64_t bytes = 0;
  if (__builtin_mul_overflow(pattern.size(), count, &bytes)) bytes = ~0ULL;
  const bool zeros = pattern.find_first_not_of('\0') == std::string_view::npos;
  Reserve(bytes, zeros);
  current_->fixed_bytes += bytes;
  if (IsReservedOnly(current_->output)) return;
  std::string& contents = current_->contents;
  const size_t start = contents.size();
  contents += pattern;
  contents.resize(start + bytes);
  for (size_t done = pattern.size(); !zeros && done < bytes; done *= 2) {
    std::copy_n(&contents[start], std::min(done, bytes - done), &contents[start + done]);
  }
}

void Assembly::EmitData(Expression value, int bytes) {
  if (value.is_constant()) {
    CheckFits(value.addend, bytes);
  } else {
    Reserve(0, /*zeros=*/false);
    current_->fixups.push_back({current_->End(), value, origin, static_cast<uint8_t>(bytes)});
    value = Constant(0);
  }
  Emit({reinterpret_cast<const char*>(&value.addend), static_cast<size_t>(bytes)});
}

void Assembly::EmitInstruction(uint32_t word, ScalarForm form, Expression immediate) {
  if (immediate.is_constant()) {
    word |= ImmediateBits(form, immediate.addend);
  } else {
    current_->fixups.push_back({current_->End(), immediate, origin, 0, form});
  }
  EmitData(Constant(word), kInstructionBytes);
}

void Assembly::EmitCompressed(const Compressed& instruction, Expression immediate) {
  if (immediate.is_constant()) {
    return EmitData(Constant(CompressedBits(instruction, immediate.addend)), kCompressedBytes);
  }
  EmitData(immediate, kCompressedBytes);
  current_->fixups.back().compressed = instruction;
}

void Assembly::EmitGap(Gap gap) {
  Reserve(gap.kind == Gap::Kind::kAlignment ? gap.value.addend : kMaxLoadBytes, /*zeros=*/false);
  gap.origin = origin;
  gap.offset = current_->fixed_bytes;
  current_->gaps.push_back(gap);
}

void Assembly::Align(Gap alignment) {
  current_->alignment = std::max<uint64_t>(current_->alignment, alignment.value.addend);
  if (current_->output == Output::kText || !current_->gaps.empty()) return EmitGap(alignment);
  EmitRepeated(std::string(1, alignment.fill.value_or(0)),
               PaddingOf(alignment, current_->fixed_bytes));
}

void Assembly::Mark(std::string_view kind) { marks.push_back({current_->End(), kind}); }

}  // namespace tpuvp::assembler
