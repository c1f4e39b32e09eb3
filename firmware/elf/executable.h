#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "models/arch/program/program_image.h"

// The parts of an ELF that the writer takes and the disassembler shows.

namespace tpuvp {

inline constexpr uint64_t kElfPageBytes = 4096;

// RISC-V reserves symbols of the form $d.ANY for marking data. Ours go on with a descriptor's name
// or with kVectorProgramMark.
inline constexpr std::string_view kDataMarkPrefix = "$d.";
inline constexpr std::string_view kVectorProgramMark = "program";

struct ElfSection {
  std::string name;
  uint64_t address = 0;
  uint64_t size_bytes = 0;
  std::string_view contents;  // Empty if the section is only reserved.
  bool executable = false;
  bool writable = false;
};

enum class SymbolKind : uint8_t { kPlain, kFunction, kObject };

struct ElfSymbol {
  std::string_view name;
  uint64_t value = 0;
  uint64_t size_bytes = 0;
  SymbolKind kind = SymbolKind::kPlain;
  bool global = false;
  bool is_constant = false;  // Rather than an address.
};

// Whether a symbol only tells tools what kind of bytes start there.
inline bool IsMark(const ElfSymbol& symbol) {
  const std::string_view start = symbol.name.substr(0, 2);
  return start == "$d" || start == "$x";
}

struct Executable {
  uint64_t entry = 0;
  std::vector<ElfSection> sections;  // By address, each starting a page.
  std::vector<ElfSymbol> symbols;
  std::vector<std::string> files;
  std::vector<LineRow> lines;  // By address, all in the executable section.
  Manifest manifest;
};

}  // namespace tpuvp
