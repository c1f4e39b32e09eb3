// Operands are widened to 32 bits and packed; a register-blocked kernel then runs across columns.
// Each lane owns one element's whole sum, so the width of the vectors cannot change a bit.

#include "models/mxu/matmul.h"

#include <hwy/aligned_allocator.h>
#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "models/arch/isa/matmul_layout.h"
#include "models/arch/isa/memory_map.h"
#include "models/mxu/pieces.h"
#include "support/arithmetic.h"
#include "support/host_threads.h"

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

// The width of the block of sums that the kernel keeps in registers.
constexpr int kBlockVectors = HWY_ARCH_X86 && HWY_TARGET >= HWY_AVX2 ? 2 : 4;
constexpr int kCacheLineBytes = 64;
constexpr int kPrefetchRows = 8;
// What a thread takes at a time, and the least that repays handing out.
constexpr int64_t kPartRows = 6;
constexpr double kLeastSharedMacs = 1 << 20;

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

// Each lane of `a` and `b` holds two signed 16-bit numbers, and both products are added.
HWY_INLINE Vec<uint32_t> AddTwoProducts(Vec<uint32_t> a, Vec<uint32_t> b, Vec<uint32_t> sum) {
  const Tag<int32_t> words;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  const hn::Repartition<int16_t, Tag<int32_t>> halves;
  Vec<int32_t> unused = hn::Zero(words);  // Only other hosts keep a part of the sum here.
  return hn::BitCast(Tag<uint32_t>(), hn::ReorderWidenMulAccumulate(
                                          words, hn::BitCast(halves, a), hn::BitCast(halves, b),
                                          hn::BitCast(words, sum), unused));
#else
  const auto high = [words](Vec<uint32_t> pair) {
    return hn::BitCast(Tag<uint32_t>(), hn::ShiftRight<16>(hn::BitCast(words, pair)));
  };
  sum = AddProduct(high(hn::ShiftLeft<16>(a)), high(hn::ShiftLeft<16>(b)), sum);
  return AddProduct(high(a), high(b), sum);
#endif
}

HWY_INLINE uint32_t PairOf(uint32_t low, uint32_t high) { return (low & 0xffff) | high << 16; }

HWY_INLINE Vec<uint32_t> Canonical(Vec<uint32_t> sum) { return sum; }
HWY_INLINE Vec<float> Canonical(Vec<float> sum) {
  const auto nan = hn::BitCast(Tag<float>(), hn::Set(Tag<uint32_t>(), kCanonicalNanBits));
  return hn::IfThenElse(hn::Eq(sum, sum), sum, nan);
}

template <typename Stored, typename T, typename Convert>
HWY_INLINE void WidenWith(const uint8_t* from, int64_t count, T* HWY_RESTRICT to, Convert convert) {
  for (int64_t i = 0; i < count; ++i) to[i] = convert(ReadAs<Stored>(from + i * sizeof(Stored)));
}

void Widen(ElementType type, Piece /*piece*/, const uint8_t* from, int64_t count, uint32_t* to) {
  const auto extend = [](int32_t value) { return static_cast<uint32_t>(value); };
  if (type == ElementType::kI8) WidenWith<int8_t>(from, count, to, extend);
  if (type == ElementType::kU8) WidenWith<uint8_t>(from, count, to, extend);
  if (type == ElementType::kI16) WidenWith<int16_t>(from, count, to, extend);
  if (type == ElementType::kU16) WidenWith<uint16_t>(from, count, to, extend);
  if (IsInt4(type)) {
    WidenWith<uint8_t>(from, count, to,
                       [=](uint8_t bits) { return extend(Int4Value(type, bits)); });
  }
}

template <Piece kPiece>
HWY_INLINE void WidenF32(const uint8_t* from, int64_t count, float* to) {
  WidenWith<float>(from, count, to, [](float value) { return PieceOf<kPiece>(value); });
}

