// The GraphBuilder's operations that only give elements new places.

#include <algorithm>
#include <cmath>
#include <map>

#include "firmware/compiler/ir/graph/builder.h"
#include "firmware/compiler/ir/graph/folding.h"
#include "firmware/compiler/ir/graph/graph_text.h"

namespace tpuvp::compiler {
namespace {

bool IsStatic(const Position& position) { return position.dynamic.node == nullptr; }

// Appends the dynamic offsets to `operands`.
std::vector<Coordinate> CoordinatesOf(const Positions& positions, Values& operands) {
  std::vector<Coordinate> coordinates;
  for (const Position& position : positions) {
    coordinates.push_back({position.offset, position.terms});
    if (IsStatic(position)) continue;
    coordinates.back().dynamic_operand = operands.size();
    operands.push_back(position.dynamic);
  }
  return coordinates;
}

// A reshape as a view, if it only adds and drops dimensions of size 1.
std::optional<Positions> UnitReshapePositions(const Shape& from, const Shape& to) {
  Positions positions(from.size());
  size_t next = 0;
  for (size_t i = 0; i < from.size(); ++i) {
    if (from[i] == 1) continue;
    while (next < to.size() && to[next] == 1) ++next;
    if (next == to.size() || to[next] != from[i]) return std::nullopt;
    positions[i] = Position::Along(next++);
  }
  return positions;
}

std::optional<Positions> PositionsShownBy(const Node& node) {
  if (const auto* view = node.As<op::View>()) return PositionsOf(node, view->coordinates);
  if (!node.As<op::Reshape>()) return std::nullopt;
  return UnitReshapePositions(node.operands[0].shape(), node.types[0].shape);
}

// Nothing, if a dynamic offset would have to be scaled or added to another.
std::optional<Positions> Compose(const Positions& inner, const Positions& outer) {
  Positions composed;
  for (const Position& position : inner) {
    Position& sum = composed.emplace_back(Position{position.offset, {}, position.dynamic});
    for (const auto& [dimension, step] : position.terms) {
      const Position& part = outer[dimension];
      sum.offset += step * part.offset;
      for (const auto& term : part.terms) sum.terms.push_back({term.dimension, step * term.step});
      if (IsStatic(part)) continue;
      if (step != 1 || !IsStatic(sum)) return std::nullopt;
      sum.dynamic = part.dynamic;
    }
  }
  return composed;
}

// Whether the positions visit all of `target` in row-major order.
bool KeepsOrder(const Positions& positions, const Shape& shape, const Shape& target) {
  if (ElementCount(shape) != ElementCount(target)) return false;
  std::vector<int64_t> strides(shape.size());
  int64_t pitch = 1;
  for (size_t i = target.size(); i-- > 0; pitch *= target[i]) {
    if (!IsStatic(positions[i]) || positions[i].offset != 0) return false;
    for (const auto& [dimension, step] : positions[i].terms) strides[dimension] += step * pitch;
  }
  pitch = 1;
  for (size_t i = shape.size(); i-- > 0; pitch *= shape[i]) {
    if (shape[i] != 1 && strides[i] != pitch) return false;
  }
  return true;
}

// Whether each coordinate is a constant plus at most the position along its own dimension.
bool IsStaticBlock(const std::vector<Coordinate>& coordinates, const Shape& shape) {
  if (coordinates.size() != shape.size()) return false;
  for (size_t i = 0; i < shape.size(); ++i) {
    const auto& [offset, terms, dynamic] = coordinates[i];
    const bool follows =
        terms.size() == 1 && terms[0].dimension == static_cast<int>(i) && terms[0].step == 1;
    if (dynamic >= 0 || !(follows || (terms.empty() && shape[i] == 1))) return false;
  }
  return true;
}

}  // namespace

Positions PositionsOf(const Node& node, const std::vector<Coordinate>& coordinates) {
  Positions positions;
  for (const auto& [offset, terms, dynamic] : coordinates) {
    positions.push_back({offset, terms, dynamic < 0 ? Value{} : node.operands[dynamic]});
  }
  return positions;
}

Positions SamePositions(int rank) {
  Positions positions;
  for (int i = 0; i < rank; ++i) positions.push_back(Position::Along(i));
  return positions;
}

void GraphBuilder::Normalize(Positions& positions, const Shape& shape, const Shape& target) const {
  if (!IsCountable(shape)) Fail("the result has too many elements");
  for (size_t i = 0; i < positions.size(); ++i) {
    Position& position = positions[i];
    if (!IsStatic(position) && SplatBits(position.dynamic)) {
      position.offset += static_cast<int32_t>(*SplatBits(position.dynamic));
      position.dynamic = {};
    }
    std::map<int, int64_t> steps;
    for (const auto& [dimension, step] : position.terms) steps[dimension] += step;
    position.terms.clear();
    double lowest = position.offset;
    double highest = position.offset;
    for (const auto& [dimension, step] : steps) {
      if (step == 0 || shape[dimension] == 1) continue;
      position.terms.push_back({dimension, step});
      (step < 0 ? lowest : highest) += static_cast<double>(step) * (shape[dimension] - 1);
    }
    if (lowest < 0 || highest >= target[i]) {
      Fail("it reaches outside dimension " + std::to_string(i) + " of " + ListText(target));
    }
  }
}

// Indices are often packed into a tensor and taken out again. This keeps them scalars.
std::optional<Value> GraphBuilder::KnownElement(Value source, const Positions& positions) {
  const auto is_fixed = [](const Position& at) { return IsStatic(at) && at.terms.empty(); };
  if (!std::all_of(positions.begin(), positions.end(), is_fixed)) return std::nullopt;
  const TensorType scalar{source.element(), {}};
  if (const auto* iota = source.node->As<op::Iota>()) {
    return Splat(scalar, positions[iota->dimension].offset);
  }
  if (const auto* constant = source.node->As<op::Constant>(); constant && !constant->weights) {
    int64_t index = 0;
    for (size_t i = 0; i < positions.size(); ++i) {
      index = index * source.shape()[i] + positions[i].offset;
    }
    return Splat(scalar, LaneBitsAt(scalar.element, constant->bytes, index));
  }
  for (int depth = 0; depth < kMaxTensorRank && source.node->As<op::Update>(); ++depth) {
    const std::vector<Coordinate>& block = source.node->As<op::Update>()->coordinates;
    const Value update = source.node->operands[1];
    if (!IsStaticBlock(block, update.shape())) break;
    Positions inside = positions;
    bool is_inside = true;
    for (size_t i = 0; i < inside.size(); ++i) {
      inside[i].offset -= block[i].offset;
      is_inside &= inside[i].offset >= 0 && inside[i].offset < update.shape()[i];
    }
    if (is_inside) {
      if (update.node->As<op::Update>()) break;
      return View(update, {}, inside);
    }
    source = source.node->operands[0];
  }
  return std::nullopt;
}

Value GraphBuilder::View(Value source, const Shape& shape, Positions positions) {
  const TensorType type{source.element(), shape};
  if (std::count(shape.begin(), shape.end(), 0) != 0) return Undefined(type);
  Normalize(positions, shape, source.shape());
  if (const auto bits = SplatBits(source)) return Splat(type, *bits);
  if (const auto inner = PositionsShownBy(*source.node)) {
    if (auto composed = Compose(*inner, positions)) {
      source = source.node->operands[0];
      positions = std::move(*composed);
      Normalize(positions, shape, source.shape());
    }
  }
  if (const auto element = KnownElement(source, positions)) return View(*element, shape, {});
  if (KeepsOrder(positions, shape, source.shape()) && !source.node->As<op::View>()) {
    return Reshape(source, shape);
  }
  Values operands = {source};
  op::View view{CoordinatesOf(positions, operands)};
  return Add(std::move(view), std::move(operands), type);
}

Value GraphBuilder::Reshape(Value source, const Shape& shape) {
  const TensorType type{source.element(), shape};
  if (ElementCount(shape) == 0) return Undefined(type);
  if (source.node->As<op::Reshape>()) source = source.node->operands[0];
  if (source.shape() == shape) return source;
  if (const auto bits = SplatBits(source)) return Splat(type, *bits);
  if (source.node->As<op::View>()) {
    if (auto positions = UnitReshapePositions(source.shape(), shape)) {
      return View(source, shape, std::move(*positions));
    }
  }
  return Add(op::Reshape{}, {source}, type);
}

Value GraphBuilder::Update(Value base, Value update, Positions positions) {
  if (ElementCount(update.shape()) == 0) return base;
  Normalize(positions, update.shape(), base.shape());
  if (KeepsOrder(positions, update.shape(), base.shape())) return Reshape(update, base.shape());
  if (SplatBits(base) && SplatBits(base) == SplatBits(update)) return base;
  Values operands = {base, update};
  op::Update operation{CoordinatesOf(positions, operands)};
  return Add(std::move(operation), std::move(operands), base.type());
}

}  // namespace tpuvp::compiler
