#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/arch/program/manifest.h"

namespace tpuvp {

// Bytes to load into scalar memory or HBM. Memory from the end of `bytes` to `size_bytes` is only
// reserved.
struct Segment {
  uint64_t address = 0;
  uint64_t size_bytes = 0;
  std::vector<uint8_t> bytes;
  bool executable = false;
};

struct Symbol {
  std::string name;
  uint64_t address = 0;
  uint64_t size_bytes = 0;  // 0 for a plain label.
};

// Code from this address up to the next row's came from this line. Line 0 is no line.
struct LineRow {
  uint64_t address = 0;
  uint32_t file = 0;
  uint32_t line = 0;
};

// An ELF as the platform needs it.
struct ProgramImage {
  uint64_t entry = 0;
  std::vector<Segment> segments;
  std::vector<Symbol> symbols;          // By address.
  std::vector<std::string> files;       // As they were typed.
  std::vector<std::string> file_paths;  // The same, with the folder of the build.
  std::vector<LineRow> lines;           // By address.
  Manifest manifest;

  // "kernel.c:12", or "pc 0x10008" without a line.
  std::string SourceOf(uint64_t pc) const;
};

}  // namespace tpuvp
