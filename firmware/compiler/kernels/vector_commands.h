#pragma once

#include <cstdint>
#include <vector>

#include "firmware/compiler/kernels/pipeline.h"
#include "firmware/compiler/kernels/vector_program.h"

namespace tpuvp::compiler {

// The ways to lay a fusion's tile over the lanes and sublanes, and the commands of the quickest.
// Operands are in VectorProgram's order, with a stride for each axis of the fusion.
class VectorCommands {
 public:
  // The tile has an extent of 1 along every axis but `axes`. Those that a command has no room for
  // become loops.
  VectorCommands(const Fusion& fusion, const Machine& machine, const std::vector<int>& axes);
  // For a tile that is the whole fusion.
  VectorCommands(const Fusion& fusion, const Machine& machine);

  int64_t Cycles(const std::vector<int64_t>& tile,
                 const std::vector<Vector::Operand>& operands) const;

  Block Emit(Emitter& emitter, const std::vector<int64_t>& tile, const Pipeline::Tile& place,
             const std::vector<Vector::Operand>& operands) const;

 private:
  struct Mapping {
    std::vector<CommandAxis> axes;
    std::vector<int> looped_axes;
    VectorProgram program;

    // One axis fills both lanes and sublanes, and a second command takes what is left of it.
    bool folds() const { return axes[0].axis >= 0 && axes[0].axis == axes[1].axis; }
  };

  void AddMapping(int lane_axis, int sublane_axis, const std::vector<int>& axes);
  int64_t CyclesOf(const Mapping& mapping, const std::vector<int64_t>& tile,
                   const std::vector<Vector::Operand>& operands) const;
  const Mapping& Quickest(const std::vector<int64_t>& tile,
                          const std::vector<Vector::Operand>& operands) const;

  Block InnerCommands(const Mapping& mapping, const Emitter& emitter,
                      const std::vector<int64_t>& tile, const Pipeline::Tile& place,
                      const std::vector<Vector::Operand>& operands, std::vector<Expr> shift) const;

  const Fusion& fusion_;
  const VectorConfig& unit_;
  int64_t loop_cycles_;
  std::vector<Mapping> mappings_;
};

// The commands that run a fusion over `extents`, which are at most those of its axes. `start` is
// where its integers are taken.
Block CommandsOf(const Fusion& fusion, const std::vector<Expr>& start,
                 const std::vector<Expr>& extents, const std::vector<Vector::Operand>& operands,
                 Emitter& emitter);

// Of a large tile whose rows lie across the lanes.
double CyclesPerElement(const Fusion& fusion, const Machine& machine);
double CyclesPerElement(const Fusion& fusion, const std::vector<ElementType>& operand_types,
                        const Machine& machine);

}  // namespace tpuvp::compiler
