#pragma once

#include <string_view>

#include "models/arch/isa/scalar_isa.h"
#include "models/arch/isa/vector_isa.h"

// How each form's operands are written, for the assembler, the C header and the manual.

namespace tpuvp {

// A letter for each operand: d, 1, 2 and 3 are the integer registers, D, A, B and C the float ones,
// i an immediate, m an offset from a register, a an address in one, t a target, c a CSR, u a 5-bit
// value, and p and s a fence's sets. A rounding mode may be left out: r is then dyn, and e is rne.
struct ScalarSyntax {
  std::string_view letters;
  std::string_view names;
};

constexpr ScalarSyntax SyntaxOf(ScalarForm form) {
  // clang-format off
  switch (form) {
    case ScalarForm::kNone: break;
    case ScalarForm::kRegister: return {"d12", "rd, rs1, rs2"};
    case ScalarForm::kImmediate:
    case ScalarForm::kShift:
    case ScalarForm::kShiftWord: return {"d1i", "rd, rs1, immediate"};
    case ScalarForm::kLoad: return {"dm", "rd, offset(rs1)"};
    case ScalarForm::kStore: return {"2m", "rs2, offset(rs1)"};
    case ScalarForm::kBranch: return {"12t", "rs1, rs2, target"};
    case ScalarForm::kJump: return {"dt", "rd, target"};
    case ScalarForm::kUpper: return {"di", "rd, immediate"};
    case ScalarForm::kCsr: return {"dc1", "rd, csr, rs1"};
    case ScalarForm::kCsrImmediate: return {"dcu", "rd, csr, immediate"};
    case ScalarForm::kFence: return {"ps", "predecessors, successors"};
    case ScalarForm::kDescriptor: return {"2", "descriptor"};
    case ScalarForm::kQueueDescriptor: return {"12", "queue, descriptor"};
    case ScalarForm::kQueueSemaphore: return {"123", "queue, semaphore, count"};
    case ScalarForm::kSemaphoreRead: return {"d2", "rd, semaphore"};
    case ScalarForm::kSemaphoreTry: return {"d23", "rd, semaphore, count"};
    case ScalarForm::kSemaphoreWatch: return {"23", "semaphore, level"};
    case ScalarForm::kLoadReserved: return {"da", "rd, (rs1)"};
    case ScalarForm::kAtomic: return {"d2a", "rd, rs2, (rs1)"};
    case ScalarForm::kFloatLoad: return {"Dm", "fd, offset(rs1)"};
    case ScalarForm::kFloatStore: return {"Bm", "fs2, offset(rs1)"};
    case ScalarForm::kFloatExact: return {"DAB", "fd, fs1, fs2"};
    case ScalarForm::kFloatCompare: return {"dAB", "rd, fs1, fs2"};
    case ScalarForm::kFloatMoveOut: return {"dA", "rd, fs1"};
    case ScalarForm::kFloatMoveIn: return {"D1", "fd, rs1"};
    case ScalarForm::kFloatFused: return {"DABCr", "fd, fs1, fs2, fs3 [, rounding]"};
    case ScalarForm::kFloatBinary: return {"DABr", "fd, fs1, fs2 [, rounding]"};
    case ScalarForm::kFloatUnary: return {"DAr", "fd, fs1 [, rounding]"};
    case ScalarForm::kFloatToInteger: return {"dAr", "rd, fs1 [, rounding]"};
    case ScalarForm::kFloatFromInteger: return {"D1r", "fd, rs1 [, rounding]"};
    case ScalarForm::kFloatWiden: return {"DAe", "fd, fs1 [, rounding]"};
    case ScalarForm::kFloatWidenInteger: return {"D1e", "fd, rs1 [, rounding]"};
  }
  // clang-format on
  return {"", ""};
}

constexpr int DefaultRounding(char letter) { return letter == 'r' ? kDynamicRounding : 0; }

// A letter for each operand: d, a, b and c as in the table, o an operand's number, n any other
// number, and x the axis of lanes or sublanes.
struct VectorSyntax {
  std::string_view letters;
  std::string_view names;
};

constexpr VectorSyntax SyntaxOf(VectorForm form) {
  // clang-format off
  switch (form) {
    case VectorForm::kNone: break;
    case VectorForm::kAxisSet: return {"", "axis, ..."};
    case VectorForm::kLoad: return {"do", "d, operand"};
    case VectorForm::kStore: return {"ao", "a, operand"};
    case VectorForm::kGather: return {"dob", "d, operand, b"};
    case VectorForm::kScatter: return {"aob", "a, operand, b"};
    case VectorForm::kNumber: return {"dn", "d, number"};
    case VectorForm::kUnary: return {"da", "d, a"};
    case VectorForm::kBinary: return {"dab", "d, a, b"};
    case VectorForm::kTernary: return {"dabc", "d, a, b, c"};
    case VectorForm::kReduce: return {"dax", "d, a, axis"};
    case VectorForm::kPermute: return {"dabx", "d, a, b, axis"};
  }
  // clang-format on
  return {"", ""};
}

// Whether the sources are f32, so that an integer written for one means that number.
constexpr bool TakesFloats(const VectorOpInfo& op) {
  constexpr uint8_t kFirst = VectorCode("v.fadd");
  constexpr uint8_t kLast = VectorCode("v.reduce.fmax");
  return op.code >= kFirst && op.code <= kLast && op.mnemonic.substr(0, 9) != "v.cvt.f32";
}

}  // namespace tpuvp
