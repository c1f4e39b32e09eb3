// Plain loops over the scalar definitions, which the compiler vectorises for each of Highway's
// targets. So every target gives the same bits by construction.

#include "models/vector/kernels.h"

#include <cstring>
#include <string_view>
#include <utility>

#include "models/vector/lane_ops.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/vector/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace tpuvp::HWY_NAMESPACE {
namespace {

template <uint8_t kCode>
void Arithmetic(uint32_t* d, const uint32_t* a, const uint32_t* b, const uint32_t* c,
                int64_t count) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) d[i] = lane::Apply<kCode>(a[i], b[i], c[i]);
}

// Folds the upper half of the rows onto the lower until one is left.
template <uint8_t kCode>
void Reduce(uint32_t* lanes, int64_t count, int64_t width) {
  while (count > 1) {
    const int64_t kept = (count + 1) / 2;
    Arithmetic<kCode>(lanes, lanes, lanes + kept * width, lanes, (count - kept) * width);
    count = kept;
  }
}

// "v.reduce.fadd" combines with "v.fadd".
constexpr uint8_t CombinerOf(const VectorOpInfo& reduce) {
  const std::string_view name = reduce.mnemonic.substr(std::string_view("v.reduce.").size());
  for (const VectorOpInfo& op : kVectorOps) {
    if (op.mnemonic.substr(2) == name) return op.code;
  }
  return 0;
}

// Each format says how an element in memory becomes a lane, and back.
template <ElementType kType, typename StoredType>
struct Plain {
  using Stored = StoredType;

  static HWY_INLINE uint32_t Widen(Stored value) {
    if (kType == ElementType::kBf16) return static_cast<uint32_t>(value) << 16;
    if (kType == ElementType::kF16) return BitCast<uint32_t>(F16ToF32(value));
    if (IsFp8(kType)) return BitCast<uint32_t>(Fp8ToF32(kType, value));
    if (IsInt4(kType)) return Int4Value(kType, value);
    return static_cast<uint32_t>(value);
  }

  static HWY_INLINE Stored Narrow(uint32_t bits) {
    if (kType == ElementType::kBf16) return static_cast<Stored>(F32ToBf16(BitCast<float>(bits)));
    if (kType == ElementType::kF16) return static_cast<Stored>(F32ToF16(BitCast<float>(bits)));
    if (IsFp8(kType)) return static_cast<Stored>(F32ToFp8(kType, BitCast<float>(bits)));
    if (IsInt4(kType)) return static_cast<Stored>(Int4Value(kType, bits));
    return static_cast<Stored>(kType == ElementType::kI1 ? bits & 1 : bits);
  }
};

template <ElementType kType, typename StoredType>
struct KeepingBits {
  using Stored = StoredType;

  static HWY_INLINE uint32_t Widen(Stored value) {
    if (kType == ElementType::kBf16) return static_cast<uint32_t>(value) << 16;
    return BitCast<uint32_t>(FloatOfBits(kType, value));
  }

  static HWY_INLINE Stored Narrow(uint32_t bits) {
    const auto value = BitCast<float>(bits);
    return static_cast<Stored>(kType == ElementType::kBf16 ? Bf16BitsOf(value)
                                                           : BitsOfFloat(kType, value));
  }
};

template <typename Format>
void Load(uint32_t* HWY_RESTRICT d, const uint8_t* first, int64_t stride, int64_t count) {
  using Stored = typename Format::Stored;
  const auto element = [first](int64_t offset) {
    return Format::Widen(ReadAs<Stored>(first + offset));
  };
  if (stride == sizeof(Stored)) {
    for (int64_t i = 0; i < count; ++i) d[i] = element(i * sizeof(Stored));
  } else if (stride == 0) {
    const uint32_t value = element(0);
    for (int64_t i = 0; i < count; ++i) d[i] = value;
  } else {
    for (int64_t i = 0; i < count; ++i) d[i] = element(i * stride);
  }
}

template <typename Format>
void Store(const uint32_t* HWY_RESTRICT a, uint8_t* first, int64_t stride, int64_t count) {
  using Stored = typename Format::Stored;
  const auto put = [first](int64_t offset, uint32_t bits) {
    const Stored value = Format::Narrow(bits);
    std::memcpy(first + offset, &value, sizeof value);
  };
  if (stride == sizeof(Stored)) {
    for (int64_t i = 0; i < count; ++i) put(i * sizeof(Stored), a[i]);
  } else if (stride == 0) {
    put(0, a[count - 1]);
  } else {
    for (int64_t i = 0; i < count; ++i) put(i * stride, a[i]);
  }
}

