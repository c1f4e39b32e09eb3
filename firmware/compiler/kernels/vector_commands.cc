#include "firmware/compiler/kernels/vector_commands.h"

#include <algorithm>
#include <limits>

#include "models/arch/timing/vector_timing.h"

namespace tpuvp::compiler {
namespace {

std::vector<int> AxesLongerThanOne(const Fusion& fusion) {
  std::vector<int> axes;
  for (size_t axis = 0; axis < fusion.axes.size(); ++axis) {
    if (fusion.axes[axis].extent > 1) axes.push_back(axis);
  }
  return axes;
}

}  // namespace

VectorCommands::VectorCommands(const Fusion& fusion, const Machine& machine)
    : VectorCommands(fusion, machine, AxesLongerThanOne(fusion)) {}

VectorCommands::VectorCommands(const Fusion& fusion, const Machine& machine,
                               const std::vector<int>& axes)
    : fusion_(fusion), unit_(machine.vector), loop_cycles_(machine.command_loop_cycles) {
  // Later axes of a command vary more slowly, and reduced axes must be taken minor first.
  std::vector<int> minor_first = axes;
  std::sort(minor_first.rbegin(), minor_first.rend());
  std::vector<int> across;
  for (const int axis : minor_first) {
    if (fusion.axes[axis].role != Axis::Role::kReduced || !fusion.ReducesInOrder())
      across.push_back(axis);
  }
  if (across.size() < 2 || fusion.fills_one_sublane)
    AddMapping(across.empty() ? -1 : across[0], -1, minor_first);
  if (fusion.fills_one_sublane && !mappings_.empty()) return;
  for (const int lane_axis : across) {
    for (const int sublane_axis : across) {
      if (lane_axis != sublane_axis || machine.policy.pack_vectors || across.size() == 1) {
        AddMapping(lane_axis, sublane_axis, minor_first);
      }
    }
  }
}

void VectorCommands::AddMapping(int lane_axis, int sublane_axis, const std::vector<int>& axes) {
  Mapping mapping{{{lane_axis, 1}, {sublane_axis, 1}}, {}, {}};
  if (mapping.folds()) {
    const Axis& axis = fusion_.axes[lane_axis];
    const bool must_divide = axis.role == Axis::Role::kReduced;
    if (axis.extent <= unit_.lanes || (must_divide && axis.extent % unit_.lanes != 0)) return;
    mapping.axes[1].scale = unit_.lanes;
  }
  const auto is_left = [&](int axis) { return axis != lane_axis && axis != sublane_axis; };
  const auto is_reduced = [this](int axis) {
    return fusion_.axes[axis].role == Axis::Role::kReduced;
  };
  int64_t room = kVectorAxes - mapping.axes.size();
  for (const int axis : axes) room -= is_left(axis) && is_reduced(axis) ? 1 : 0;
  if (room < 0) return;
  for (const int axis : axes) {
    if (!is_left(axis)) continue;
    if (is_reduced(axis) || room-- > 0) {
      mapping.axes.push_back({axis, 1});
    } else {
      mapping.looped_axes.push_back(axis);
    }
  }
  mapping.program = WriteVectorProgram(fusion_, mapping.axes);
  mappings_.push_back(std::move(mapping));
}

int64_t VectorCommands::CyclesOf(const Mapping& mapping, const std::vector<int64_t>& tile,
                                 const std::vector<Vector::Operand>& operands) const {
  VectorDescriptor command{};
  command.rank = mapping.axes.size();
  command.operand_count = operands.size();
  VectorOperand views[kMaxVectorOperands];
  for (size_t i = 0; i < operands.size(); ++i) views[i] = {0, operands[i].type};
  for (size_t i = 0; i < mapping.axes.size(); ++i) {
    const auto [axis, scale] = mapping.axes[i];
    command.extent[i] = axis < 0 ? 1 : tile[axis];
    for (size_t j = 0; j < operands.size() && axis >= 0; ++j) {
      views[j].stride[i] = operands[j].view.strides[axis] * scale;
    }
  }
  const auto cycles = [&](int64_t lanes, int64_t sublanes) -> int64_t {
    if (lanes == 0 || sublanes == 0) return 0;
    command.extent[kLaneAxis] = lanes;
    command.extent[kSublaneAxis] = sublanes;
    return TimeVector(unit_, command, views, mapping.program.instructions).Cycles();
  };
  const int64_t length = command.extent[kLaneAxis];
  const int64_t each =
      mapping.folds() ? cycles(unit_.lanes, length / unit_.lanes) + cycles(length % unit_.lanes, 1)
                      : cycles(length, command.extent[kSublaneAxis]);
  int64_t turns = 1;
  for (const int axis : mapping.looped_axes) turns *= tile[axis];
  return turns == 1 ? each : turns * std::max(each, loop_cycles_);
}

const VectorCommands::Mapping& VectorCommands::Quickest(
    const std::vector<int64_t>& tile, const std::vector<Vector::Operand>& operands) const {
  const Mapping* quickest = &mappings_.at(0);
  int64_t fewest = std::numeric_limits<int64_t>::max();
  for (const Mapping& mapping : mappings_) {
    const int64_t cycles = CyclesOf(mapping, tile, operands);
    if (cycles < fewest) {
      fewest = cycles;
      quickest = &mapping;
    }
  }
  return *quickest;
}

int64_t VectorCommands::Cycles(const std::vector<int64_t>& tile,
                               const std::vector<Vector::Operand>& operands) const {
  return CyclesOf(Quickest(tile, operands), tile, operands);
}

Block VectorCommands::Emit(Emitter& emitter, const std::vector<int64_t>& tile,
                           const Pipeline::Tile& place,
                           const std::vector<Vector::Operand>& operands) const {
  const Mapping& mapping = Quickest(tile, operands);
  std::vector<Expr> shift(tile.size());
  std::vector<For> loops;
  for (const int axis : mapping.looped_axes) {
    if (tile[axis] == 1) continue;
    loops.push_back({For::Kind::kIndependent, emitter.NewVariable(), 0, place.extent[axis], {}});
    shift[axis] = loops.back().variable;
  }
  Block block = InnerCommands(mapping, emitter, tile, place, operands, std::move(shift));
  for (For& loop : loops) {
    loop.body = std::move(block);
    block = {{std::move(loop)}};
  }
  return block;
}

// For the part of the tile that starts `shift` into it.
Block VectorCommands::InnerCommands(const Mapping& mapping, const Emitter& emitter,
                                    const std::vector<int64_t>& tile, const Pipeline::Tile& place,
                                    const std::vector<Vector::Operand>& operands,
                                    std::vector<Expr> shift) const {
  const int lane_axis = mapping.axes[kLaneAxis].axis;
  // `skipped` positions along the lanes' axis belong to another command.
  const auto command = [&](const Expr& lanes, const Expr& sublanes, const Expr& skipped) {
    if (lane_axis >= 0) shift[lane_axis] = skipped;
    Vector vector{mapping.program.instructions, {lanes, sublanes}, {}, {}};
    for (size_t i = 2; i < mapping.axes.size(); ++i)
      vector.extents.push_back(place.extent[mapping.axes[i].axis]);
    for (const Vector::Operand& operand : operands) {
      View view{operand.view.buffer, Strided{operand.view}.From(shift).offset, {}};
      for (const auto [axis, scale] : mapping.axes) {
        view.strides.push_back(axis < 0 ? 0 : operand.view.strides[axis] * scale);
      }
      vector.operands.push_back({std::move(view), operand.type, operand.written});
      for (const int axis : fusion_.AxesOf(Axis::Role::kIndexed)) {
        vector.operands.back().index_stride = operand.view.strides[axis];
        vector.operands.back().index_count = tile[axis];
      }
    }
    for (const Affine& integer : fusion_.integers) {
      const Strided at_tile{emitter.BindInteger(integer, tile.size()).From(place.start)};
      vector.parameters.push_back(at_tile.From(shift).offset);
    }
    return Statement{std::move(vector)};
  };
  const auto extent = [&](int axis) { return axis < 0 ? Expr(1) : place.extent[axis]; };
  const Expr length = extent(lane_axis);
  if (!mapping.folds()) return {command(length, extent(mapping.axes[kSublaneAxis].axis), 0)};
  Block block = {command(unit_.lanes, length / unit_.lanes, 0)};
  if (tile[lane_axis] % unit_.lanes != 0 || fusion_.axes[lane_axis].extent % unit_.lanes != 0) {
    const Expr rest = length % unit_.lanes;
    AppendIf(rest, {command(rest, 1, length - rest)}, block);
  }
  return block;
}

Block CommandsOf(const Fusion& fusion, const std::vector<Expr>& start,
                 const std::vector<Expr>& extents, const std::vector<Vector::Operand>& operands,
                 Emitter& emitter) {
  Fusion ragged = fusion;
  for (size_t axis = 0; axis < fusion.axes.size(); ++axis) {
    // An odd extent allows for one that ends anywhere in a vector.
    if (!extents[axis].constant()) ragged.axes[axis].extent |= 1;
  }
  return VectorCommands(ragged, emitter.machine())
      .Emit(emitter, fusion.Extents(), {0, start, extents}, operands);
}

double CyclesPerElement(const Fusion& fusion, const Machine& machine) {
  std::vector<ElementType> types;
  for (const Access& input : fusion.inputs) types.push_back(input.tensor.element());
  if (fusion.product) types.push_back(ElementType::kF32);
  for (const Output& output : fusion.outputs) types.push_back(output.access.tensor.element());
  return CyclesPerElement(fusion, types, machine);
}

double CyclesPerElement(const Fusion& fusion, const std::vector<ElementType>& operand_types,
                        const Machine& machine) {
  constexpr int64_t kVectors = 1024;
  const int64_t elements = kVectors * machine.vector.lanes * machine.vector.sublanes;
  Fusion flat = fusion;
  flat.axes.push_back({elements, Axis::Role::kParallel});
  std::vector<Vector::Operand> operands;
  for (const ElementType type : operand_types) {
    operands.push_back({View{0, 0, std::vector<int64_t>(flat.axes.size(), BytesOf(type))}, type});
  }
  const VectorCommands commands(flat, machine, {static_cast<int>(fusion.axes.size())});
  return 1.0 * commands.Cycles(flat.Extents(), operands) / elements;
}

}  // namespace tpuvp::compiler
