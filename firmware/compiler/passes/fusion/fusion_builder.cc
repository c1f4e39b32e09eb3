#include "firmware/compiler/passes/fusion/fusion_builder.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "firmware/compiler/ir/graph/combiners.h"
#include "firmware/compiler/kernels/vector_program.h"
#include "firmware/compiler/passes/fusion/axis_factors.h"
#include "models/arch/isa/commands/vector.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

// Past these a fusion is cut in two. The tiles of all inputs share VMEM.
constexpr size_t kMaxInputs = 12;
constexpr size_t kMaxNodes = 300;
// Up to this many instructions are repeated along a broadcast, however long it is.
constexpr int kRepeatableInstructions = 4;
// A matmul's operand has at least this many elements for each of its scales and zero points.
constexpr int64_t kLeastScaledElements = 16;
// A shorter row leaves nearly all lanes idle.
constexpr int64_t kLeastRowElements = 8;

// A store of this type rounds anyway.
int WithoutRounding(const Fusion& fusion, int term, ElementType type) {
  const VectorOpInfo* last = fusion.terms[term].instruction;
  const bool rounds = last != nullptr && last->mnemonic == "v.round." + std::string(NameOf(type));
  return rounds ? fusion.terms[term].operands[0] : term;
}

void PutLargestInputFirst(Fusion& fusion) {
  const auto positions = [&](const Access& input) {
    double count = 1;
    for (const auto& [axis, step] : input.element.steps) count *= fusion.axes[axis].extent;
    return count;
  };
  const auto largest = std::max_element(
      fusion.inputs.begin(), fusion.inputs.end(),
      [&](const Access& a, const Access& b) { return positions(a) < positions(b); });
  const uint32_t number = largest - fusion.inputs.begin();
  std::iter_swap(fusion.inputs.begin(), largest);
  for (Term& term : fusion.terms) {
    if (term.kind == Term::Kind::kInput && (term.number == 0 || term.number == number))
      term.number = number - term.number;
  }
}

// One try at a fusion. It stops at the first value to store or axis to split.
class FusionBuilder {
 public:
  FusionBuilder(const FusionContext& context, AxisFactors& factors)
      : context_(context), factors_(factors) {}

  void BuildRoot(Value root) {
    const Node& node = *root.node;
    fusion_.origin = node.origin;
    fusion_.fills_one_sublane = context_.stored.CutsThroughTiles(node);
    root_ = &node;
    if (const auto* update = node.As<op::Update>()) {
      const Index index = factors_.AddParallel(node, node.operands[1].shape(), fusion_);
      AddOutput(root, Follow(node, update->coordinates, index), Build(node.operands[1], index));
      KeepUpdateApartFromBase(node);
      return;
    }
    const Index index = factors_.AddParallel(node, root.shape(), fusion_);
    if (context_.scalars.IsComputed(root)) {
      AddOutput(root, index, AddScalar(root));
    } else if (node.As<op::Scan>() || node.As<op::Reduce>()) {
      const std::vector<int> terms =
          node.As<op::Scan>() ? BuildScan(node, index) : BuildReduce(node, index);
      for (size_t i = 0; i < terms.size(); ++i) AddOutput(node.result(i), index, terms[i]);
    } else {
      AddOutput(root, index, Expand(root, index));
    }
    if (!stopped() && (fusion_.inputs.size() > kMaxInputs || !FitsOneCommand(fusion_))) Halve();
  }

  void BuildLocation(Value value) {
    fusion_.inputs.push_back(Locate(value, Index(value.shape().size())));
  }

  bool wants_retry() const { return split_; }

  FusionAttempt Finish() {
    if (obstacle_) return {std::nullopt, obstacle_};
    if (fusion_.product || !context_.policy.has_tiled_layouts) MergeAxes(fusion_);
    return {std::move(fusion_), std::nullopt};
  }

 private:
  bool stopped() const { return obstacle_ || split_; }

  int Stop(Value obstacle) {
    if (!stopped()) obstacle_ = obstacle;
    return 0;
  }

  void Halve() {
    if (!inlined_.empty()) Stop(*std::next(inlined_.begin(), inlined_.size() / 2));
  }

