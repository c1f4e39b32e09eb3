#pragma once

#include <cstdint>
#include <string>

#include "firmware/assembler/section.h"

// Values into bytes, once they are known. Each function throws SourceError if one does not fit.

namespace tpuvp::assembler {

// Takes both the signed and the unsigned range.
void CheckFits(int64_t value, int bytes);

// The bits of an instruction word that hold the immediate, as assembly writes it.
uint32_t ImmediateBits(ScalarForm form, int64_t value);

uint16_t CompressedBits(const Compressed& instruction, int64_t immediate);

// What `li` stands for, in at most kMaxLoadBytes.
void AppendLoadImmediate(std::string& code, uint8_t rd, int64_t value);
inline constexpr uint64_t kMaxLoadBytes = 32;

// The shortest code for a branch or a load at `pc`.
void AppendRelaxed(std::string& code, const Gap& gap, int64_t value, uint64_t pc);

// The bytes of an alignment at `pc`.
uint64_t PaddingOf(const Gap& gap, uint64_t pc);

// Nops, after the zeros that bring them onto an even address.
void AppendNops(std::string& code, uint64_t bytes);

}  // namespace tpuvp::assembler
