#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/arch/program/program_image.h"

namespace tpuvp {

// Finds the function and the source line of an address.
class CodeMap {
 public:
  explicit CodeMap(const ProgramImage& program);

  const ProgramImage& program() const { return program_; }

  // The function around the address, or else the last label before it, or else null.
  const Symbol* FunctionAt(uint64_t pc) const;
  // As its source spells it.
  std::string FunctionNameAt(uint64_t pc) const;
  // The addresses that FunctionAt gives the same answer for.
  AddressRange FunctionRangeAt(uint64_t pc) const;
  // Null if there is none.
  const LineRow* LineAt(uint64_t pc) const;

 private:
  std::vector<const Symbol*>::const_iterator FirstFunctionAfter(uint64_t pc) const;

  const ProgramImage& program_;
  std::vector<const Symbol*> functions_;  // By address, without the labels inside others.
};

// As ProgramImage::SourceOf, without the file's folder.
std::string BriefSourceOf(const ProgramImage& program, uint64_t pc);

}  // namespace tpuvp