template <typename Format>
void Round(uint32_t* d, const uint32_t* a, const uint32_t* /*b*/, const uint32_t* /*c*/,
           int64_t count) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) d[i] = Format::Widen(Format::Narrow(a[i]));
}

template <size_t kRow>
constexpr void AddOp(VectorKernels& kernels) {
  constexpr VectorOpInfo kOp = kVectorOps[kRow];
  if constexpr (kOp.form == VectorForm::kReduce) {
    kernels.reduce[kOp.code] = Reduce<CombinerOf(kOp)>;
  } else if constexpr (kOp.form >= VectorForm::kUnary && kOp.form <= VectorForm::kTernary) {
    kernels.arithmetic[kOp.code] = Arithmetic<kOp.code>;
  }
}

// `kAs` is a type that moves in the same way.
template <ElementType kAs, typename Stored>
constexpr void AddType(VectorKernels& kernels, ElementType type = kAs) {
  kernels.load[static_cast<size_t>(type)] = Load<Plain<kAs, Stored>>;
  kernels.store[static_cast<size_t>(type)] = Store<Plain<kAs, Stored>>;
}

template <ElementType kType, typename Stored>
constexpr void KeepBitsOf(VectorKernels& kernels, std::string_view rounding) {
  using Format = KeepingBits<kType, Stored>;
  kernels.load[static_cast<size_t>(kType)] = Load<Format>;
  kernels.store[static_cast<size_t>(kType)] = Store<Format>;
  kernels.arithmetic[VectorCode(rounding)] = Round<Format>;
}

constexpr VectorKernels KeepBits(VectorKernels kernels) {
  KeepBitsOf<ElementType::kBf16, uint16_t>(kernels, "v.round.bf16");
  KeepBitsOf<ElementType::kF16, uint16_t>(kernels, "v.round.f16");
  KeepBitsOf<ElementType::kF8E4M3, uint8_t>(kernels, "v.round.f8e4m3fn");
  KeepBitsOf<ElementType::kF8E5M2, uint8_t>(kernels, "v.round.f8e5m2");
  return kernels;
}

template <size_t... kRows>
constexpr VectorKernels MakeKernels(std::index_sequence<kRows...> /*rows*/) {
  VectorKernels kernels;
  (AddOp<kRows>(kernels), ...);
  AddType<ElementType::kU32, uint32_t>(kernels);
  AddType<ElementType::kU32, uint32_t>(kernels, ElementType::kI32);
  AddType<ElementType::kU32, uint32_t>(kernels, ElementType::kF32);
  AddType<ElementType::kBf16, uint16_t>(kernels);
  AddType<ElementType::kF16, uint16_t>(kernels);
  AddType<ElementType::kI1, uint8_t>(kernels);
  AddType<ElementType::kI8, int8_t>(kernels);
  AddType<ElementType::kU8, uint8_t>(kernels);
  AddType<ElementType::kI16, int16_t>(kernels);
  AddType<ElementType::kU16, uint16_t>(kernels);
  AddType<ElementType::kF8E4M3, uint8_t>(kernels);
  AddType<ElementType::kF8E5M2, uint8_t>(kernels);
  AddType<ElementType::kI4, uint8_t>(kernels);
  AddType<ElementType::kU4, uint8_t>(kernels);
  KeepBitsOf<ElementType::kF4E2M1, uint8_t>(kernels, "v.round.f4e2m1fn");
  KeepBitsOf<ElementType::kF8E8M0, uint8_t>(kernels, "v.round.f8e8m0fnu");
  return kernels;
}

constexpr VectorKernels kKernels = MakeKernels(std::make_index_sequence<std::size(kVectorOps)>());
constexpr VectorKernels kKeepingBits = KeepBits(kKernels);

}  // namespace

const VectorKernels* KernelsOfTarget() { return &kKernels; }
const VectorKernels* KeepingBitsOfTarget() { return &kKeepingBits; }

}  // namespace tpuvp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tpuvp {

HWY_EXPORT(KernelsOfTarget);
HWY_EXPORT(KeepingBitsOfTarget);

const VectorKernels& HostVectorKernels() { return *HWY_DYNAMIC_DISPATCH(KernelsOfTarget)(); }
const VectorKernels& HostKernelsKeepingBits() {
  return *HWY_DYNAMIC_DISPATCH(KeepingBitsOfTarget)();
}

}  // namespace tpuvp
#endif
