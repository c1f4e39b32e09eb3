#include "models/scalar/fast/twins/twin_memory.h"

#include <algorithm>
#include <new>

namespace tpuvp {

TwinMemory::TwinMemory(const ScalarMemory& memory, Spreads& spreads)
    : memory_(memory),
      spreads_(spreads),
      marks_(static_cast<uint8_t*>(std::calloc(memory.size_bytes() + sizeof(uint64_t), 1)),
             &std::free) {
  if (!marks_) throw std::bad_alloc();
}

bool TwinMemory::HasCellIn(uint64_t address, uint64_t bytes) const {
  const uint8_t* mark = &MarkOf(address);
  uint64_t any = 0;
  for (uint64_t word = 0; bytes >= sizeof word; mark += sizeof word, bytes -= sizeof word) {
    __builtin_memcpy(&word, mark, sizeof word);
    any |= word;
  }
  for (; bytes > 0; --bytes) any |= *mark++;
  return any != 0;
}

uint64_t TwinMemory::ValueAt(uint64_t address, int bytes) const {
  uint64_t value = 0;
  memory_.Read(address, &value, bytes);
  return value;
}

SpreadId TwinMemory::BitField(Varied whole, int first_byte, int bytes) {
  return spreads_.BitField(whole, 8 * first_byte, ~uint64_t{0} >> (64 - 8 * bytes));
}

TwinMemory::Cell TwinMemory::PartOf(const Cell& cell, uint64_t first, uint64_t end) {
  first = std::max(first, cell.address);
  end = std::min(end, cell.end());
  if (first >= end) return {};
  const auto bytes = static_cast<int>(end - first);
  if (bytes == cell.bytes) return cell;
  const Varied whole{ValueAt(cell.address, cell.bytes), cell.spread};
  return {first, bytes, BitField(whole, first - cell.address, bytes)};
}

Varied TwinMemory::Read(uint64_t address, int bytes) {
  Varied read{ValueAt(address, bytes)};
  for (uint64_t at = address; at < address + bytes; ++at) {
    if (MarkOf(at) == 0) continue;
    const Cell part = PartOf(CellOver(at), address, address + bytes);
    read.spread = spreads_.Sum(read.spread, part.spread, uint64_t{1} << 8 * (at - address));
    at = part.end() - 1;
  }
  return read;
}

void TwinMemory::Write(uint64_t address, int bytes, Varied value) {
  for (uint64_t at = address; at < address + bytes; ++at) {
    if (MarkOf(at) == 0) continue;
    const Cell old = CellOver(at);
    Apply({old, /*was_added=*/false});
    Apply({PartOf(old, old.address, address), /*was_added=*/true});
    Apply({PartOf(old, address + bytes, old.end()), /*was_added=*/true});
  }
  Apply({{address, bytes, BitField(value, 0, bytes)}, /*was_added=*/true});
}

void TwinMemory::Apply(const Change& change) {
  const Cell& cell = change.cell;
  if (cell.spread == kSameOnAll) return;
  if (keeps_undo_) first_changes_.try_emplace(cell.address, change);
  for (int i = 0; i < cell.bytes; ++i) MarkOf(cell.address + i) = change.was_added ? i + 1 : 0;
  if (change.was_added) cells_[cell.address] = cell;
}

void TwinMemory::Undo() {
  keeps_undo_ = false;
  for (const auto& [address, change] : first_changes_) {
    if (MarkOf(address) == 1) Apply({CellOver(address), /*was_added=*/false});
  }
  for (const auto& [address, change] : first_changes_) {
    if (!change.was_added) Apply({change.cell, /*was_added=*/true});
  }
  EndUndo();
}

void TwinMemory::EndUndo() {
  keeps_undo_ = false;
  first_changes_.clear();
}

}  // namespace tpuvp
