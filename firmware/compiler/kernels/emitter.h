#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "firmware/compiler/ir/fusion/fusion.h"
#include "firmware/compiler/ir/tile/dma_queues.h"
#include "firmware/compiler/ir/tile/tile_ir.h"
#include "firmware/compiler/kernels/machine.h"

namespace tpuvp::compiler {

// A tensor as a fusion's axes run through it.
struct Strided {
  View view;
  ElementType type = ElementType::kF32;
  MemorySpace space = MemorySpace::kHbm;
  // As in its Access.
  std::vector<Border> borders;
  uint32_t fill_bits = 0;

  // The axes that it varies along, from the smallest stride up.
  std::vector<int> MinorFirst() const;
  // The view from a position on.
  View From(const std::vector<Expr>& start) const;
};

// The program under construction, and where the graph's values are in it.
class Emitter {
 public:
  Emitter(Program& program, const Machine& machine) : program_(program), machine_(machine) {}

  const Machine& machine() const { return machine_; }
  // Inside a loop whose turns the cores share, a kernel has one core.
  void SetCores(int cores) { machine_.cores = cores; }
  // A prefetch has the weights' queue to itself, so that no tile waits behind it.
  void SetPrefetching(bool is_prefetching) { is_prefetching_ = is_prefetching; }
  bool is_prefetching() const { return is_prefetching_; }
  Buffer& buffer(BufferId id) { return program_.buffers[id]; }
  const Buffer& buffer(BufferId id) const { return program_.buffers[id]; }

  Variable NewVariable() { return {program_.variable_count++}; }
  // Appends an assignment, unless the value is a constant or a variable already.
  Expr Keep(const Expr& value, Block& block);
  BufferId NewBuffer(std::string name, MemorySpace space, int64_t bytes);

  // Gives each of two cores its own half of a buffer in shared memory.
  void DoubleForCores(BufferId id);
  // All of the buffer, or this core's half, as bytes.
  View BytesOfBuffer(BufferId id) const;
  int64_t SizeOfBuffer(BufferId id) const { return buffer(id).bytes / (doubled_.count(id) + 1); }

  void PlaceTensor(Value tensor, BufferId buffer) { tensors_[tensor] = buffer; }
  BufferId BufferOf(Value value) const;
  void PlaceScalar(Value scalar, Expr value) { scalars_[scalar] = std::move(value); }
  bool HasScalar(Value scalar) const { return scalars_.count(scalar) != 0; }
  const Expr& ScalarOf(Value scalar) const { return scalars_.at(scalar); }

  Strided Bind(const Access& access, size_t rank) const;
  // Offset and strides are values of the integer instead of bytes.
  Strided BindInteger(const Affine& integer, size_t rank) const {
    return {Scale(integer, rank, 1)};
  }

 private:
  View Scale(const Affine& affine, size_t rank, int64_t factor) const;

  Program& program_;
  Machine machine_;
  bool is_prefetching_ = false;
  std::set<BufferId> doubled_;
  std::map<Value, BufferId> tensors_;
  std::map<Value, Expr> scalars_;
};

// What a store would make of a lane.
uint32_t BitsInMemory(uint32_t lane_bits, ElementType type);

// Runs `body` only if the condition holds.
void AppendIf(const Expr& condition, Block body, Block& block);

}  // namespace tpuvp::compiler
