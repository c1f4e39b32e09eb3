#include "firmware/compiler/frontends/onnx/known_values.h"

#include <algorithm>
#include <cmath>

#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/ir/graph/folding.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler::onnx {
namespace {

using Words = std::vector<uint32_t>;
using Operands = std::vector<const Words*>;

constexpr int64_t kMaxKnownElements = 8192;
// A search among 64-bit integers has three.
constexpr int kMaxKnownResults = 4;
constexpr int64_t kMaxHeldLanes = int64_t{1} << 26;

// Only instructions whose every bit IEEE 754 fixes, so that each host folds as the chip computes.
std::optional<uint32_t> FoldFloats(uint8_t code, float a, float b) {
  const auto bits = [](float value) { return BitCast<uint32_t>(value); };
  switch (code) {
    case VectorCode("v.fadd"):
      return bits(a + b);
    case VectorCode("v.fsub"):
      return bits(a - b);
    case VectorCode("v.fmul"):
      return bits(a * b);
    case VectorCode("v.fdiv"):
      return bits(a / b);
    case VectorCode("v.frem"):
      return bits(std::fmod(a, b));
    case VectorCode("v.fmin"):
      return bits(std::isnan(a) || a < b ? a : b);
    case VectorCode("v.fmax"):
      return bits(std::isnan(a) || a > b ? a : b);
    case VectorCode("v.sqrt"):
      return bits(std::sqrt(a));
    case VectorCode("v.floor"):
      return bits(std::floor(a));
    case VectorCode("v.ceil"):
      return bits(std::ceil(a));
    case VectorCode("v.round"):
      return bits(std::nearbyint(a));
    case VectorCode("v.feq"):
      return a == b;
    case VectorCode("v.fne"):
      return a != b;
    case VectorCode("v.flt"):
      return a < b;
    case VectorCode("v.fle"):
      return a <= b;
    default:
      return std::nullopt;
  }
}

std::optional<uint32_t> FoldInstruction(const VectorOpInfo& instruction, const KnownOperands& x) {
  if (instruction.code == VectorCode("v.select")) return *x[0] != 0 ? x[1] : x[2];
  if (const auto bits = FoldLane(instruction, x)) return bits;
  return FoldFloats(instruction.code, BitCast<float>(*x.front()), BitCast<float>(*x.back()));
}

std::vector<Words> EvaluateLanes(const VectorOpInfo& instruction, const Operands& operands) {
  Words result(operands[0]->size());
  KnownOperands elements(operands.size());
  for (size_t i = 0; i < result.size(); ++i) {
    for (size_t k = 0; k < operands.size(); ++k) elements[k] = (*operands[k])[i];
    const std::optional<uint32_t> bits = FoldInstruction(instruction, elements);
    if (!bits) return {};
    result[i] = *bits;
  }
  return {result};
}

// For each position of `shape`, the row-major place in `target` that its coordinates name.
Shape PlacesIn(const Shape& target, const Shape& shape, const std::vector<Coordinate>& coordinates,
               const Operands& operands) {
  const Shape pitches = DenseStrides(target, 1);
  const Shape periods = DenseStrides(shape, 1);
  Shape places(ElementCount(shape));
  for (size_t axis = 0; axis < target.size(); ++axis) {
    const auto& [offset, terms, dynamic] = coordinates[axis];
    const int64_t start =
        offset + (dynamic < 0 ? 0 : static_cast<int32_t>(operands[dynamic]->at(0)));
    for (size_t i = 0; i < places.size(); ++i) {
      int64_t at = start;
      for (const auto& [along, step] : terms) at += step * (i / periods[along] % shape[along]);
      places[i] += at * pitches[axis];
    }
  }
  return places;
}

std::optional<Words> FoldRegion(const Region& region, const Words& arguments) {
  std::unordered_map<const Node*, std::optional<uint32_t>> values;
  for (size_t i = 0; i < arguments.size(); ++i) values[region.parameters[i].node] = arguments[i];
  for (const auto& node : region.nodes) {
    if (node->As<op::Splat>()) values[node.get()] = SplatBits(node->result());
    const auto* lane = node->As<op::Lane>();
    if (lane == nullptr) continue;
    KnownOperands operands;
    for (const Value operand : node->operands) operands.push_back(values[operand.node]);
    if (!(values[node.get()] = FoldInstruction(*lane->instruction, operands))) return std::nullopt;
  }
  Words results;
  for (const Value result : region.results) results.push_back(*values[result.node]);
  return results;
}

// A reduction or a scan.
std::vector<Words> EvaluateSweep(const Node& node, const Dimensions& swept,
                                 const Operands& operands) {
  const Shape& shape = node.operands[0].shape();
  const Dimensions kept = OtherDimensions(shape.size(), swept);
  std::vector<Coordinate> coordinates;
  for (const int dimension : kept) coordinates.push_back({0, {{dimension, 1}}});
  const Shape places = PlacesIn(SizesOf(shape, kept), shape, coordinates, operands);
  const size_t count = node.types.size();
  Words starts;
  for (size_t k = 0; k < count; ++k) starts.push_back(operands[count + k]->at(0));
  std::vector<Words> totals(ElementCount(SizesOf(shape, kept)), starts);
  std::vector<Words> results(count, Words(ElementCount(node.types[0].shape)));
  for (size_t i = 0; i < places.size(); ++i) {
    Words& total = totals[places[i]];
    for (size_t k = 0; k < count; ++k) total.push_back((*operands[k])[i]);
    const std::optional<Words> next = FoldRegion(node.regions[0], total);
    if (!next) return {};
    total = *next;
    for (size_t k = 0; k < count; ++k) results[k][node.As<op::Scan>() ? i : places[i]] = total[k];
  }
  return results;
}

bool MayBeKnown(const Node& node) {
  if (node.types.empty() || node.types.size() > kMaxKnownResults ||
      ElementCount(node.types[0].shape) > kMaxKnownElements)
    return false;
  if (const auto* constant = node.As<op::Constant>()) return !constant->weights;
  // Sums of floats depend on their order.
  if (node.As<op::Reduce>() || node.As<op::Scan>()) return !IsFloat(node.types[0].element);
  return IsAlias(node) || node.As<op::Splat>() || node.As<op::Undefined>() || node.As<op::Iota>() ||
         node.As<op::Lane>() || node.As<op::View>() || node.As<op::Update>();
}

// Each result, or none.
std::vector<Words> EvaluateNode(const Node& node, const Operands& operands) {
  const auto& [element, shape] = node.types[0];
  if (IsAlias(node)) return {*operands[0]};
  if (const auto* lane = node.As<op::Lane>()) return EvaluateLanes(*lane->instruction, operands);
  if (const auto* reduce = node.As<op::Reduce>()) {
    return EvaluateSweep(node, reduce->dimensions, operands);
  }
  if (const auto* scan = node.As<op::Scan>()) {
    return EvaluateSweep(node, {scan->dimension}, operands);
  }
  Words result(ElementCount(shape), SplatBits(node.result()).value_or(0));
  if (const auto* constant = node.As<op::Constant>()) {
    for (size_t i = 0; i < result.size(); ++i) result[i] = LaneBitsAt(element, constant->bytes, i);
  } else if (const auto* iota = node.As<op::Iota>()) {
    const Shape places = PlacesIn({1}, shape, {{0, {{iota->dimension, 1}}}}, operands);
    result.assign(places.begin(), places.end());
  } else if (const auto* view = node.As<op::View>()) {
    const Shape places = PlacesIn(node.operands[0].shape(), shape, view->coordinates, operands);
    for (size_t i = 0; i < places.size(); ++i) result[i] = operands[0]->at(places[i]);
  } else if (const auto* update = node.As<op::Update>()) {
    const Shape places = PlacesIn(shape, node.operands[1].shape(), update->coordinates, operands);
    result = *operands[0];
    for (size_t i = 0; i < places.size(); ++i) result.at(places[i]) = (*operands[1])[i];
  }
  return {result};
}

// Of a result of a node that may be known.
int KeyOf(Value value) { return value.node->id * kMaxKnownResults + value.index; }

}  // namespace