template <ElementType kType>
void WidenFp8(const uint8_t* from, int64_t count, float* to) {
  static const std::array<float, 256> kValues = [] {
    std::array<float, 256> values{};
    for (size_t bits = 0; bits < values.size(); ++bits) values[bits] = Fp8ToF32(kType, bits);
    return values;
  }();
  WidenWith<uint8_t>(from, count, to, [](uint8_t bits) { return kValues[bits]; });
}

HWY_INLINE void WidenBf16(Piece piece, const uint8_t* from, int64_t count, float* to) {
  const Tag<uint32_t> words;
  const hn::Rebind<uint16_t, Tag<uint32_t>> halves;
  const auto dropped_exponent = hn::Set(words, piece == Piece::kFiniteLeading ? kInfinityBits : 0);
  const auto widen = [&](const uint8_t* first) HWY_ATTR {
    const auto bits = hn::ShiftLeft<16>(
        hn::PromoteTo(words, hn::LoadU(halves, reinterpret_cast<const uint16_t*>(first))));
    const auto exponent = hn::And(bits, hn::Set(words, kInfinityBits));
    const auto is_zero =
        hn::Or(hn::Eq(exponent, hn::Zero(words)), hn::Eq(exponent, dropped_exponent));
    return hn::BitCast(Tag<float>(),
                       hn::IfThenElse(is_zero, hn::And(bits, hn::Set(words, kSignBit)), bits));
  };
  for (; count >= kLanes; count -= kLanes, from += kLanes * sizeof(uint16_t), to += kLanes) {
    hn::StoreU(widen(from), Tag<float>(), to);
  }
  if (count == 0) return;
  uint8_t rest[kLanes * sizeof(uint16_t)] = {};
  float wide[kLanes];
  std::memcpy(rest, from, count * sizeof(uint16_t));
  hn::StoreU(widen(rest), Tag<float>(), wide);
  std::copy_n(wide, count, to);
}

void Widen(ElementType type, Piece piece, const uint8_t* from, int64_t count, float* to) {
  if (type == ElementType::kF8E4M3) return WidenFp8<ElementType::kF8E4M3>(from, count, to);
  if (type == ElementType::kF8E5M2) return WidenFp8<ElementType::kF8E5M2>(from, count, to);
  if (type == ElementType::kBf16) return WidenBf16(piece, from, count, to);
  if (piece == Piece::kWhole) WidenF32<Piece::kWhole>(from, count, to);
  if (piece == Piece::kLeading) WidenF32<Piece::kLeading>(from, count, to);
  if (piece == Piece::kFiniteLeading) WidenF32<Piece::kFiniteLeading>(from, count, to);
  if (piece == Piece::kSecond) WidenF32<Piece::kSecond>(from, count, to);
  if (piece == Piece::kThird) WidenF32<Piece::kThird>(from, count, to);
}

bool Meet(const StoredMatrix& a, const StoredMatrix& b) {
  return a.Begin() < b.End() && b.Begin() < a.End();
}

bool RowsDependOnEachOther(const MatmulDescriptor& matmul) {
  const StoredMatrix acc = AccOf(matmul);
  return std::abs(acc.pitch) < acc.row_bytes || Meet(acc, LhsOf(matmul));
}

// One command, which sums in T. Its passes lie end to end along one depth. If `kPaired`, there is
// one pass, and each step of the depth holds two steps of k in 16 bits each.
template <typename T, bool kPaired = false>
class Product {
 public:
  Product(const MatmulDescriptor& matmul, uint8_t* vmem)
      : matmul_(matmul),
        vmem_(vmem),
        acc_(AccOf(matmul)),
        lhs_(LhsOf(matmul)),
        rows_depend_(RowsDependOnEachOther(matmul)),
        passes_(PassesOf(matmul)),
        k_(matmul.k),
        depth_(kPaired ? (k_ + 1) / 2 : k_ * static_cast<int64_t>(passes_.size())),
        padded_cols_(RoundUp(matmul.n, kPanelCols)),
        storage_(hwy::AllocateAligned<T>((padded_cols_ + kBlockRows + 2) * depth_ + padded_cols_)),
        panels_(storage_.get()),
        block_(panels_ + padded_cols_ * depth_),
        line_(block_ + kBlockRows * depth_) {}

