#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <unordered_map>
#include <vector>

#include "models/scalar/fast/twins/spreads.h"
#include "models/scalar/scalar_memory.h"

namespace tpuvp {

// The bytes of a core's scalar memory in which its twins differ from it. They lie in *cells*, each
// of which one store has written.
class TwinMemory {
 public:
  TwinMemory(const ScalarMemory& memory, Spreads& spreads);

  // By address less the memory's base: not 0 for a byte of a cell. A word's worth follow the end.
  const uint8_t* marks() const { return marks_.get(); }

  // All of these take a range that the memory holds.
  bool HasCellIn(uint64_t address, uint64_t bytes) const;
  // Up to 8 bytes, as an unsigned number.
  Varied Read(uint64_t address, int bytes);
  // Call it before the memory itself is written.
  void Write(uint64_t address, int bytes, Varied value);

  // Undo takes back the writes since BeginUndo.
  void BeginUndo() { keeps_undo_ = true; }
  void Undo();
  void EndUndo();

 private:
  struct Cell {
    uint64_t address = 0;
    int bytes = 0;
    SpreadId spread = kSameOnAll;

    uint64_t end() const { return address + bytes; }
  };
  struct Change {
    Cell cell;
    bool was_added;
  };

  // A byte's mark is 1 plus its place in its cell.
  uint8_t& MarkOf(uint64_t address) const { return marks_[address - memory_.base()]; }
  Cell CellOver(uint64_t address) const { return cells_.at(address + 1 - MarkOf(address)); }
  uint64_t ValueAt(uint64_t address, int bytes) const;
  SpreadId BitField(Varied whole, int first_byte, int bytes);
  // What lies between these addresses of a cell.
  Cell PartOf(const Cell& cell, uint64_t first, uint64_t end);
  void Apply(const Change& change);

  const ScalarMemory& memory_;
  Spreads& spreads_;
  // From calloc, so that only the pages with cells take host memory.
  std::unique_ptr<uint8_t[], decltype(&std::free)> marks_;
  // By address. One without a mark is stale.
  std::unordered_map<uint64_t, Cell> cells_;
  bool keeps_undo_ = false;
  // By address, the first change to each: enough to put back what was there.
  std::unordered_map<uint64_t, Change> first_changes_;
};

}  // namespace tpuvp
