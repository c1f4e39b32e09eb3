#include "models/vector/kernels.h"

#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <random>
#include <set>
#include <vector>

#include "models/arch/isa/vector_isa.h"
#include "models/arch/numerics/bits.h"
#include "tests/models/kernel/compute_bench/compute_bench.h"

namespace tpuvp {
namespace {

using Lanes = std::vector<uint32_t>;

constexpr float kInf = std::numeric_limits<float>::infinity();
constexpr uint32_t kNan = 0x7fc00000;
constexpr uint32_t kOtherNan = 0xffc12345;
constexpr uint32_t kMin = 0x80000000;

uint32_t F(float value) { return BitCast<uint32_t>(value); }
uint32_t I(int32_t value) { return static_cast<uint32_t>(value); }

Lanes Apply(uint8_t code, const Lanes& a, const Lanes& b, const Lanes& c) {
  Lanes d(a.size());
  HostVectorKernels().arithmetic[code](d.data(), a.data(), b.data(), c.data(),
                                       static_cast<int64_t>(a.size()));
  return d;
}

struct Example {
  std::string_view mnemonic;
  uint32_t d, a, b, c;
};

std::vector<Example> Examples() {
  // clang-format off
  return {
      {"v.move", kOtherNan, kOtherNan}, {"v.select", kOtherNan, kMin, kOtherNan, 7}, {"v.select", 7, 0, 5, 7},
      {"v.add", kMin, 0x7fffffff, 1}, {"v.sub", I(-2), 3, 5}, {"v.mul", 0x10000, 0x10001, 0x10000},
      {"v.mul.mac", I(-6), 2, I(-3)}, {"v.fmul.mac", F(-6), F(2), F(-3)},
      {"v.mulh", I(-1), I(-2), 3}, {"v.mulh", 0x40000000, kMin, kMin}, {"v.mulhu", 2, I(-2), 3},
      {"v.div", I(-2), I(-7), 3}, {"v.div", I(-1), 5, 0}, {"v.div", kMin, kMin, I(-1)},
      {"v.divu", 0x7fffffff, I(-1), 2}, {"v.divu", I(-1), 5, 0},
      {"v.rem", I(-1), I(-7), 3}, {"v.rem", I(-5), I(-5), 0}, {"v.rem", 0, kMin, I(-1)},
      {"v.remu", 5, I(-1), 10}, {"v.remu", 5, 5, 0},
      {"v.min", I(-1), I(-1), 1}, {"v.max", 1, I(-1), 1}, {"v.minu", 1, I(-1), 1}, {"v.maxu", I(-1), I(-1), 1},
      {"v.and", 8, 12, 10}, {"v.or", 14, 12, 10}, {"v.xor", 6, 12, 10},
      {"v.sll", kMin, 3, 31}, {"v.sll", 0, 3, 32}, {"v.srl", 1, kMin, 31}, {"v.srl", 0, kMin, I(-1)},
      {"v.sra", I(-2), kMin, 30}, {"v.sra", I(-1), kMin, 64},
      {"v.popcnt", 9, 0x800000ff}, {"v.clz", 32, 0}, {"v.clz", 29, 5},
      {"v.eq", 1, 4, 4}, {"v.eq", 0, 4, 5}, {"v.ne", 0, 4, 4}, {"v.ne", 1, 4, 5},
      {"v.lt", 1, I(-1), 0}, {"v.lt", 0, 4, 4}, {"v.le", 1, 4, 4}, {"v.le", 0, 0, I(-1)},
      {"v.ltu", 1, 0, I(-1)}, {"v.ltu", 0, 4, 4}, {"v.leu", 1, 4, 4}, {"v.leu", 0, I(-1), 0},
      {"v.fadd", 2, 1, 1}, {"v.fadd", kNan, kOtherNan, F(1)}, {"v.fsub", kNan, F(kInf), F(kInf)},
      {"v.fsub", F(-1), F(2), F(3)}, {"v.fmul", F(-6), F(2), F(-3)}, {"v.fmul", kNan, 0, F(kInf)},
      {"v.fdiv", 0x3eaaaaab, F(1), F(3)}, {"v.fdiv", F(-kInf), F(1), kMin},
      {"v.frem", F(-1.5), F(-7.5), F(2)}, {"v.frem", F(1), F(0x1p100), F(3)}, {"v.frem", kNan, F(1), 0},
      {"v.fmin", kMin, 0, kMin}, {"v.fmin", F(-2), F(1), F(-2)}, {"v.fmin", kNan, F(1), kOtherNan},
      {"v.fmax", 0, kMin, 0}, {"v.fmax", F(1), F(1), F(-2)}, {"v.fmax", kNan, kOtherNan, F(1)},
      {"v.feq", 1, 0, kMin}, {"v.feq", 0, kNan, kNan}, {"v.fne", 1, kNan, kNan}, {"v.fne", 0, 0, kMin},
      {"v.flt", 1, F(-2), F(-1)}, {"v.flt", 0, kMin, 0}, {"v.fle", 1, 0, kMin}, {"v.fle", 0, kNan, 0},
      {"v.floor", F(-2), F(-1.5)}, {"v.floor", kMin, kMin}, {"v.ceil", kMin, F(-0.5)}, {"v.ceil", F(2), F(1.25)},
      {"v.round", F(2), F(2.5)}, {"v.round", F(-4), F(-3.5)}, {"v.round", kNan, kOtherNan},
      {"v.round.bf16", 0x3f820000, 0x3f818000}, {"v.round.bf16", kMin, 0x80400000},
      {"v.round.f8e4m3fn", F(20), F(19)}, {"v.round.f8e5m2", F(kInf), F(61440)},
      {"v.round.f4e2m1fn", F(-4), F(-5)}, {"v.round.f8e8m0fnu", F(4), F(3)},
      {"v.round.f16", F(2048), F(2049)}, {"v.round.f16", F(kInf), F(65520)},
      {"v.cvt.f32.i32", F(-0x1p24), I(-0x1000001)}, {"v.cvt.f32.u32", F(0x1p32), I(-1)},
      {"v.cvt.f32.u32", F(0x1.000002p31), 0x80000081},
      {"v.cvt.i32.f32", I(-1), F(-1.9)}, {"v.cvt.i32.f32", 0x7fffffff, F(0x1p31)},
      {"v.cvt.i32.f32", kMin, F(-kInf)}, {"v.cvt.i32.f32", 0, kNan},
      {"v.cvt.u32.f32", 0xc0000000, F(0x3p30)}, {"v.cvt.u32.f32", I(-1), F(0x1p32)},
      {"v.cvt.u32.f32", 0, F(-3)}, {"v.cvt.u32.f32", 0, kNan},
      {"v.pow", F(1e10), F(10), F(10)}, {"v.pow", F(-kInf), kMin, F(-3)}, {"v.pow", kNan, F(-8), F(0.5)},
      {"v.exp", F(1), 0}, {"v.log", 0, F(1)}, {"v.tanh", F(-1), F(-20)}, {"v.erf", F(1), F(kInf)},
      {"v.erfc", F(1), 0}, {"v.erfc", F(2), F(-kInf)}, {"v.cos", F(1), 0}, {"v.rsqrt", F(0.5), F(4)},
  };
  // clang-format on
}

struct Function {
  std::string_view mnemonic;
  double (*exact)(double);
  double max_ulp;
};

// The bounds are those of docs/reference/numerics.md.
constexpr Function kFunctions[] = {
    {"v.sqrt", std::sqrt, 0.5}, {"v.rsqrt", [](double x) { return 1 / std::sqrt(x); }, 1.5},
    {"v.exp", std::exp, 1.5},   {"v.expm1", std::expm1, 2},
    {"v.log", std::log, 1.5},   {"v.log1p", std::log1p, 2},
    {"v.tanh", std::tanh, 3},   {"v.erf", std::erf, 2},
    {"v.erfc", std::erfc, 2},   {"v.sin", std::sin, 0.6},
    {"v.cos", std::cos, 0.6},   {"v.atan", std::atan, 0.6},
};

// Special values, then any bits at all, then the range where the functions bend.
Lanes Samples(uint32_t seed) {
  Lanes samples = {0,     kMin, F(1),       F(-1),      F(kInf),     F(-kInf),    kOtherNan,
                   1,     ~1U,  0x7f7fffff, 0xff7fffff, F(88.72283), F(88.72284), F(-103.9),
                   0x6f79be45 /* The f32 closest to a multiple of pi / 2. */};
  std::mt19937 random(seed);
  for (int i = 0; i < 20000; ++i) {
    samples.push_back(random());
    samples.push_back((random() & 0x807fffff) | (120 + random() % 14) << 23);
  }
  return samples;
}

double ErrorInUlp(uint32_t bits, double exact) {
  const auto rounded = static_cast<float>(exact);
  if (std::isnan(exact)) return bits == kNan ? 0 : kInf;
  if (std::isinf(rounded) || exact == 0) return bits == F(rounded) ? 0 : kInf;
  const double ulp = std::ldexp(1.0, std::max(std::ilogb(exact), -126) - 23);
  return std::isnan(BitCast<float>(bits)) ? kInf : std::fabs(BitCast<float>(bits) - exact) / ulp;
}

TEST(VectorKernels, GiveTheWorkedExamples) {
  OnEverySimdTarget([](const char* target) {
    for (const Example& e : Examples()) {
      const size_t n = 67;  // Whole host vectors and a tail.
      EXPECT_EQ(Apply(VectorCode(e.mnemonic), Lanes(n, e.a), Lanes(n, e.b), Lanes(n, e.c)),
                Lanes(n, e.d))
          << e.mnemonic << std::hex << " " << e.a << " " << e.b << " on " << target;
    }
  });
}

TEST(VectorKernels, TranscendentalsAreWithinTheirBounds) {
  const Lanes x = Samples(1);
  for (const Function& function : kFunctions) {
    const Lanes y = Apply(VectorCode(function.mnemonic), x, x, x);
    std::pair<double, float> worst;
    for (size_t i = 0; i < x.size(); ++i) {
      const auto at = BitCast<float>(x[i]);
      worst = std::max(worst, {ErrorInUlp(y[i], function.exact(at)), at});
    }
    EXPECT_LE(worst.first, function.max_ulp) << function.mnemonic << " of " << worst.second;
  }
}

TEST(VectorKernels, PowersAreWithinTheirBoundAndWholeOnesRoundCorrectly) {
  const Lanes special = {0,      kMin,    F(1),    F(-1),    F(2), F(-3),
                         F(0.5), F(-0.5), F(kInf), F(-kInf), kNan};
  Lanes x = Samples(4);
  Lanes y = Samples(5);
  for (const uint32_t base : special) {
    x.insert(x.end(), special.size(), base);
    y.insert(y.end(), special.begin(), special.end());
  }
  const Lanes powers = Apply(VectorCode("v.pow"), x, y, y);
  for (size_t i = 0; i < x.size(); ++i) {
    const double exact = std::pow(double{BitCast<float>(x[i])}, double{BitCast<float>(y[i])});
    const bool is_one = x[i] == F(1) || BitCast<float>(y[i]) == 0;  // Even of a signalling NaN.
    ASSERT_LE(ErrorInUlp(powers[i], is_one ? 1 : exact), 0.501) << std::hex << x[i] << " " << y[i];
  }
  for (int64_t base = 2; base < 6000; ++base) {
    for (int64_t n = 1, power = base; power < 1 << 28; ++n, power *= base) {
      ASSERT_EQ(Apply(VectorCode("v.pow"), {F(base)}, {F(n)}, {0})[0], F(power))
          << base << " " << n;
    }
  }
}

TEST(VectorKernels, EveryInstructionIsCheckedAndHasTheSameBitsOnEveryTarget) {
  std::set<std::string_view> checked;
  for (const Example& example : Examples()) checked.insert(example.mnemonic);
  for (const Function& function : kFunctions) checked.insert(function.mnemonic);
  const Lanes a = Samples(2);
  const Lanes b(a.rbegin(), a.rend());
  const Lanes c = Samples(3);
  for (const VectorOpInfo& op : kVectorOps) {
    if (op.form < VectorForm::kUnary || op.form > VectorForm::kTernary) continue;
    EXPECT_EQ(checked.count(op.mnemonic), 1) << op.mnemonic;
    const Lanes best = Apply(op.code, a, b, c);
    OnEverySimdTarget([&](const char* target) {
      EXPECT_TRUE(Apply(op.code, a, b, c) == best) << op.mnemonic << " on " << target;
    });
  }
}

TEST(VectorKernels, LoadsWidenAndStoresNarrow) {
  struct Conversion {
    ElementType type;
    uint32_t lane, stored, loaded_back;
  };
  using T = ElementType;
  const Conversion conversions[] = {{T::kF32, kOtherNan, kOtherNan, kOtherNan},
                                    {T::kBf16, 0x3f80c000, 0x3f81, 0x3f810000},
                                    {T::kBf16, kOtherNan, 0x7fc0, kNan},
                                    {T::kF16, F(-1.5), 0xbe00, F(-1.5)},
                                    {T::kI1, 3, 1, 1},
                                    {T::kI8, 0x1f0, 0xf0, I(-16)},
                                    {T::kU8, 0x1f0, 0xf0, 0xf0},
                                    {T::kI16, 0x18000, 0x8000, I(-0x8000)},
                                    {T::kU16, 0x18000, 0x8000, 0x8000},
                                    {T::kF8E4M3, F(-19), 0xda, F(-20)},
                                    {T::kF8E5M2, F(1.3F), 0x3d, F(1.25F)},
                                    {T::kI4, 0x1d, 0xfd, 0xfffffffd},
                                    {T::kU4, 0x1d, 0x0d, 0x0d},
                                    {T::kI32, kMin, kMin, kMin}};
  OnEverySimdTarget([&](const char* target) {
    for (const Conversion& conversion : conversions) {
      const int64_t n = 67;
      const int bytes = BytesOf(conversion.type);
      const auto type = static_cast<size_t>(conversion.type);
      std::vector<uint8_t> memory(n * bytes + 4);
      Lanes lanes(n, conversion.lane);
      HostVectorKernels().store[type](lanes.data(), memory.data(), bytes, n);
      EXPECT_EQ(ReadAs<uint32_t>(&memory[(n - 1) * bytes]), conversion.stored) << target;
      HostVectorKernels().load[type](lanes.data(), memory.data(), bytes, n);
      EXPECT_EQ(lanes, Lanes(n, conversion.loaded_back)) << NameOf(conversion.type) << target;
    }
  });
}

}  // namespace
}  // namespace tpuvp