std::optional<Words> KnownValues::Evaluate(const Node& node) const {
  Operands operands;
  for (const Value operand : node.operands) operands.push_back(&*by_node_.at(KeyOf(operand)));
  const std::vector<Words> results = EvaluateNode(node, operands);
  if (results.empty()) return std::nullopt;
  Words all;
  for (const Words& result : results) all.insert(all.end(), result.begin(), result.end());
  return all;
}

// Depth first with a stack of its own, since a chain may be as long as the model.
const Words* KnownValues::LanesOf(Value value) {
  if (!MayBeKnown(*value.node)) return nullptr;
  for (std::vector<const Node*> path = {value.node}; by_node_.count(KeyOf(value)) == 0;) {
    const Node& node = *path.back();
    bool may_be_known = held_lanes_ < kMaxHeldLanes;
    const Node* unseen = nullptr;
    for (const Value operand : node.operands) {
      may_be_known = may_be_known && MayBeKnown(*operand.node);
      const auto seen = by_node_.find(KeyOf(operand));
      if (seen == by_node_.end()) unseen = operand.node;
      may_be_known &= seen == by_node_.end() || seen->second.has_value();
    }
    if (may_be_known && unseen != nullptr) {
      path.push_back(unseen);
      continue;
    }
    // The results have one shape, and come one after another.
    const std::optional<Words> all = may_be_known ? Evaluate(node) : std::nullopt;
    const int64_t count = ElementCount(node.types[0].shape);
    for (size_t i = 0; i < node.types.size(); ++i) {
      std::optional<Words>& lanes = by_node_[KeyOf(node.result(i))];
      if (all)
        held_lanes_ +=
            lanes.emplace(all->begin() + i * count, all->begin() + (i + 1) * count).size();
    }
    path.pop_back();
  }
  const std::optional<Words>& lanes = by_node_.at(KeyOf(value));
  return lanes ? &*lanes : nullptr;
}