  // All of rhs is read here, before any row is written.
  void Prepare() {
    PackRhs();
    std::fill_n(block_, kBlockRows * depth_, T{});
  }

  void MultiplyRows(int64_t first, int64_t end) {
    const int64_t step = rows_depend_ ? 1 : kBlockRows;
    for (int64_t row = first; row < end; row += step) {
      const int rows = static_cast<int>(std::min(step, end - row));
      PackLhs(row, rows);
      PrefetchLhs(row + step);
      for (int64_t col = 0; col < matmul_.n; col += kPanelCols) MultiplyBlock(row, rows, col);
    }
  }

 private:
  // Pairs are multiplied and added in two instructions, and the products need registers too.
  static constexpr int kBlockRows = kPaired ? 3 : 6;

  uint8_t* At(int64_t address) const { return vmem_ + (address - kVmemBase); }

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
        if (row + kPrefetchRows < rhs.rows) PrefetchRow(rhs, row + kPrefetchRows);
        const uint8_t* from = At(rhs.AddressOfRow(row));
        if (matmul_.transpose_rhs) {
          WidenAlongK(matmul_.rhs_type, pass.rhs, from, line_);
          SpreadDownColumn(depth, row);
        } else if (!WidenIntoPanels(pass.rhs, from, depth + row)) {
          Widen(matmul_.rhs_type, pass.rhs, from, matmul_.n, line_);
          SpreadAlongRow(depth + row);
        }
      }
      depth += k_;
    }
  }

  // Fills one pass's part of the depth. `to` may be line_.
  void WidenAlongK(ElementType type, Piece piece, const uint8_t* from, T* to) {
    if constexpr (kPaired) {
      line_[2 * depth_ - 1] = 0;  // The partner of the last of an odd k.
      Widen(type, piece, from, k_, line_);
      const T* line = line_;
      for (int64_t i = 0, count = depth_; i < count; ++i)
        to[i] = PairOf(line[2 * i], line[2 * i + 1]);
    } else {
      Widen(type, piece, from, k_, to);
    }
  }

  // The common case, without a pass through line_.
  bool WidenIntoPanels(Piece piece, const uint8_t* from, int64_t step) {
    if constexpr (std::is_same_v<T, float>) {
      if (matmul_.rhs_type != ElementType::kBf16 || matmul_.n != padded_cols_) return false;
      for (int64_t col = 0; col < padded_cols_; col += kPanelCols) {
        WidenBf16(piece, from + col * sizeof(uint16_t), kPanelCols, InPanel(step, col));
      }
    }
    return std::is_same_v<T, float>;
  }

  void SpreadAlongRow(int64_t step) {
    for (int64_t col = 0; col < padded_cols_; col += kPanelCols) {
      const T* HWY_RESTRICT from = line_ + col;
      if constexpr (kPaired) {
        T* HWY_RESTRICT to = InPanel(step / 2, col);
        for (int i = 0; i < kPanelCols; ++i)
          to[i] = step % 2 == 0 ? PairOf(from[i], 0) : PairOf(to[i], from[i]);
      } else {
        hwy::CopyBytes<kPanelCols * sizeof(T)>(from, InPanel(step, col));
      }
    }
  }

  void SpreadDownColumn(int64_t depth, int64_t col) {
    T* column = InPanel(depth, col);
    for (int64_t i = 0; i < (kPaired ? depth_ : k_); ++i) column[i * kPanelCols] = line_[i];
  }

  void PackLhs(int64_t first_row, int rows) {
    T* to = block_;
    for (const Pass& pass : passes_) {
      if (matmul_.transpose_lhs) {
        PackTransposedLhs(pass.lhs, first_row, rows, to);
      } else {
        for (int r = 0; r < rows; ++r) {
          WidenAlongK(matmul_.lhs_type, pass.lhs, At(lhs_.AddressOfRow(first_row + r)),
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
      WidenAlongK(matmul_.lhs_type, piece, &gathered_[r * k_ * bytes], to + r * depth_);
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

  // Rows a large pitch apart defeat the host's own prefetcher. Inlined, since GCC drops a call to a
  // function that only prefetches.
  HWY_INLINE void PrefetchRow(const StoredMatrix& matrix, int64_t row) const {
    const uint8_t* from = At(matrix.AddressOfRow(row));
    for (int64_t i = 0; i < matrix.row_bytes; i += kCacheLineBytes) hwy::Prefetch(from + i);
  }

  HWY_INLINE void PrefetchLhs(int64_t first_row) const {
    if (matmul_.transpose_lhs) return;
    for (int64_t row = first_row; row < std::min(first_row + kBlockRows, lhs_.rows); ++row)
      PrefetchRow(lhs_, row);
  }

  static HWY_INLINE Vec<T> AddStep(Vec<T> input, Vec<T> weights, Vec<T> sum) {
    if constexpr (kPaired) {
      return AddTwoProducts(input, weights, sum);
    } else {
      return AddProduct(input, weights, sum);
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
        for (int v = 0; v < kBlockVectors; ++v) sums[r][v] = AddStep(input, weights[v], sums[r][v]);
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
    if (cols == kPanelCols) return LandWholeRow(sums, reinterpret_cast<T*>(acc));
    T padded[kPanelCols] = {};
    std::memcpy(padded, acc, cols * sizeof(T));
    LandWholeRow(sums, padded);
    std::memcpy(acc, padded, cols * sizeof(T));
  }

  HWY_INLINE void LandWholeRow(const T* sums, T* acc) const {
    const Tag<T> tag;
    const bool accumulate = matmul_.accumulate;
    for (int i = 0; i < kPanelCols; i += kLanes) {
      Vec<T> sum = hn::Load(tag, sums + i);
      if (accumulate) sum = hn::Add(hn::LoadU(tag, acc + i), sum);
      hn::StoreU(Canonical(sum), tag, acc + i);
    }
  }

  const MatmulDescriptor matmul_;
  uint8_t* const vmem_;
  const StoredMatrix acc_;
  const StoredMatrix lhs_;
  const bool rows_depend_;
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

// Each row is summed whole by one thread, so their number cannot change a bit either.
template <typename Kernel>
void MultiplyWith(const MatmulDescriptor& matmul, uint8_t* vmem, HostThreads* threads) {
  const bool is_large =
      matmul.m >= 4 * kPartRows && 1.0 * matmul.m * matmul.k * matmul.n >= kLeastSharedMacs;
  if (threads == nullptr || !is_large || RowsDependOnEachOther(matmul) ||
      Meet(AccOf(matmul), RhsOf(matmul))) {
    Kernel product(matmul, vmem);
    product.Prepare();
    return product.MultiplyRows(0, matmul.m);
  }
  threads->Share(CeilDiv(matmul.m, kPartRows), [&](const HostThreads::NextPart& next) {
    Kernel product(matmul, vmem);
    product.Prepare();
    while (const std::optional<int64_t> part = next()) {
      product.MultiplyRows(*part * kPartRows, std::min<int64_t>((*part + 1) * kPartRows, matmul.m));
    }
  });
}

}  // namespace

void MultiplyOnTarget(const MatmulDescriptor& matmul, uint8_t* vmem, HostThreads* threads) {
  if (IsFloat(matmul.lhs_type)) return MultiplyWith<Product<float>>(matmul, vmem, threads);
  const bool fits_i16 =
      matmul.lhs_type != ElementType::kU16 && matmul.rhs_type != ElementType::kU16;
  if (fits_i16) return MultiplyWith<Product<uint32_t, true>>(matmul, vmem, threads);
  MultiplyWith<Product<uint32_t>>(matmul, vmem, threads);
}

}  // namespace tpuvp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tpuvp {

HWY_EXPORT(MultiplyOnTarget);

void Multiply(const MatmulDescriptor& matmul, uint8_t* vmem, HostThreads* threads) {
  if (!IsEmpty(matmul)) HWY_DYNAMIC_DISPATCH(MultiplyOnTarget)(matmul, vmem, threads);
}

}  // namespace tpuvp
#endif