  std::optional<Index> ReindexOrStop(const Index& index, const Shape& from, const Shape& to,
                                     Value obstacle) {
    Reindexed found = Reindex(index, from, to, fusion_.Extents());
    if (found.index || stopped()) return std::move(found.index);
    if (!found.split || (IsReduced(found.split->axis) && ReducedAxes().size() >= kMaxReducedAxes)) {
      Stop(obstacle);
      return std::nullopt;
    }
    factors_.Split(*found.split);
    split_ = true;
    return std::nullopt;
  }

  bool IsReduced(int axis) const { return fusion_.axes[axis].role == Axis::Role::kReduced; }
  std::vector<int> ReducedAxes() const { return fusion_.AxesOf(Axis::Role::kReduced); }

  int Add(Term term) { return AddTerm(std::move(term), fusion_); }

  int AddApply(const VectorOpInfo* instruction, std::vector<int> operands) {
    if (instruction->code == VectorCode("v.move")) return operands[0];
    return Add({Term::Kind::kApply, 0, instruction, std::move(operands)});
  }

  int AddScalar(Value value) {
    if (const auto* splat = value.node->As<op::Splat>()) {
      return Add({Term::Kind::kConstant, splat->lane_bits});
    }
    return AddIntegerTerm({0, {}, {{value, 1}}}, fusion_);
  }

  int AddInput(Access access) {
    const auto [entry, is_new] = input_terms_.try_emplace(access);
    if (is_new) entry->second = AddInputTerm(std::move(access), fusion_);
    return entry->second;
  }

  Access AccessTo(Value tensor, Shape shape, Index index) const {
    if (context_.stored.IsTransposed(tensor)) {
      std::iter_swap(shape.end() - 1, shape.end() - 2);
      std::iter_swap(index.end() - 1, index.end() - 2);
    }
    return {tensor, Flatten(index, shape)};
  }

  void AddOutput(Value tensor, const Index& index, int term) {
    if (stopped()) return;
    fusion_.outputs.push_back({AccessTo(tensor, tensor.shape(), index),
                               WithoutRounding(fusion_, term, tensor.element())});
  }

  // A kernel that read what it overwrites could not work in place.
  void KeepUpdateApartFromBase(const Node& node) {
    const Value update = Underlying(node.operands[1]);
    const std::vector<Value> read = fusion_.TensorsRead();
    if (stopped() || context_.stored.IsStored(update)) return;
    if (std::count(read.begin(), read.end(), Underlying(node.operands[0])) != 0 ||
        read.size() > kMaxInputs || !FitsOneCommand(fusion_)) {
      Stop(update);
    }
  }

  std::optional<Access> AccessIfStored(Value value, const Index& index) const {
    const Value tensor = Underlying(value);
    if (!context_.stored.IsStored(tensor)) return std::nullopt;
    return AccessTo(tensor, value.shape(), index);
  }

  // The position in its operand that a View, Reshape or Barrier shows.
  std::optional<Index> LookThrough(const Node& node, const Index& index) {
    if (const auto* view = node.As<op::View>()) {
      // Keeping a slice costs less than keeping the whole tensor from being updated in place.
      if (root_ != nullptr && context_.stored.IsSliceOverwrittenBefore(node, *root_))
        Stop(node.result());
      return Follow(node, view->coordinates, index);
    }
    // Small inputs, such as packed zero points, must not cut up the rows of a matmul's operand.
    const Shape& inner = node.operands[0].shape();
    if (node.As<op::Reshape>() && !inner.empty() && inner.back() > 1 &&
        inner.back() < std::min(kLeastRowElements, node.types[0].shape.back()) &&
        ElementCount(inner) <= produced_elements_ / kLeastScaledElements)
      Stop(node.operands[0]);
    return ReindexOrStop(index, node.types[0].shape, inner, node.operands[0]);
  }

  // For what is read straight from memory.
  Access Locate(Value value, Index index) {
    while (!stopped()) {
      if (std::optional<Access> access = AccessIfStored(value, index)) return std::move(*access);
      const Node& node = *value.node;
      if (node.As<op::Pad>()) return LocatePadded(node, std::move(index));
      if (!node.As<op::View>() && Underlying(value) == value) {
        Stop(value);
      } else if (std::optional<Index> inner = LookThrough(node, index)) {
        index = std::move(*inner);
        value = node.operands[0];
      }
    }
    return {};
  }

