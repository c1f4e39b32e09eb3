#include "firmware/compiler/backend/assembly.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <set>

#include "firmware/assembler/assembler.h"
#include "firmware/compiler/backend/fullest_memories.h"
#include "firmware/compiler/backend/semaphore_symbols.h"
#include "firmware/compiler/backend/statement_code.h"
#include "firmware/compiler/backend/steering.h"
#include "firmware/compiler/ir/tile/tile_text.h"
#include "firmware/elf/manifest_text.h"
#include "models/arch/chip/chip_values.h"
#include "models/arch/isa/descriptor_text.h"
#include "models/arch/timing/mxu_design.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

constexpr size_t kQuadBytes = 8;
constexpr size_t kLineBytes = 4 * kQuadBytes;

uint64_t AddressOf(const Buffer& buffer) { return WindowOf(buffer.space).base + buffer.offset; }

int64_t BytesUsed(const Program& program, MemorySpace space) {
  int64_t end = 0;
  for (const Buffer& buffer : program.buffers) {
    if (buffer.space == space)
      end = std::max(end, buffer.offset + buffer.second_copy_distance + buffer.bytes);
  }
  return end;
}

Manifest CompletedManifest(const Program& program, const ChipConfig& chip) {
  Manifest manifest = program.manifest;
  for (size_t i = 0; i < manifest.tensors.size(); ++i) {
    manifest.tensors[i].address = AddressOf(program.buffers[program.tensor_buffers[i]]);
  }
  DeclareSteering(program, manifest);
  manifest.memory = FullestMemories(program);
  std::set<std::string_view> geometry = {
      "core.count",   "mxu.count",    "mxu.design",      "mxu.rows",      "mxu.cols",
      "mxu.dataflow", "vector.lanes", "vector.sublanes", "vmem.size_kib", "dma.queues"};
  for (const std::string_view key : DesignOf(chip.mxu).LimitKeys()) geometry.insert(key);
  if (BytesUsed(program, MemorySpace::kCmem) > 0) geometry.insert("cmem.size_mib");
  for (const ChipValue& value : ValuesOf(chip)) {
    if (geometry.count(value.key) != 0) {
      manifest.requirements.push_back({std::string(value.key), value.ToText()});
    }
  }
  return manifest;
}

std::string BufferSymbols(const Program& program) {
  std::string text = "\n";
  for (size_t id = 0; id < program.buffers.size(); ++id) {
    const Buffer& buffer = program.buffers[id];
    const std::string address = buffer.space == MemorySpace::kScalar
                                    ? fmt::format("scalar_buffers+{}", buffer.offset)
                                    : AddressText(AddressOf(buffer));
    text +=
        fmt::format("  .set {}, {}  # {} bytes\n", SymbolOf(id, program), address, buffer.bytes);
  }
  return text;
}

bool IsLoaded(const Buffer& buffer, const Steering& steering) {
  if (!buffer.weights) return !buffer.contents.empty();
  const auto holds_it = [address = AddressOf(buffer)](const AddressRange& range) {
    return range.first <= address && address < range.end;
  };
  return !buffer.weights->only_to_steer ||
         std::any_of(steering.ranges.begin(), steering.ranges.end(), holds_it);
}

// The start of a memory, up to the end of its last constant in whole quads.
std::string ConstantsOf(const Program& program, MemorySpace space, const Steering& steering) {
  std::vector<const Buffer*> constants;
  int64_t end = 0;
  for (const Buffer& buffer : program.buffers) {
    if (buffer.space != space || !IsLoaded(buffer, steering)) continue;
    constants.push_back(&buffer);
    end = std::max<int64_t>(
        end, buffer.offset + (buffer.weights ? buffer.bytes : buffer.contents.size()));
  }
  std::string bytes(RoundUp(end, kQuadBytes), 0);
  for (const Buffer* buffer : constants) {
    const std::string contents = buffer->weights ? buffer->weights->load() : buffer->contents;
    bytes.replace(buffer->offset, contents.size(), contents);
  }
  return bytes;
}

std::string QuadsText(const std::string& bytes) {
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += kQuadBytes) {
    uint64_t quad = 0;
    std::memcpy(&quad, &bytes[at], kQuadBytes);
    const bool ends_line = (at + kQuadBytes) % kLineBytes == 0 || at + kQuadBytes == bytes.size();
    fmt::format_to(std::back_inserter(text), "{}{:#x}{}", at % kLineBytes == 0 ? "  .quad " : ", ",
                   quad, ends_line ? "\n" : "");
  }
  return text;
}

std::string ZerosText(std::string_view heading, int64_t bytes) {
  return bytes > 0 ? fmt::format("{}  .zero {}\n", heading, bytes) : "";
}

std::string HbmText(const std::string& constants_text, int64_t reserved_bytes) {
  return "\n  .section .hbm\n" + constants_text +
         ZerosText("  .section .hbm.bss\n", reserved_bytes);
}

std::string WithoutLineMarks(std::string_view text) {
  std::string kept;
  for (size_t mark = 0; mark != std::string_view::npos;) {
    mark = text.find('\n' + std::string(kLineMark));
    kept += text.substr(0, mark);
    if (mark != std::string_view::npos) text.remove_prefix(text.find('\n', mark + 1));
  }
  return kept;
}

}  // namespace

std::string Firmware::AsOneText() const {
  return WithoutLineMarks(assembly) + HbmText(QuadsText(constants), reserved_bytes);
}

std::string Firmware::Assemble(const std::string& model_file) const {
  return tpuvp::Assemble(
      fmt::format("  .file 1 {}\n{}0\n{}{}", StringLiteral(model_file), kLineMark, assembly,
                  HbmText("  .incbin \"constants\"\n", reserved_bytes)),
      model_file + " as compiled", {}, {}, {{"constants", constants}});
}

Firmware WriteFirmware(const Program& program, const Homes& homes, const ChipConfig& chip) {
  const auto bytes_after = [&](const std::string& constants, MemorySpace space) {
    return BytesUsed(program, space) - static_cast<int64_t>(constants.size());
  };
  const Manifest manifest = CompletedManifest(program, chip);
  const std::string tables = ConstantsOf(program, MemorySpace::kScalar, *manifest.steering);
  Firmware firmware;
  std::string& text = firmware.assembly =
      "# Compiled by tpuvp. Every core of every chip runs it.\n\n";
  text += ManifestText(manifest);
  text += "\n  .data\n  .balign 8\nscalar_buffers:\n" + QuadsText(tables);
  text += ZerosText("", bytes_after(tables, MemorySpace::kScalar));
  text += BufferSymbols(program) + SemaphoreSymbols(program);
  text += CodeText(program, homes, static_cast<int>(chip.mxu.count));
  firmware.constants = ConstantsOf(program, MemorySpace::kHbm, *manifest.steering);
  firmware.reserved_bytes = bytes_after(firmware.constants, MemorySpace::kHbm);
  return firmware;
}

}  // namespace tpuvp::compiler
