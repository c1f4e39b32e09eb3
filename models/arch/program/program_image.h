#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/arch/isa/queues.h"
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
  // The file that this run compiled it from, if any.
  std::string model_file;
  // Firmware that some cores run in its place. Their tensors are among this one's.
  std::vector<ProgramImage> others;
  // By mhartid: 0 for this one, or 1 plus an index of `others`. Empty if there are none.
  std::vector<uint32_t> program_of_core;

  // What a core runs.
  const ProgramImage& On(Peer core) const;
  // The first address of scalar memory.
  uint64_t ScalarBase() const;
  // "kernel.c:12", or without a line the model's file or "pc 0x10008".
  std::string SourceOf(uint64_t pc) const;
};

}  // namespace tpuvp
