#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "models/arch/program/defines.h"

namespace tpuvp {

inline constexpr uint64_t kMaxAssemblyBytes = uint64_t{1} << 30;

// What a source may ask for. Callers tighten these for text that they do not trust.
struct AssemblyLimits {
  // Of macros, repeats and includes.
  uint64_t expanded_bytes = 256 << 20;
  // Of all sections with contents. Reserved memory is limited only by its window.
  uint64_t content_bytes = uint64_t{2} << 30;
  // If set, .include and .incbin read only the paths that it accepts.
  std::function<bool(const std::string& path)> may_read;
};

// Bytes that .incbin finds by name, before it looks for a file.
using AttachedFiles = std::map<std::string, std::string_view>;

// Assembles and links GNU-syntax source (docs/reference/assembly.md), and gives the bytes of an
// ELF. `file_name` is what errors and the line table call it; .include and .incbin look beside it.
// Throws InputError.
std::string Assemble(std::string_view source, const std::string& file_name,
                     const Defines& defines = {}, const AssemblyLimits& limits = {},
                     const AttachedFiles& attached = {});

}  // namespace tpuvp
