#pragma once

#include <cstdint>
#include <stdexcept>
#include <string_view>

// The vector unit's programs.
//
// A program runs once for every vector of its tile, axis 0 fastest. `v.sweep AXES` ... `v.next`
// repeats the instructions between them for every vector along those axes instead. Sweeps do not
// nest, and all sweeps of a program name the same axes; outside them, those axes stand at their
// first vector. So a reduction is a start value, a sweep, and a store.
//
// Lanes past the tile's edge are inactive: they touch no memory and keep their register values.
// Registers are zero when a command starts and carry over from vector to vector. Instructions take
// effect in order, and where lanes store to one address the last of them wins.

namespace tpuvp {

inline constexpr int kVectorRegisters = 32;

// The resource that an instruction occupies.
enum class VectorSlot : uint8_t { kNone, kLoad, kStore, kAlu, kTranscendental, kCrossLane };

// An instruction's operands in assembly order. d is written; a, b and c are read. Where the form
// does not use `immediate` itself, one of a, b and c may be a constant instead of a register.
enum class VectorForm : uint8_t {
  kNone,     //
  kAxisSet,  // axis, axis, ...  immediate has a bit for each
  kLoad,     // d, operand       immediate is the operand's number
  kStore,    // a, operand
  kGather,   // d, operand, b
  kScatter,  // a, operand, b
  kNumber,   // d, number        immediate is an axis or a parameter's number
  kUnary,    // d, a
  kBinary,   // d, a, b
  kTernary,  // d, a, b, c
  kReduce,   // d, a, axis       immediate is 0 for lanes or 1 for sublanes
  kPermute,  // d, a, b, axis
};

struct VectorOpInfo {
  uint8_t code;
  std::string_view mnemonic;
  VectorForm form;
  VectorSlot slot;
  // Uses of the slot: more than 1 for what silicon does as a short sequence.
  uint8_t slot_uses;
  std::string_view summary;
};

namespace vector_table {

using F = VectorForm;
using S = VectorSlot;

// clang-format off
inline constexpr VectorOpInfo kRows[] = {
    {0x01, "v.halt", F::kNone, S::kNone, 0, "End the program"},
    {0x02, "v.sweep", F::kAxisSet, S::kNone, 0, "Repeat up to v.next for every vector along these axes"},
    {0x03, "v.next", F::kNone, S::kNone, 0, "End a sweep"},

    {0x08, "v.load", F::kLoad, S::kLoad, 1, "Load, widening to f32 or to a 32-bit integer"},
    {0x09, "v.store", F::kStore, S::kStore, 1, "Store, rounding a float or keeping an integer's low bits"},
    {0x0a, "v.gather", F::kGather, S::kLoad, 1, "Load at index b; 0 if it is out of range"},
    {0x0b, "v.scatter", F::kScatter, S::kStore, 1, "Store at index b, unless it is out of range"},

    {0x10, "v.move", F::kUnary, S::kAlu, 1, "a"},
    {0x11, "v.param", F::kNumber, S::kAlu, 1, "A parameter of the command, in every lane"},
    {0x12, "v.iota", F::kNumber, S::kAlu, 1, "Each lane's position along an axis of the tile"},
    {0x13, "v.select", F::kTernary, S::kAlu, 1, "b where a is not 0, else c"},

    {0x20, "v.add", F::kBinary, S::kAlu, 1, "a + b, wrapping"},
    {0x21, "v.sub", F::kBinary, S::kAlu, 1, "a - b, wrapping"},
    {0x22, "v.mul", F::kBinary, S::kAlu, 2, "Low half of a * b"},
    {0x23, "v.mulh", F::kBinary, S::kAlu, 4, "High half of a * b, signed"},
    {0x24, "v.mulhu", F::kBinary, S::kAlu, 4, "High half of a * b, unsigned"},
    {0x25, "v.div", F::kBinary, S::kAlu, 24, "a / b, signed; by zero and on overflow as RISC-V's div"},
    {0x26, "v.divu", F::kBinary, S::kAlu, 24, "a / b, unsigned, as RISC-V's divu"},
    {0x27, "v.rem", F::kBinary, S::kAlu, 24, "Remainder, signed, as RISC-V's rem"},
    {0x28, "v.remu", F::kBinary, S::kAlu, 24, "Remainder, unsigned, as RISC-V's remu"},
    {0x29, "v.min", F::kBinary, S::kAlu, 1, "Minimum, signed"},
    {0x2a, "v.max", F::kBinary, S::kAlu, 1, "Maximum, signed"},
    {0x2b, "v.minu", F::kBinary, S::kAlu, 1, "Minimum, unsigned"},
    {0x2c, "v.maxu", F::kBinary, S::kAlu, 1, "Maximum, unsigned"},
    {0x2d, "v.mul.mac", F::kBinary, S::kAlu, 2, "As v.mul, and each active lane counts in the report's macs"},
    {0x30, "v.and", F::kBinary, S::kAlu, 1, "Bitwise and"},
    {0x31, "v.or", F::kBinary, S::kAlu, 1, "Bitwise or"},
    {0x32, "v.xor", F::kBinary, S::kAlu, 1, "Bitwise exclusive or"},
    {0x33, "v.sll", F::kBinary, S::kAlu, 1, "Shift left; 0 if unsigned b is over 31"},
    {0x34, "v.srl", F::kBinary, S::kAlu, 1, "Shift right; 0 if unsigned b is over 31"},
    {0x35, "v.sra", F::kBinary, S::kAlu, 1, "Shift right with sign; by 31 if unsigned b is more"},
    {0x36, "v.popcnt", F::kUnary, S::kAlu, 1, "Number of set bits"},
    {0x37, "v.clz", F::kUnary, S::kAlu, 1, "Number of leading zeros"},
    {0x38, "v.eq", F::kBinary, S::kAlu, 1, "1 if a == b, else 0"},
    {0x39, "v.ne", F::kBinary, S::kAlu, 1, "1 if a != b"},
    {0x3a, "v.lt", F::kBinary, S::kAlu, 1, "1 if a < b, signed"},
    {0x3b, "v.le", F::kBinary, S::kAlu, 1, "1 if a <= b, signed"},
    {0x3c, "v.ltu", F::kBinary, S::kAlu, 1, "1 if a < b, unsigned"},
    {0x3d, "v.leu", F::kBinary, S::kAlu, 1, "1 if a <= b, unsigned"},

    {0x40, "v.fadd", F::kBinary, S::kAlu, 1, "a + b"},
    {0x41, "v.fsub", F::kBinary, S::kAlu, 1, "a - b"},
    {0x42, "v.fmul", F::kBinary, S::kAlu, 1, "a * b"},
    {0x43, "v.fdiv", F::kBinary, S::kTranscendental, 1, "a / b, correctly rounded"},
    {0x44, "v.frem", F::kBinary, S::kAlu, 24, "Exact remainder with the sign of a, as C's fmod"},
    {0x45, "v.fmin", F::kBinary, S::kAlu, 1, "Minimum; NaN if either is; -0 is below +0"},
    {0x46, "v.fmax", F::kBinary, S::kAlu, 1, "Maximum; NaN if either is; +0 is above -0"},
    {0x47, "v.fmul.mac", F::kBinary, S::kAlu, 1, "As v.fmul, and each active lane counts in the report's macs"},
    {0x48, "v.feq", F::kBinary, S::kAlu, 1, "1 if a == b"},
    {0x49, "v.fne", F::kBinary, S::kAlu, 1, "1 unless a == b"},
    {0x4a, "v.flt", F::kBinary, S::kAlu, 1, "1 if a < b"},
    {0x4b, "v.fle", F::kBinary, S::kAlu, 1, "1 if a <= b"},
    {0x50, "v.floor", F::kUnary, S::kAlu, 1, "Round down to a whole number"},
    {0x51, "v.ceil", F::kUnary, S::kAlu, 1, "Round up to a whole number"},
    {0x52, "v.round", F::kUnary, S::kAlu, 1, "Round to the nearest whole number, ties to even"},
    {0x53, "v.round.bf16", F::kUnary, S::kAlu, 1, "Round to the nearest bf16, as a store would"},
    {0x54, "v.round.f16", F::kUnary, S::kAlu, 1, "Round to the nearest f16, as a store would"},
    {0x55, "v.cvt.f32.i32", F::kUnary, S::kAlu, 1, "Signed integer to float"},
    {0x56, "v.cvt.f32.u32", F::kUnary, S::kAlu, 1, "Unsigned integer to float"},
    {0x57, "v.cvt.i32.f32", F::kUnary, S::kAlu, 1, "Float to signed, toward zero, saturating; NaN gives 0"},
    {0x58, "v.cvt.u32.f32", F::kUnary, S::kAlu, 1, "Float to unsigned, toward zero, saturating; NaN gives 0"},
    {0x59, "v.round.f8e4m3fn", F::kUnary, S::kAlu, 1, "Round to the nearest f8e4m3fn, as a store would"},
    {0x5a, "v.round.f8e5m2", F::kUnary, S::kAlu, 1, "Round to the nearest f8e5m2, as a store would"},
    {0x5b, "v.round.f4e2m1fn", F::kUnary, S::kAlu, 1, "Round to the nearest f4e2m1fn, as a store would"},
    {0x5c, "v.round.f8e8m0fnu", F::kUnary, S::kAlu, 1, "Round to the nearest f8e8m0fnu, as a store would"},

    {0x60, "v.sqrt", F::kUnary, S::kTranscendental, 1, "Square root, correctly rounded"},
    {0x61, "v.rsqrt", F::kUnary, S::kTranscendental, 1, "1 / sqrt(a)"},
    {0x62, "v.exp", F::kUnary, S::kTranscendental, 1, "e to the power a"},
    {0x63, "v.expm1", F::kUnary, S::kTranscendental, 2, "exp(a) - 1, accurate near 0"},
    {0x64, "v.log", F::kUnary, S::kTranscendental, 1, "Natural logarithm"},
    {0x65, "v.log1p", F::kUnary, S::kTranscendental, 2, "log(1 + a), accurate near 0"},
    {0x66, "v.tanh", F::kUnary, S::kTranscendental, 1, "Hyperbolic tangent"},
    {0x67, "v.erf", F::kUnary, S::kTranscendental, 2, "Error function"},
    {0x68, "v.erfc", F::kUnary, S::kTranscendental, 2, "1 - erf(a), accurate for large a"},
    {0x69, "v.sin", F::kUnary, S::kAlu, 24, "Sine, of any finite a"},
    {0x6a, "v.cos", F::kUnary, S::kAlu, 24, "Cosine, of any finite a"},
    {0x6b, "v.atan", F::kUnary, S::kAlu, 16, "Arc tangent"},
    {0x6c, "v.pow", F::kBinary, S::kTranscendental, 3, "a to the power b, as C's pow; exact if an f32 holds the result"},

    {0x70, "v.reduce.fadd", F::kReduce, S::kCrossLane, 1, "Sum of the active lanes along an axis, in each of them"},
    {0x71, "v.reduce.fmin", F::kReduce, S::kCrossLane, 1, "The same with v.fmin"},
    {0x72, "v.reduce.fmax", F::kReduce, S::kCrossLane, 1, "The same with v.fmax"},
    {0x73, "v.reduce.add", F::kReduce, S::kCrossLane, 1, "The same with v.add"},
    {0x74, "v.reduce.min", F::kReduce, S::kCrossLane, 1, "The same with v.min"},
    {0x75, "v.reduce.max", F::kReduce, S::kCrossLane, 1, "The same with v.max"},
    {0x76, "v.reduce.minu", F::kReduce, S::kCrossLane, 1, "The same with v.minu"},
    {0x77, "v.reduce.maxu", F::kReduce, S::kCrossLane, 1, "The same with v.maxu"},
    {0x78, "v.permute", F::kPermute, S::kCrossLane, 1, "a of lane b along an axis, modulo the vector's size, active or not"},
};
// clang-format on

}  // namespace vector_table

inline constexpr const auto& kVectorOps = vector_table::kRows;

constexpr const VectorOpInfo* FindVectorOp(std::string_view mnemonic) {
  for (const VectorOpInfo& op : kVectorOps) {
    if (op.mnemonic == mnemonic) return &op;
  }
  return nullptr;
}

// For `case VectorCode("v.fadd"):`, where a misspelling does not compile.
constexpr uint8_t VectorCode(std::string_view mnemonic) {
  for (const VectorOpInfo& op : kVectorOps) {
    if (op.mnemonic == mnemonic) return op.code;
  }
  throw std::logic_error("no such vector instruction");
}

// Whether an instruction is the multiplication of a matmul or a convolution.
constexpr bool CountsMacs(uint8_t code) {
  constexpr uint8_t kIntegers = VectorCode("v.mul.mac");
  constexpr uint8_t kFloats = VectorCode("v.fmul.mac");
  return code == kIntegers || code == kFloats;
}

// Which source, if any, is the immediate instead of a register.
enum class ConstantSource : uint8_t { kNone, kA, kB, kC };

// One 64-bit word: code in bits 0-7, then d, a, b and c in five bits each, the constant source in
// bits 28-29, two zero bits, and the immediate in bits 32-63.
struct VectorInstruction {
  uint8_t code = 0;
  uint8_t d = 0;
  uint8_t a = 0;
  uint8_t b = 0;
  uint8_t c = 0;
  ConstantSource constant = ConstantSource::kNone;
  uint32_t immediate = 0;
};

constexpr uint64_t Encode(const VectorInstruction& in) {
  return uint64_t{in.code} | uint64_t{in.d} << 8 | uint64_t{in.a} << 13 | uint64_t{in.b} << 18 |
         uint64_t{in.c} << 23 | static_cast<uint64_t>(in.constant) << 28 |
         uint64_t{in.immediate} << 32;
}

constexpr VectorInstruction DecodeVectorInstruction(uint64_t word) {
  const auto field = [word](int shift, int bits) {
    return static_cast<uint8_t>((word >> shift) & ((1U << bits) - 1));
  };
  return {field(0, 8),
          field(8, 5),
          field(13, 5),
          field(18, 5),
          field(23, 5),
          static_cast<ConstantSource>(field(28, 2)),
          static_cast<uint32_t>(word >> 32)};
}

}  // namespace tpuvp
