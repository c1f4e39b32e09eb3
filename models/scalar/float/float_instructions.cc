#include "models/scalar/float/float_instructions.h"

#include "models/scalar/float/soft_float.h"

namespace tpuvp {
namespace {

constexpr uint8_t kFirstDoubleCode = ScalarCode("fmadd.d");
constexpr uint8_t kSingleToDouble = kFirstDoubleCode - ScalarCode("fmadd.s");
static_assert(ScalarCode("fmv.w.x") + kSingleToDouble == ScalarCode("fmv.d.x"));

// A single that is not properly boxed counts as a NaN.
template <typename Format>
uint64_t Unboxed(uint64_t bits) {
  if (std::is_same_v<Format, Binary64>) return bits;
  return bits >= kNanBox ? bits - kNanBox : Binary32::kNan;
}

// `code` is that of the instruction for single precision.
template <typename Format>
void ExecuteIn(uint8_t code, const Op& op, Rounding rounding, ScalarRegisters& registers) {
  constexpr bool kIsSingle = std::is_same_v<Format, Binary32>;
  using Other = std::conditional_t<kIsSingle, Binary64, Binary32>;
  constexpr uint64_t kSign = Format::kSign;
  uint8_t flags = 0;
  const SoftFloat<Format> math(rounding, flags);
  const uint64_t a = Unboxed<Format>(registers.f[op.rs1]);
  const uint64_t b = Unboxed<Format>(registers.f[op.rs2]);
  const auto c = [&] { return Unboxed<Format>(registers.f[op.rs3()]); };
  const uint64_t integer = registers.x[op.rs1];
  const auto set_integer = [&](int64_t value) { registers.x[op.rd] = value; };
  const auto set = [&](uint64_t value) {
    registers.f[op.rd] = kIsSingle ? value | kNanBox : value;
    registers.float_status = FloatStatus::kDirty;
  };
  // clang-format off
  switch (code) {
    case ScalarCode("fmadd.s"): set(math.MultiplyAdd(a, b, c())); break;
    case ScalarCode("fmsub.s"): set(math.MultiplyAdd(a, b, c() ^ kSign)); break;
    case ScalarCode("fnmsub.s"): set(math.MultiplyAdd(a ^ kSign, b, c())); break;
    case ScalarCode("fnmadd.s"): set(math.MultiplyAdd(a ^ kSign, b, c() ^ kSign)); break;
    case ScalarCode("fadd.s"): set(math.Add(a, b)); break;
    case ScalarCode("fsub.s"): set(math.Add(a, b ^ kSign)); break;
    case ScalarCode("fmul.s"): set(math.Multiply(a, b)); break;
    case ScalarCode("fdiv.s"): set(math.Divide(a, b)); break;
    case ScalarCode("fsqrt.s"): set(math.SquareRoot(a)); break;
    case ScalarCode("fsgnj.s"): set(Format::Magnitude(a) | (b & kSign)); break;
    case ScalarCode("fsgnjn.s"): set(Format::Magnitude(a) | (~b & kSign)); break;
    case ScalarCode("fsgnjx.s"): set(a ^ (b & kSign)); break;
    case ScalarCode("fmin.s"): set(math.Minimum(a, b)); break;
    case ScalarCode("fmax.s"): set(math.Maximum(a, b)); break;
    case ScalarCode("feq.s"): set_integer(math.Equal(a, b)); break;
    case ScalarCode("flt.s"): set_integer(math.Less(a, b)); break;
    case ScalarCode("fle.s"): set_integer(math.LessOrEqual(a, b)); break;
    case ScalarCode("fclass.s"): set_integer(math.Classify(a)); break;
    case ScalarCode("fcvt.w.s"): set_integer(math.template ToInteger<int32_t>(a)); break;
    case ScalarCode("fcvt.wu.s"): set_integer(static_cast<int32_t>(math.template ToInteger<uint32_t>(a))); break;
    case ScalarCode("fcvt.l.s"): set_integer(math.template ToInteger<int64_t>(a)); break;
    case ScalarCode("fcvt.lu.s"): set_integer(math.template ToInteger<uint64_t>(a)); break;
    case ScalarCode("fcvt.s.w"): set(math.FromInteger(static_cast<int32_t>(integer))); break;
    case ScalarCode("fcvt.s.wu"): set(math.FromInteger(static_cast<uint32_t>(integer))); break;
    case ScalarCode("fcvt.s.l"): set(math.FromInteger(static_cast<int64_t>(integer))); break;
    case ScalarCode("fcvt.s.lu"): set(math.FromInteger(integer)); break;
    case ScalarCode("fcvt.s.d"): set(math.template Convert<Other>(Unboxed<Other>(registers.f[op.rs1]))); break;
    case ScalarCode("fmv.x.w"): set_integer(static_cast<std::conditional_t<kIsSingle, int32_t, int64_t>>(registers.f[op.rs1])); break;
    case ScalarCode("fmv.w.x"): set(integer); break;
  }
  // clang-format on
  if (flags == 0) return;
  registers.fflags |= flags;
  registers.float_status = FloatStatus::kDirty;
}

}  // namespace

bool ExecuteFloat(const Op& op, ScalarRegisters& registers) {
  const int mode = op.rounding() == kDynamicRounding ? registers.frm : op.rounding();
  const auto rounding = static_cast<Rounding>(mode);
  if (registers.float_status == FloatStatus::kOff || rounding > Rounding::kNearestAway)
    return false;
  if (op.code < kFirstDoubleCode) {
    ExecuteIn<Binary32>(op.code, op, rounding, registers);
  } else {
    ExecuteIn<Binary64>(op.code - kSingleToDouble, op, rounding, registers);
  }
  return true;
}

}  // namespace tpuvp