std::optional<std::vector<int64_t>> KnownValues::Integers(const Tensor& x) {
  x.Require(!IsFloat(x.element()), "it needs integers for shapes, axes, counts and indices");
  const Words* low = LanesOf(x.low().value());
  const Words* high = x.wide() ? LanesOf(x.high().value()) : low;
  if (low == nullptr || high == nullptr) return std::nullopt;
  std::vector<int64_t> integers(low->begin(), low->end());
  for (size_t i = 0; i < integers.size(); ++i) {
    if (x.wide()) {
      integers[i] |= uint64_t{(*high)[i]} << 32;
    } else if (IsSigned(x.element())) {
      integers[i] = static_cast<int32_t>(integers[i]);
    }
  }
  return integers;
}

std::optional<std::vector<double>> KnownValues::Reals(const Tensor& x) {
  const Words* lanes = LanesOf(Convert(Rounded(x), ElementType::kF32).value());
  if (lanes == nullptr) return std::nullopt;
  std::vector<double> reals;
  for (const uint32_t bits : *lanes) reals.push_back(BitCast<float>(bits));
  return reals;
}

Tensor KnownValues::Folded(const Tensor& x) {
  GraphBuilder& builder = x.builder();
  return MapParts(x, [&](Value part) {
    const Words* lanes = part.node->operands.empty() ? nullptr : LanesOf(part);
    if (lanes == nullptr || lanes->empty()) return part;
    if (lanes->size() == 1) return builder.Splat(part.type(), lanes->front());
    if (IsFloat(part.element())) return part;
    std::string bytes;
    for (const uint32_t& bits : *lanes) {
      bytes.append(reinterpret_cast<const char*>(&bits), BytesOf(part.element()));
    }
    return builder.Constant(part.type(), std::move(bytes));
  });
}

}  // namespace tpuvp::compiler::onnx
