#pragma once

#include <cstdint>
#include <string>

// One instruction as the assembler would take it. A word that is no instruction comes out as data.

namespace tpuvp {

// "addi a0, a0, -1". The targets of branches and jumps are absolute. A compressed instruction
// is the low half of the word.
std::string ScalarInstructionText(uint32_t word, uint64_t pc);

// "v.fmul v2, v1, 0.5"
std::string VectorInstructionText(uint64_t word);

}  // namespace tpuvp
