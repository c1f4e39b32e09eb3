// Operands are widened to 32 bits and packed; a register-blocked kernel then runs across columns.
// Each lane owns one element's whole sum, so the width of the vectors cannot change a bit.

#include "models/mxu/matmul.h"

#include <hwy/aligned_allocator.h>
#include <hwy/cache_control.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <type_traits>
#include <vector>

#include "models/arch/memory_map.h"
#include "models/mxu/matmul_layout.h"
#include "models/mxu/pieces.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/mxu/matmul.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace tpuvp::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// The block of sums that the kernel keeps in registers.
constexpr int kBlockRows = 6;
constexpr int kBlockVectors = HWY_ARCH_X86 && HWY_TARGET >= HWY_AVX2 ? 2 : 4;
constexpr int kCacheLineBytes = 64;

// A fixed size, since scalable vectors cannot be kept in arrays.
template <typename T>
using Tag = hn::CappedTag<T, 16>;
template <typename T>
using Vec = hn::Vec<Tag<T>>;
constexpr int kLanes = hn::MaxLanes(Tag<float>());
constexpr int kPanelCols = kBlockVectors * kLanes;

HWY_INLINE Vec<uint32_t> AddProduct(Vec<uint32_t> a, Vec<uint32_t> b, Vec<uint32_t> sum) {
  return hn::Add(sum, hn::Mul(a, b));
}

HWY_INLINE Vec<float> AddProduct(Vec<float> a, Vec<float> b, Vec<float> sum) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  // No fused multiply-add here. A double holds the product exactly, and has so many bits to spare
  // that rounding the sum twice is the same as rounding it once.
  float lanes[3][kLanes];
  hn::StoreU(a, Tag<float>(), lanes[0]);
  hn::StoreU(b, Tag<float>(), lanes[1]);
  hn::StoreU(sum, Tag<float>(), lanes[2]);
  for (int i = 0; i < kLanes; ++i) {
    lanes[2][i] = static_cast<float>(double{lanes[0][i]} * lanes[1][i] + lanes[2][i]);
  }
  return hn::LoadU(Tag<float>(), lanes[2]);
#else
  return hn::MulAdd(a, b, sum);
#endif
}

template <typename Acc, typename Sum>
HWY_INLINE Vec<Acc> ConvertSum(Vec<Sum> sum) {
  if constexpr (std::is_same_v<Acc, Sum>) {
    return sum;
  } else {
    return hn::BitCast(Tag<Acc>(), hn::ConvertTo(Tag<int32_t>(), sum));
  }
}

HWY_INLINE Vec<uint32_t> Canonical(Vec<uint32_t> sum) { return sum; }
HWY_INLINE Vec<float> Canonical(Vec<float> sum) {
  const auto nan = hn::BitCast(Tag<float>(), hn::Set(Tag<uint32_t>(), kCanonicalNanBits));
  return hn::IfThenElse(hn::Eq(sum, sum), sum, nan);
}

template <typename Stored, typename T, typename Convert>
HWY_INLINE void WidenWith(const uint8_t* from, int64_t count, T* HWY_RESTRICT to, Convert convert) {
  for (int64_t i = 0; i < count; ++i) to[i] = convert(ReadAs<Stored>(from + i * sizeof(Stored)));
}

template <typename T>
void WidenIntegers(ElementType type, const uint8_t* from, int64_t count, T* to) {
  const auto extend = [](int32_t value) { return static_cast<T>(value); };
  if (type == ElementType::kI8) WidenWith<int8_t>(from, count, to, extend);
  if (type == ElementType::kU8) WidenWith<uint8_t>(from, count, to, extend);
  if (type == ElementType::kI16) WidenWith<int16_t>(from, count, to, extend);
  if (type == ElementType::kU16) WidenWith<uint16_t>(from, count, to, extend);
  if (IsInt4(type)) {
    WidenWith<uint8_t>(from, count, to,
                       [=](uint8_t bits) { return extend(Int4Value(type, bits)); });
  }
}

void Widen(ElementType type, Piece /*piece*/, const uint8_t* from, int64_t count, uint32_t* to) {
  WidenIntegers(type, from, count, to);
}

template <Piece kPiece>
HWY_INLINE void WidenF32(const uint8_t* from, int64_t count, float* to) {
  WidenWith<float>(from, count, to, [](float value) { return PieceOf<kPiece>(value); });
}

void Widen(ElementType type, Piece piece, const uint8_t* from, int64_t count, float* to) {
  if (!IsFloat(type)) return WidenIntegers(type, from, count, to);
  if (IsFp8(type)) {
    return WidenWith<uint8_t>(from, count, to,
                              [type](uint8_t bits) { return Fp8ToF32(type, bits); });
  }
  if (type == ElementType::kBf16) {
    const uint32_t dropped_exponent = piece == Piece::kFiniteLeading ? kInfinityBits : 0;
    return WidenWith<uint16_t>(from, count, to, [dropped_exponent](uint32_t bits) {
      const uint32_t exponent = bits << 16 & kInfinityBits;
      const bool is_zero = exponent == 0 || exponent == dropped_exponent;
      return BitCast<float>(bits << 16 & (is_zero ? kSignBit : ~0U));
    });
  }
  if (piece == Piece::kWhole) WidenF32<Piece::kWhole>(from, count, to);
  if (piece == Piece::kLeading) WidenF32<Piece::kLeading>(from, count, to);
  if (piece == Piece::kFiniteLeading) WidenF32<Piece::kFiniteLeading>(from, count, to);
  if (piece == Piece::kSecond) WidenF32<Piece::kSecond>(from, count, to);
  if (piece == Piece::kThird) WidenF32<Piece::kThird>(from, count, to);
}

