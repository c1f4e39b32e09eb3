#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "models/arch/isa/commands/vector.h"
#include "models/arch/isa/memory_map.h"
#include "models/arch/isa/vector_isa.h"

// Short ways to write vector commands in tests and benchmarks.

namespace tpuvp::programs {

constexpr VectorInstruction Op(std::string_view mnemonic, uint8_t d = 0, uint8_t a = 0,
                               uint8_t b = 0, uint8_t c = 0) {
  return {VectorCode(mnemonic), d, a, b, c};
}

constexpr VectorInstruction With(uint32_t immediate, VectorInstruction in,
                                 ConstantSource constant = ConstantSource::kNone) {
  in.immediate = immediate;
  in.constant = constant;
  return in;
}

constexpr VectorInstruction Load(uint8_t d, uint32_t operand) {
  return With(operand, Op("v.load", d));
}
constexpr VectorInstruction Store(uint8_t a, uint32_t operand) {
  return With(operand, Op("v.store", 0, a));
}
constexpr VectorInstruction Sweep(uint32_t axes) { return With(axes, Op("v.sweep")); }

inline std::vector<uint64_t> Words(const std::vector<VectorInstruction>& program) {
  std::vector<uint64_t> words;
  for (const VectorInstruction& in : program) words.push_back(Encode(in));
  words.push_back(Encode(Op("v.halt")));
  return words;
}

constexpr VectorDescriptor Tile(uint32_t cols, uint32_t rows = 1, uint32_t planes = 1) {
  return {0, 3, 0, 0, 0, {cols, rows, planes}};
}

constexpr VectorOperand View(uint32_t offset, ElementType type, int32_t lane_stride,
                             int32_t sublane_stride = 0, int32_t plane_stride = 0) {
  return {static_cast<uint32_t>(kVmemBase + offset),
          type,
          {},
          {lane_stride, sublane_stride, plane_stride}};
}

}  // namespace tpuvp::programs