  // The padded tensor is stored unless each of its borders is as Border demands.
  Access LocatePadded(const Node& node, Index index) {
    const op::Pad& pad = *node.As<op::Pad>();
    const Shape& shape = node.operands[0].shape();
    std::vector<Border> borders;
    for (size_t i = 0; i < index.size(); ++i) {
      Affine& position = index[i];
      position.constant -= pad.low[i];
      if (shape[i] == node.types[0].shape[i]) continue;
      int64_t last = position.constant;
      bool is_simple = position.dynamic.empty();
      for (const auto& [axis, step] : position.steps) {
        last += step * (fusion_.axes[axis].extent - 1);
        const auto uses = [axis = axis](const Affine& other) { return other.StepOf(axis) != 0; };
        is_simple &= step > 0 && std::count_if(index.begin(), index.end(), uses) == 1;
      }
      if (is_simple && position.constant >= 0 && last < shape[i]) continue;
      if (!is_simple || position.steps.empty()) Stop(node.result());
      borders.push_back({position, shape[i]});
    }
    Access access = Locate(node.operands[0], std::move(index));
    if (!access.borders.empty()) Stop(node.operands[0]);
    access.borders = std::move(borders);
    access.fill_bits = pad.lane_bits;
    return access;
  }

  int Build(Value value, const Index& index) {
    if (stopped()) return 0;
    const auto found = built_.find({value, index});
    if (found != built_.end()) return found->second;
    int term = 0;
    if (context_.scalars.InRegister(value) || value.node->As<op::Splat>()) {
      term = AddScalar(value);
    } else if (std::optional<Access> access = AccessIfStored(value, index)) {
      term = AddInput(std::move(*access));
    } else {
      const Node& node = *value.node;
      if (Underlying(value) == value && !node.As<op::Iota>()) inlined_.insert(value);
      if (!node.As<op::View>() && ++visits_ > kMaxNodes) Halve();
      const bool stores = node.As<op::Lane>() && (RepeatsMacs(value) || IsCostlyToRepeat(value));
      term = stores ? Stop(value) : Expand(value, index);
    }
    return built_[{value, index}] = term;
  }

  double LanePositions() const {
    double positions = 1;
    for (const Axis& axis : fusion_.axes) {
      if (axis.role != Axis::Role::kContracted && axis.role != Axis::Role::kIndexed)
        positions *= axis.extent;
    }
    return positions;
  }

  // The report counts MACs as they run, so each must run once.
  bool RepeatsMacs(Value value) {
    return CountsMacs(value.node->As<op::Lane>()->instruction->code) &&
           (!multiplied_.insert(value).second || LanePositions() > ElementCount(value.shape()));
  }

  bool IsCostlyToRepeat(Value value) const {
    const StoredValues::Weight weight = context_.stored.WeightOf(value);
    const double positions = LanePositions();
    // Outside a sweep, and after a reduction, a value is computed once a row.
    return !weight.reduces && weight.instructions > kRepeatableInstructions &&
           positions >= 2.0 * ElementCount(value.shape()) &&
           positions * weight.instructions > context_.policy.kernel_instructions;
  }

  // Then a reciprocal once a row does, with an error far below what a 16-bit result keeps.
  bool DividesByRowStatistic(const Node& node) const {
    return node.As<op::Lane>()->instruction->code == VectorCode("v.fdiv") &&
           node.types[0].element == ElementType::kBf16 && node.operands[1].node->As<op::View>() &&
           context_.stored.WeightOf(node.operands[1]).reduces;
  }

  // As a pool and a depthwise convolution do. Under any policy, they take an epilogue.
  static bool SweepsWindows(const Node& reduce) {
    const Node* node = reduce.operands[0].node;
    while (node->As<op::Lane>()) node = node->operands[0].node;
    const auto* view = node->As<op::View>();
    return view && std::any_of(view->coordinates.begin(), view->coordinates.end(),
                               [](const Coordinate& place) { return place.terms.size() > 1; });
  }

  bool RootOnlyConverts(const Node& reduce) const {
    const Node* node = root_;
    while (node != nullptr && node->operands.size() == 1 &&
           (node->As<op::Lane>() || node->As<op::Reshape>()))
      node = node->operands[0].node;
    return node == &reduce;
  }

