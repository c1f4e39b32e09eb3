#include "platform/analysis/checks/access_index.h"

#include <algorithm>

namespace tpuvp {
namespace {

constexpr int kSmallestClassBits = 10;
constexpr int kClassStepBits = 2;
constexpr int64_t kPruneVisitsPerAccess = 32;
// Of contiguous accesses. It is beyond every address, so their offsets are their addresses.
constexpr uint64_t kNoPitch = uint64_t{1} << 62;

int ClassBitsOf(const Access& access) {
  int bits = kSmallestClassBits;
  while ((access.end - access.bytes.address - 1) >> bits != 0) bits += kClassStepBits;
  return bits;
}

}  // namespace

void AccessIndex::Add(const Access& access) {
  const ByteSet& bytes = access.bytes;
  const int bits = ClassBitsOf(access);
  const uint64_t pitch = bytes.rank == 0 ? kNoPitch : bytes.axes[bytes.rank - 1].stride;
  Columns& columns = by_span_bits_[bits][{bytes.address >> bits, pitch}];
  columns.widest_bytes = std::max(columns.widest_bytes, WidthModulo(bytes, pitch));
  columns.by_offset.emplace(bytes.address % pitch, access);
  prune_credit_ += kPruneVisitsPerAccess;
}

void AccessIndex::Visit(const Access& near, const Visitor& visit) {
  for (auto& [bits, size_class] : by_span_bits_) {
    auto at = size_class.lower_bound({std::max<uint64_t>(near.bytes.address >> bits, 1) - 1, 0});
    while (at != size_class.end() && at->first.first <= (near.end - 1) >> bits) {
      VisitColumns(at->second, at->first.second, near, visit);
      at = at->second.by_offset.empty() ? size_class.erase(at) : std::next(at);
    }
  }
}

void AccessIndex::VisitColumns(Columns& columns, uint64_t pitch, const Access& near,
                               const Visitor& visit) {
  const auto visit_offsets = [&](uint64_t first, uint64_t end) {
    auto at = columns.by_offset.lower_bound(first);
    while (at != columns.by_offset.end() && at->first < end) {
      Access& access = at->second;
      const bool spans_meet = access.end > near.bytes.address && near.end > access.bytes.address;
      at = spans_meet && visit(access) ? columns.by_offset.erase(at) : std::next(at);
    }
  };
  const uint64_t before = columns.widest_bytes - 1;
  const uint64_t offsets = before + WidthModulo(near.bytes, pitch);
  if (offsets >= pitch) return visit_offsets(0, pitch);
  const uint64_t first = (near.bytes.address + pitch - before) % pitch;
  visit_offsets(first, first + offsets);
  if (first + offsets > pitch) visit_offsets(0, first + offsets - pitch);
}

void AccessIndex::Prune(const Access& near, const Visitor& visit) {
  if (prune_credit_ < 0) return;
  Visit(near, [&](Access& access) {
    const bool removed = visit(access);
    if (!removed) --prune_credit_;
    return removed;
  });
}

}  // namespace tpuvp