// One command, which sums in T and lands in Acc. Its passes lie end to end along one depth.
template <typename T, typename Acc = T>
class Product {
 public:
  Product(const MatmulDescriptor& matmul, uint8_t* vmem)
      : matmul_(matmul),
        vmem_(vmem),
        acc_(AccOf(matmul)),
        lhs_(LhsOf(matmul)),
        passes_(PassesOf(matmul)),
        k_(matmul.k),
        depth_(k_ * static_cast<int64_t>(passes_.size())),
        padded_cols_(RoundUp(matmul.n, kPanelCols)),
        storage_(hwy::AllocateAligned<T>((padded_cols_ + kBlockRows + 1) * depth_ + padded_cols_)),
        panels_(storage_.get()),
        block_(panels_ + padded_cols_ * depth_),
        line_(block_ + kBlockRows * depth_) {}

  void Run() {
    PackRhs();
    std::fill_n(block_, kBlockRows * depth_, T{});
    const int64_t step = RowsDependOnEachOther() ? 1 : kBlockRows;
    for (int64_t row = 0; row < matmul_.m; row += step) {
      const int rows = static_cast<int>(std::min(step, matmul_.m - row));
      PackLhs(row, rows);
      PrefetchLhs(row + step);
      for (int64_t col = 0; col < matmul_.n; col += kPanelCols) MultiplyBlock(row, rows, col);
    }
  }

 private:
  uint8_t* At(int64_t address) const { return vmem_ + (address - kVmemBase); }

  bool RowsDependOnEachOther() const {
    return std::abs(acc_.pitch) < acc_.row_bytes ||
           (acc_.Begin() < lhs_.End() && lhs_.Begin() < acc_.End());
  }

  // Where rhs[depth, col] goes: panels of kPanelCols columns, each contiguous.
  T* InPanel(int64_t depth, int64_t col) const {
    return panels_ + (col / kPanelCols * depth_ + depth) * kPanelCols + col % kPanelCols;
  }

  void PackRhs() {
    const StoredMatrix rhs = RhsOf(matmul_);
    if (matmul_.n < padded_cols_)
      std::fill_n(InPanel(0, padded_cols_ - kPanelCols), depth_ * kPanelCols, T{});
    std::fill_n(line_, padded_cols_, T{});
    int64_t depth = 0;
    for (const Pass& pass : passes_) {
      for (int64_t row = 0; row < rhs.rows; ++row) {
        Widen(matmul_.rhs_type, pass.rhs, At(rhs.AddressOfRow(row)),
              matmul_.transpose_rhs ? k_ : matmul_.n, line_);
        matmul_.transpose_rhs ? SpreadDownColumn(depth, row) : SpreadAlongRow(depth + row);
      }
      depth += k_;
    }
  }

  void SpreadAlongRow(int64_t depth) {
    for (int64_t col = 0; col < padded_cols_; col += kPanelCols) {
      hwy::CopyBytes<kPanelCols * sizeof(T)>(line_ + col, InPanel(depth, col));
    }
  }

  void SpreadDownColumn(int64_t depth, int64_t col) {
    T* column = InPanel(depth, col);
    for (int64_t i = 0; i < k_; ++i) column[i * kPanelCols] = line_[i];
  }

  void PackLhs(int64_t first_row, int rows) {
    T* to = block_;
    for (const Pass& pass : passes_) {
      if (matmul_.transpose_lhs) {
        PackTransposedLhs(pass.lhs, first_row, rows, to);
      } else {
        for (int r = 0; r < rows; ++r) {
          Widen(matmul_.lhs_type, pass.lhs, At(lhs_.AddressOfRow(first_row + r)), k_,
                to + r * depth_);
        }
      }
      to += k_;
    }
  }

  void PackTransposedLhs(Piece piece, int64_t first_row, int rows, T* to) {
    const int bytes = BytesOf(matmul_.lhs_type);
    gathered_.resize(kBlockRows * k_ * bytes);
    if (bytes == 1) GatherColumns<1>(first_row, rows);
    if (bytes == 2) GatherColumns<2>(first_row, rows);
    if (bytes == 4) GatherColumns<4>(first_row, rows);
    for (int r = 0; r < rows; ++r) {
      Widen(matmul_.lhs_type, piece, &gathered_[r * k_ * bytes], k_, to + r * depth_);
    }
  }