  int Expand(Value value, const Index& index) {
    const Node& node = *value.node;
    if (node.As<op::Splat>()) return AddScalar(value);
    if (const auto* iota = node.As<op::Iota>())
      return AddIntegerTerm(index[iota->dimension], fusion_);
    if (lookup_node_ != nullptr && (node.As<op::Dot>() || node.As<op::Reduce>()))
      return Stop(value);
    if (node.As<op::Pad>()) {
      Access access = LocatePadded(node, index);
      return stopped() ? 0 : AddInput(std::move(access));
    }
    if (node.As<op::Dot>()) return BuildProduct(node, index);
    if (node.As<op::Lookup>()) return BuildLookup(node, index);
    if (node.As<op::Reduce>()) {
      if (!context_.policy.fuse_reductions && !context_.stored.LiesBetweenProducts(node) &&
          !SweepsWindows(node) && !RootOnlyConverts(node))
        return Stop(value);
      const std::vector<int> terms = BuildReduce(node, index);
      for (size_t i = 0; i < terms.size(); ++i) built_[{node.result(i), index}] = terms[i];
      return stopped() ? 0 : terms[value.index];
    }
    if (const auto* lane = node.As<op::Lane>()) {
      std::vector<int> operands;
      for (const Value operand : node.operands) operands.push_back(Build(operand, index));
      if (!stopped() && DividesByRowStatistic(node)) {
        const int one = Add({Term::Kind::kConstant, BitCast<uint32_t>(1.0F)});
        return AddApply(FindVectorOp("v.fmul"),
                        {operands[0], AddApply(lane->instruction, {one, operands[1]})});
      }
      return AddApply(lane->instruction, std::move(operands));
    }
    const std::optional<Index> inner = LookThrough(node, index);
    return inner ? Build(node.operands[0], *inner) : 0;
  }

  // A fusion with a lookup is elementwise, and has no other. One that is broadcast is stored.
  int BuildLookup(const Node& node, const Index& index) {
    const int row = Build(node.operands[1], {index[0], index[1]});
    const bool is_alone =
        product_node_ == nullptr && lookup_node_ == nullptr && ReducedAxes().empty();
    if (!is_alone || ElementCount(fusion_.Extents()) > ElementCount(node.types[0].shape))
      Stop(&node == root_ ? node.operands[1] : node.result());
    if (stopped()) return 0;
    lookup_node_ = &node;
    const Value table = node.operands[0];
    const Affine position = Affine::OfAxis(fusion_.axes.size());
    fusion_.axes.push_back({table.shape()[1], Axis::Role::kIndexed});
    fusion_.inputs.push_back(AccessIfStored(table, {index[0], position, index[2]}).value());
    return Add(
        {Term::Kind::kLookup, static_cast<uint32_t>(fusion_.inputs.size() - 1), nullptr, {row}});
  }

  // Gives the accumulators as they are after the sweep or, for a scan, at each position.
  std::vector<int> AddSweep(const Node& node, const Index& input_index, bool has_axes) {
    const size_t count = node.types.size();
    Sweep sweep;
    std::vector<int> arguments(2 * count);
    for (size_t i = 0; i < count; ++i) {
      arguments[i] = Build(node.operands[count + i], {});
      arguments[count + i] = Build(node.operands[i], input_index);
      sweep.starts.push_back(arguments[i]);
    }
    if (stopped()) return {};
    if (!has_axes) return AddRegionTerms(node.regions[0], arguments, fusion_);
    for (size_t i = 0; i < count; ++i) {
      arguments[i] = Add({Term::Kind::kAccumulator, static_cast<uint32_t>(fusion_.sweeps.size())});
      sweep.accumulators.push_back(arguments[i]);
    }
    sweep.updates = AddRegionTerms(node.regions[0], arguments, fusion_);
    fusion_.origin = node.origin;
    fusion_.scans = node.As<op::Scan>() != nullptr;
    std::vector<int> results = sweep.accumulators;
    if (!fusion_.scans) {
      for (int& result : results) result = Add({Term::Kind::kReduced, 0, nullptr, {result}});
      sweep.cross_lane = CrossLaneForm(SoleInstructionOf(node.regions[0]));
    }
    if (sweep.cross_lane != nullptr) results[0] = CountStartOnce(sweep, results[0]);
    fusion_.sweeps.push_back(std::move(sweep));
    return results;
  }

