#include "firmware/compiler/backend/assembly.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <set>

#include "firmware/compiler/backend/statement_code.h"
#include "firmware/compiler/backend/steering.h"
#include "firmware/compiler/ir/tile/tile_text.h"
#include "firmware/elf/manifest_text.h"
#include "models/arch/chip/chip_values.h"
#include "models/arch/isa/descriptor_text.h"
#include "models/arch/timing/mxu_design.h"

namespace tpuvp::compiler {
namespace {

constexpr size_t kQuadBytes = 8;
constexpr size_t kLineBytes = 4 * kQuadBytes;

uint64_t AddressOf(const Buffer& buffer) { return WindowOf(buffer.space).base + buffer.offset; }

int64_t BytesUsed(const Program& program, MemorySpace space) {
  int64_t end = 0;
  for (const Buffer& buffer : program.buffers) {
    if (buffer.space == space) end = std::max(end, buffer.offset + buffer.bytes);
  }
  return end;
}

Manifest CompletedManifest(const Program& program, const ChipConfig& chip) {
  Manifest manifest = program.manifest;
  for (size_t i = 0; i < manifest.tensors.size(); ++i) {
    manifest.tensors[i].address = AddressOf(program.buffers[program.tensor_buffers[i]]);
  }
  DeclareSteering(program, manifest);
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

// Returns the bytes written, which are whole quads.
int64_t AppendBytes(const std::string& bytes, std::string& text) {
  size_t at = 0;
  for (; at < bytes.size(); at += kQuadBytes) {
    uint64_t quad = 0;
    std::memcpy(&quad, &bytes[at], std::min(kQuadBytes, bytes.size() - at));
    fmt::format_to(std::back_inserter(text), "{}{:#x}", at % kLineBytes == 0 ? "\n  .quad " : ", ",
                   quad);
  }
  text += '\n';
  return static_cast<int64_t>(at);
}

// Returns where the last one ends.
int64_t AppendConstants(const Program& program, MemorySpace space, std::string& text) {
  int64_t end = 0;
  for (size_t id = 0; id < program.buffers.size(); ++id) {
    const Buffer& buffer = program.buffers[id];
    if (buffer.space != space || buffer.contents.empty()) continue;
    if (buffer.offset > end) text += fmt::format("  .zero {}\n", buffer.offset - end);
    text += "# " + SymbolOf(id, program);
    end = buffer.offset + AppendBytes(buffer.contents, text);
  }
  return end;
}

void AppendMemory(const Program& program, MemorySpace space, std::string_view heading,
                  std::string_view heading_of_rest, std::string& text) {
  text += heading;
  const int64_t rest = BytesUsed(program, space) - AppendConstants(program, space, text);
  if (rest > 0) text += fmt::format("{}  .zero {}\n", heading_of_rest, rest);
}

}  // namespace

std::string AssemblyText(const Program& program, const Homes& homes, const ChipConfig& chip) {
  std::string text = "# Compiled by tpuvp. Every core of every chip runs it.\n\n";
  text += ManifestText(CompletedManifest(program, chip));
  AppendMemory(program, MemorySpace::kScalar, "\n  .data\n  .balign 8\nscalar_buffers:\n", "",
               text);
  text += BufferSymbols(program);
  text += CodeText(program, homes, static_cast<int>(chip.mxu.count));
  AppendMemory(program, MemorySpace::kHbm, "\n  .section .hbm\n", "  .section .hbm.bss\n", text);
  return text;
}

}  // namespace tpuvp::compiler
