#pragma once

#include <string>

#include "firmware/compiler/backend/registers.h"
#include "firmware/compiler/ir/tile/tile_ir.h"

namespace tpuvp {
struct ChipConfig;
}  // namespace tpuvp

namespace tpuvp::compiler {

struct Firmware {
  // The manifest, the buffers and the code.
  std::string assembly;
  // The bytes at the start of HBM, and the size of what the program uses after them.
  std::string constants;
  int64_t reserved_bytes = 0;

  // The whole program as a source file, for people and other tools.
  std::string AsOneText() const;
  // The bytes of its ELF. The constants reach it without becoming text. Nobody has the assembly, so
  // its lines are the model's.
  std::string Assemble(const std::string& model_file) const;
};

// The program must have been through every other pass.
Firmware WriteFirmware(const Program& program, const Homes& homes, const ChipConfig& chip);

}  // namespace tpuvp::compiler