  template <int kBytes>
  void GatherColumns(int64_t first, int count) {
    const int64_t k = k_;
    uint8_t* HWY_RESTRICT to = gathered_.data();
    for (int64_t i = 0; i < k; ++i) {
      const uint8_t* from = At(lhs_.AddressOfRow(i) + first * kBytes);
      for (int c = 0; c < count; ++c)
        std::memcpy(to + (c * k + i) * kBytes, from + c * kBytes, kBytes);
    }
  }

  // Rows a large pitch apart defeat the host's own prefetcher.
  void PrefetchLhs(int64_t first_row) const {
    if (matmul_.transpose_lhs) return;
    for (int64_t row = first_row; row < std::min(first_row + kBlockRows, lhs_.rows); ++row) {
      const uint8_t* from = At(lhs_.AddressOfRow(row));
      for (int64_t i = 0; i < lhs_.row_bytes; i += kCacheLineBytes) hwy::Prefetch(from + i);
    }
  }

  HWY_NOINLINE void MultiplyBlock(int64_t row, int rows, int64_t col) const {
    const Tag<T> tag;
    uint8_t* acc = At(acc_.AddressOfRow(row) + col * 4);
    for (int r = 0; r < rows; ++r) {
      for (int i = 0; i < kPanelCols * 4; i += kCacheLineBytes)
        hwy::Prefetch(acc + r * acc_.pitch + i);
    }

    Vec<T> sums[kBlockRows][kBlockVectors];
    for (auto& sums_of_row : sums) {
      for (Vec<T>& sum : sums_of_row) sum = hn::Zero(tag);
    }
    const T* panel = InPanel(0, col);
    for (int64_t i = 0; i < depth_; ++i, panel += kPanelCols) {
      Vec<T> weights[kBlockVectors];
      for (int v = 0; v < kBlockVectors; ++v) weights[v] = hn::Load(tag, panel + v * kLanes);
      for (int r = 0; r < kBlockRows; ++r) {
        const Vec<T> input = hn::Set(tag, block_[r * depth_ + i]);
        for (int v = 0; v < kBlockVectors; ++v)
          sums[r][v] = AddProduct(input, weights[v], sums[r][v]);
      }
    }

    HWY_ALIGN T block[kBlockRows][kPanelCols];
    for (int r = 0; r < kBlockRows; ++r) {
      for (int v = 0; v < kBlockVectors; ++v) hn::Store(sums[r][v], tag, block[r] + v * kLanes);
    }
    const int64_t cols = std::min<int64_t>(kPanelCols, matmul_.n - col);
    for (int r = 0; r < rows; ++r) Land(block[r], cols, acc + r * acc_.pitch);
  }

  HWY_INLINE void Land(const T* sums, int64_t cols, uint8_t* acc) const {
    if (cols == kPanelCols) return LandWholeRow(sums, reinterpret_cast<Acc*>(acc));
    Acc padded[kPanelCols] = {};
    std::memcpy(padded, acc, cols * sizeof(T));
    LandWholeRow(sums, padded);
    std::memcpy(acc, padded, cols * sizeof(T));
  }

  HWY_INLINE void LandWholeRow(const T* sums, Acc* acc) const {
    const Tag<Acc> tag;
    const bool accumulate = matmul_.accumulate;
    for (int i = 0; i < kPanelCols; i += kLanes) {
      Vec<Acc> sum = ConvertSum<Acc, T>(hn::Load(Tag<T>(), sums + i));
      if (accumulate) sum = hn::Add(hn::LoadU(tag, acc + i), sum);
      hn::StoreU(Canonical(sum), tag, acc + i);
    }
  }

  const MatmulDescriptor matmul_;
  uint8_t* const vmem_;
  const StoredMatrix acc_;
  const StoredMatrix lhs_;
  const std::vector<Pass> passes_;
  const int64_t k_;
  const int64_t depth_;
  const int64_t padded_cols_;
  const hwy::AlignedFreeUniquePtr<T[]> storage_;
  T* const panels_;  // All of rhs.
  T* const block_;   // kBlockRows rows of lhs.
  T* const line_;    // One stored row of rhs.
  std::vector<uint8_t> gathered_;
};

}  // namespace

void MultiplyOnTarget(const MatmulDescriptor& matmul, uint8_t* vmem) {
  if (IsFloat(matmul.lhs_type)) return Product<float>(matmul, vmem).Run();
  // Hosts multiply floats faster, and up to 256 products of bytes sum to less than 2^24, exactly.
  if (BytesOf(matmul.lhs_type) == 1 && BytesOf(matmul.rhs_type) == 1 && matmul.k <= 256) {
    return Product<float, uint32_t>(matmul, vmem).Run();
  }
  Product<uint32_t>(matmul, vmem).Run();
}

}  // namespace tpuvp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tpuvp {

HWY_EXPORT(MultiplyOnTarget);

void Multiply(const MatmulDescriptor& matmul, uint8_t* vmem) {
  if (!IsEmpty(matmul)) HWY_DYNAMIC_DISPATCH(MultiplyOnTarget)(matmul, vmem);
}

}  // namespace tpuvp
#endif