  // Every lane starts its own sum, so a start other than zero is added afterwards.
  int CountStartOnce(Sweep& sweep, int total) {
    const VectorOpInfo* instruction = fusion_.terms[sweep.updates[0]].instruction;
    const int start = sweep.starts[0];
    const bool sums =
        instruction->code == VectorCode("v.add") || instruction->code == VectorCode("v.fadd");
    const Term& term = fusion_.terms[start];
    if (!sums || (term.kind == Term::Kind::kConstant && term.number == 0)) return total;
    sweep.starts[0] = Add({Term::Kind::kConstant, 0});
    return AddApply(instruction, {start, total});
  }

  std::vector<int> BuildScan(const Node& node, const Index& index) {
    const Affine& along = index[node.As<op::Scan>()->dimension];
    for (const auto& [axis, step] : along.steps) fusion_.axes[axis].role = Axis::Role::kReduced;
    return AddSweep(node, index, !along.steps.empty());
  }

  // All reductions of a fusion sweep the same axes: new ones, or those that the result is broadcast
  // along, as in a softmax.
  std::optional<Index> ReducedIndex(const Node& node, const Index& index, const Shape& sizes) {
    const std::vector<int> unused = AxesUnusedBy(index, fusion_);
    Index position;
    if (unused.empty() && ReducedAxes().empty()) {
      for (const int dimension : node.As<op::Reduce>()->dimensions) {
        position.push_back(factors_.AddSummed(node, dimension, Axis::Role::kReduced, fusion_));
      }
      return position;
    }
    Shape extents;
    for (const int axis : unused) {
      position.push_back(Affine::OfAxis(axis));
      extents.push_back(fusion_.axes[axis].extent);
    }
    if (ElementCount(extents) != ElementCount(sizes) || unused.size() > kMaxReducedAxes ||
        (!ReducedAxes().empty() && ReducedAxes() != unused)) {
      Stop(node.result());
      return std::nullopt;
    }
    for (const int axis : unused) fusion_.axes[axis].role = Axis::Role::kReduced;
    return ReindexOrStop(position, extents, sizes, node.result());
  }

  std::vector<int> BuildReduce(const Node& node, const Index& index) {
    if (product_node_ != nullptr) Stop(product_node_->result());
    if (stopped()) return {};
    const std::vector<int>& dimensions = node.As<op::Reduce>()->dimensions;
    const Shape& shape = node.operands[0].shape();
    Shape sizes;
    for (const int dimension : dimensions) sizes.push_back(shape[dimension]);
    const bool has_axes = ElementCount(sizes) > 1;
    const std::optional<Index> reduced =
        has_axes ? ReducedIndex(node, index, sizes) : Index(sizes.size());
    if (!reduced) return {};
    Index input_index;
    auto kept = index.begin();
    for (size_t dimension = 0; dimension < shape.size(); ++dimension) {
      const size_t place =
          std::find(dimensions.begin(), dimensions.end(), dimension) - dimensions.begin();
      input_index.push_back(place < dimensions.size() ? (*reduced)[place] : *kept++);
    }
    return AddSweep(node, input_index, has_axes);
  }

  // A matmul's operand: where it lies, or else the largest input of the work that makes it.
  Access LocateFactor(Value value, Index index, std::optional<Producer>& producer) {
    while (!stopped() && !AccessIfStored(value, index) &&
           (value.node->As<op::View>() || IsAlias(*value.node))) {
      if (std::optional<Index> inner = LookThrough(*value.node, index)) index = std::move(*inner);
      value = value.node->operands[0];
    }
    if (stopped() || AccessIfStored(value, index) || !value.node->As<op::Lane>())
      return Locate(value, std::move(index));

    Fusion own;
    own.axes = fusion_.axes;
    std::swap(own, fusion_);
    const auto outer_built = std::exchange(built_, {});
    const auto outer_inputs = std::exchange(input_terms_, {});
    const auto outer_inlined = inlined_;
    produced_elements_ = ElementCount(value.shape());
    const int result = Expand(value, index);
    produced_elements_ = 0;
    std::swap(own, fusion_);
    built_ = outer_built;
    input_terms_ = outer_inputs;
    inlined_ = outer_inlined;
    if (stopped()) return {};
    own.outputs.push_back({{}, WithoutRounding(own, result, value.element())});
    if (own.inputs.empty() || !own.sweeps.empty() || !FitsOneCommand(own)) {
      Stop(value);
      return {};
    }
    PutLargestInputFirst(own);
    producer = {value.element(),
                {own.inputs.begin() + 1, own.inputs.end()},
                own.integers,
                own.terms,
                own.outputs[0].term};
    return own.inputs[0];
  }

