#include "platform/analysis/checks/written_bytes.h"

#include <algorithm>

namespace tpuvp {
namespace {

constexpr uint64_t kAllBits = ~uint64_t{0};

// Calls visit(address) for each run until it returns true.
template <typename Visit>
bool AnyRun(const ByteSet& bytes, int rank, uint64_t address, const Visit& visit) {
  if (rank == 0) return visit(address);
  const ByteSet::Axis axis = bytes.axes[rank - 1];
  for (uint64_t i = 0; i < axis.count; ++i, address += axis.stride) {
    if (rank == 1 ? visit(address) : AnyRun(bytes, rank - 1, address, visit)) return true;
  }
  return false;
}

uint64_t NextMultiple(uint64_t address, uint64_t size) { return (address / size + 1) * size; }

// The bits of `begin`'s word that stand for bytes from there up to `end`.
uint64_t MaskOf(uint64_t begin, uint64_t end) {
  const uint64_t from_begin = kAllBits << begin % 64;
  return end >= NextMultiple(begin, 64) ? from_begin : from_begin & ~(kAllBits << end % 64);
}

}  // namespace

WrittenBytes::Page& WrittenBytes::PageAt(uint64_t address) {
  if (address / kPageBytes != last_index_) {
    last_index_ = address / kPageBytes;
    last_page_ = &pages_[last_index_];
  }
  return *last_page_;
}

// A short cut, where it is shorter than going through the runs.
bool WrittenBytes::SpansOnlyFullPages(const ByteSet& bytes) {
  if (bytes.rank == 0 || bytes.axes[bytes.rank - 1].stride > kPageBytes) return false;
  const uint64_t end = bytes.end();
  for (uint64_t at = bytes.address; at < end; at = NextMultiple(at, kPageBytes)) {
    if (!PageAt(at).full()) return false;
  }
  return true;
}

void WrittenBytes::Add(const ByteSet& bytes) {
  if (SpansOnlyFullPages(bytes)) return;
  AnyRun(bytes, bytes.rank, bytes.address, [&](uint64_t address) {
    AddRun(address, address + bytes.run_bytes);
    return false;
  });
}

void WrittenBytes::AddRun(uint64_t begin, uint64_t end) {
  for (; begin < end; begin = NextMultiple(begin, kPageBytes)) {
    Page& page = PageAt(begin);
    const uint64_t stop = std::min(end, NextMultiple(begin, kPageBytes));
    if (stop - begin == kPageBytes) page.full_words = kPageWords;
    if (!page.full() && !page.bits)
      page.bits = std::make_unique<std::array<uint64_t, kPageWords>>();
    for (uint64_t at = begin; at < stop && !page.full(); at = NextMultiple(at, 64)) {
      uint64_t& word = (*page.bits)[at / 64 % kPageWords];
      if (word != kAllBits && (word |= MaskOf(at, stop)) == kAllBits) ++page.full_words;
    }
    if (page.full()) page.bits.reset();
  }
}

uint64_t WrittenBytes::Find(bool written, uint64_t begin, uint64_t end) {
  for (; begin < end; begin = NextMultiple(begin, kPageBytes)) {
    const Page& page = PageAt(begin);
    if (!page.bits) {
      if (page.full() == written) return begin;
      continue;
    }
    const uint64_t stop = std::min(end, NextMultiple(begin, kPageBytes));
    for (uint64_t at = begin; at < stop; at = NextMultiple(at, 64)) {
      const uint64_t word = (*page.bits)[at / 64 % kPageWords];
      const uint64_t found = (written ? word : ~word) & MaskOf(at, stop);
      if (found != 0) return at / 64 * 64 + __builtin_ctzll(found);
    }
  }
  return end;
}

std::optional<ByteRange> WrittenBytes::FindUnwritten(const ByteSet& bytes) {
  std::optional<ByteRange> range;
  if (SpansOnlyFullPages(bytes)) return range;
  AnyRun(bytes, bytes.rank, bytes.address, [&](uint64_t address) {
    const uint64_t end = address + bytes.run_bytes;
    const uint64_t begin = Find(/*written=*/false, address, end);
    if (begin != end) range = {begin, Find(/*written=*/true, begin, end)};
    return range.has_value();
  });
  return range;
}

}  // namespace tpuvp
