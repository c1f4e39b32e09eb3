#include "models/memory/known_bytes.h"

#include <algorithm>
#include <cstring>
#include <iterator>

namespace tpuvp {

struct KnownBytes::Piece {
  uint64_t line;
  uint64_t offset;  // In the line.
  uint64_t done;    // Bytes of the range before it.
  uint64_t bytes;

  uint64_t bits() const { return ~uint64_t{0} >> (kLineBytes - bytes) << offset; }
};

template <typename Visit>
void KnownBytes::ForEachPiece(uint64_t address, uint64_t bytes, Visit visit) {
  for (uint64_t done = 0; done < bytes;) {
    const uint64_t offset = (address + done) % kLineBytes;
    const Piece piece{(address + done) / kLineBytes, offset, done,
                      std::min(bytes - done, kLineBytes - offset)};
    visit(piece);
    done += piece.bytes;
  }
}

bool KnownBytes::AnyNear(uint64_t first, uint64_t end) const {
  const auto line = lines_.lower_bound(first / kLineBytes);
  return line != lines_.end() && line->first * kLineBytes < end;
}

bool KnownBytes::HasAny(uint64_t address, uint64_t bytes) const {
  if (!AnyNear(address, address + bytes)) return false;
  bool any = false;
  ForEachPiece(address, bytes, [&](const Piece& piece) {
    const auto line = lines_.find(piece.line);
    any = any || (line != lines_.end() && (line->second.known & piece.bits()) != 0);
  });
  return any;
}

bool KnownBytes::HasAll(const ByteSet& set) const {
  if (set.run_bytes > lines_.size() * kLineBytes) return false;
  return ForEachRunOf(set, [&](uint64_t address) {
    bool all = true;
    ForEachPiece(address, set.run_bytes, [&](const Piece& piece) {
      const auto line = all ? lines_.find(piece.line) : lines_.end();
      all = line != lines_.end() && (~line->second.known & piece.bits()) == 0;
    });
    return all;
  });
}

void KnownBytes::Read(uint64_t address, uint8_t* data, uint64_t bytes) const {
  std::fill_n(data, bytes, 0);
  if (!AnyNear(address, address + bytes)) return;
  ForEachPiece(address, bytes, [&](const Piece& piece) {
    const auto line = lines_.find(piece.line);
    if (line == lines_.end()) return;
    std::memcpy(data + piece.done, &line->second.bytes[piece.offset], piece.bytes);
  });
}

void KnownBytes::ReadMarks(uint64_t address, uint8_t* marks, uint64_t bytes) const {
  std::fill_n(marks, bytes, 0);
  if (!AnyNear(address, address + bytes)) return;
  ForEachPiece(address, bytes, [&](const Piece& piece) {
    const auto line = lines_.find(piece.line);
    for (uint64_t i = 0; line != lines_.end() && i < piece.bytes; ++i) {
      marks[piece.done + i] = line->second.known >> (piece.offset + i) & 1;
    }
  });
}

void KnownBytes::Write(uint64_t address, const uint8_t* data, uint64_t bytes, uint64_t most_bytes) {
  ForEachPiece(address, bytes, [&](const Piece& piece) {
    if (lines_.size() * kLineBytes >= most_bytes && lines_.count(piece.line) == 0) return;
    Line& line = lines_[piece.line];
    std::memcpy(&line.bytes[piece.offset], data + piece.done, piece.bytes);
    line.known |= piece.bits();
  });
}

// Halves the outermost axis, so that the time goes with what is known and not with the set.
void KnownBytes::Forget(const ByteSet& set) {
  if (!AnyNear(set.address, set.end())) return;
  if (set.rank == 0) return ForgetRun(set.address, set.run_bytes);
  const ByteSet::Axis outer = set.axes[set.rank - 1];
  ByteSet part = set;
  for (const uint64_t count : {outer.count / 2, outer.count - outer.count / 2}) {
    part.axes[set.rank - 1].count = count;
    part.rank = count == 1 ? set.rank - 1 : set.rank;
    Forget(part);
    part.address += count * outer.stride;
  }
}

void KnownBytes::ForgetRun(uint64_t address, uint64_t bytes) {
  const uint64_t end = address + bytes;
  for (auto line = lines_.lower_bound(address / kLineBytes);
       bytes != 0 && line != lines_.end() && line->first * kLineBytes < end;) {
    const uint64_t first = std::max(address, line->first * kLineBytes);
    const Piece piece{line->first, first % kLineBytes, 0,
                      std::min(end, (line->first + 1) * kLineBytes) - first};
    std::memset(&line->second.bytes[piece.offset], 0, piece.bytes);
    line->second.known &= ~piece.bits();
    line = line->second.known == 0 ? lines_.erase(line) : std::next(line);
  }
}

void KnownBytes::Flip(uint64_t address, uint8_t mask) {
  if (HasAny(address, 1)) lines_[address / kLineBytes].bytes[address % kLineBytes] ^= mask;
}

}  // namespace tpuvp