  // Matrices of a batch that all meet the same one, as repeated key heads do, make one larger
  // matrix.
  void ShareRepeatedMatrices(const Product& product) {
    const auto varies = [&](const Access& first, const std::optional<Producer>& producer,
                            int axis) {
      const auto steps = [axis](const Affine& affine) { return affine.StepOf(axis) != 0; };
      const auto reads = [&](const Access& access) { return steps(access.element); };
      return reads(first) || (producer && (std::any_of(producer->further_inputs.begin(),
                                                       producer->further_inputs.end(), reads) ||
                                           std::any_of(producer->integers.begin(),
                                                       producer->integers.end(), steps)));
    };
    for (const int axis : fusion_.AxesOf(Axis::Role::kBatch)) {
      const bool in_lhs = varies(product.lhs, product.producers[0], axis);
      const bool in_rhs = varies(product.rhs, product.producers[1], axis);
      if (in_lhs != in_rhs)
        fusion_.axes[axis].role = in_lhs ? Axis::Role::kRow : Axis::Role::kColumn;
    }
  }

  int BuildProduct(const Node& node, const Index& index) {
    if (product_node_ != nullptr || !ReducedAxes().empty() ||
        !CoversOnce(index, node.types[0].shape, fusion_)) {
      return Stop(node.result());
    }
    product_node_ = &node;
    const op::Dot& dot = *node.As<op::Dot>();
    if (dot.is_convolution)
      fusion_.tap_features = node.operands[0].shape()[dot.lhs_contracting.back()];
    using Slots = std::vector<std::optional<Affine>>;
    Slots lhs(node.operands[0].shape().size());
    Slots rhs(node.operands[1].shape().size());
    auto next = index.begin();
    const auto take = [&](Axis::Role role) {
      for (const auto& [axis, step] : next->steps) fusion_.axes[axis].role = role;
      return *next++;
    };
    for (size_t i = 0; i < dot.lhs_batch.size(); ++i) {
      lhs[dot.lhs_batch[i]] = rhs[dot.rhs_batch[i]] = take(Axis::Role::kBatch);
    }
    for (size_t i = 0; i < dot.lhs_contracting.size(); ++i) {
      lhs[dot.lhs_contracting[i]] = rhs[dot.rhs_contracting[i]] =
          factors_.AddSummed(node, dot.lhs_contracting[i], Axis::Role::kContracted, fusion_);
    }
    Product product{{}, {}, dot.f32_passes};
    const auto locate = [&](int operand, const Slots& slots, Axis::Role role) {
      Index position;
      for (const std::optional<Affine>& slot : slots) position.push_back(slot ? *slot : take(role));
      return LocateFactor(node.operands[operand], std::move(position), product.producers[operand]);
    };
    product.lhs = locate(0, lhs, Axis::Role::kRow);
    product.rhs = locate(1, rhs, Axis::Role::kColumn);
    if (!context_.policy.has_tiled_layouts) ShareRepeatedMatrices(product);
    fusion_.product = std::move(product);
    fusion_.origin = node.origin;
    return Add({Term::Kind::kProduct});
  }

  const FusionContext& context_;
  AxisFactors& factors_;
  Fusion fusion_;
  std::map<std::pair<Value, Index>, int> built_;
  std::map<Access, int> input_terms_;
  std::set<Value> inlined_;
  std::set<Value> multiplied_;
  size_t visits_ = 0;
  // Of the operand whose producer is being built.
  int64_t produced_elements_ = 0;
  const Node* root_ = nullptr;
  const Node* product_node_ = nullptr;
  const Node* lookup_node_ = nullptr;
  std::optional<Value> obstacle_;
  bool split_ = false;
};

FusionAttempt TryUntilAxesFit(void (FusionBuilder::*build)(Value), Value value,
                              const FusionContext& context) {
  for (AxisFactors factors;;) {
    FusionBuilder builder(context, factors);
    (builder.*build)(value);
    if (!builder.wants_retry()) return builder.Finish();
  }
}

}  // namespace

FusionAttempt BuildFusion(Value root, const FusionContext& context) {
  return TryUntilAxesFit(&FusionBuilder::BuildRoot, root, context);
}

FusionAttempt LocateScalar(Value value, const FusionContext& context) {
  return TryUntilAxesFit(&FusionBuilder::BuildLocation, value, context);
}

}  // namespace tpuvp::compiler
