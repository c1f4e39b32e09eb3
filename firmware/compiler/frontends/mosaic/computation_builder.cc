#include "firmware/compiler/frontends/mosaic/computation_builder.h"

#include <algorithm>

#include "firmware/compiler/frontends/mosaic/rules/vector_rules.h"
#include "firmware/compiler/ir/fusion/scalar_values.h"

namespace tpuvp::compiler::mosaic {

ComputationBuilder::ComputationBuilder(KernelWriter& writer)
    : writer_(writer), builder_(writer.site().file, writer.site().builder.limits()) {}

GraphBuilder& ComputationBuilder::graph() {
  const Origin& origin = writer_.origin();
  if (std::exchange(origin_line_, origin.line) != origin.line) builder_.StartOrigin(origin);
  return builder_;
}

Value ComputationBuilder::FromScalar(const Expr& scalar, ElementType element) {
  if (scalar.constant()) return graph().Splat({element, {}}, *scalar.constant());
  const Value parameter = graph().Parameter({element, {}});
  computation_.scalars[parameter] = scalar;
  return parameter;
}

std::optional<Expr> ComputationBuilder::AsScalar(Value value) const {
  if (const std::optional<uint32_t> bits = SplatBits(value))
    return Expr(static_cast<int32_t>(*bits));
  if (const auto given = computation_.scalars.find(value); given != computation_.scalars.end())
    return given->second;
  const auto* lane = value.node->As<op::Lane>();
  if (lane == nullptr || !HasScalarForm(*lane->instruction)) return std::nullopt;
  std::vector<Expr> operands;
  for (const Value operand : value.node->operands) {
    const std::optional<Expr> scalar = AsScalar(operand);
    if (!scalar) return std::nullopt;
    operands.push_back(*scalar);
  }
  return ScalarForm(*lane->instruction, operands);
}

// Each access has a parameter of its own, so that the graph takes no two for the same.
std::pair<Value, Position> ComputationBuilder::Locate(const Ref& stored) {
  writer_.Require(writer_.SpaceOf(stored) == MemorySpace::kVmem,
                  "it needs a ref in VMEM; copy the data there first");
  const int64_t bytes = writer_.kernel().buffers[stored.buffer].bytes;
  const Value whole = graph().Parameter({stored.element, {bytes / BytesOf(stored.element)}});
  computation_.buffers[whole] = stored.buffer;
  Position position{0, {}, FromScalar(stored.offset, ElementType::kI32)};
  if (const std::optional<int64_t> offset = stored.offset.constant()) position = {*offset};
  for (size_t i = 0; i < stored.strides.size(); ++i) {
    if (!stored.extents[i].Is(1))
      position.terms.push_back({static_cast<int>(i), stored.strides[i]});
  }
  return {whole, position};
}

Deferred ComputationBuilder::Read(const Ref& ref) {
  const Ref stored = ref.AsStored();
  const auto [whole, position] = Locate(stored);
  const Value loaded = graph().View(whole, stored.shape().value(), {position});
  loads_.push_back(ref);
  return {Reinterpreted(graph(), loaded, ref.element), {{loads_.size() - 1, true}}};
}

bool ComputationBuilder::IsSpoiltBy(const Deferred& deferred, const Ref& store) const {
  return std::any_of(deferred.loads.begin(), deferred.loads.end(),
                     [&](const auto& load) { return MayOverlap(loads_[load.first], store); });
}

// The builder would drop a move that keeps the type.
Value ComputationBuilder::CopyOf(Value value) {
  return graph().Add(op::Lane{FindVectorOp("v.move")}, {value}, value.type());
}

Deferred ComputationBuilder::Settled(const Deferred& deferred) {
  const bool is_memory = Underlying(deferred.value).node->As<op::Parameter>() != nullptr;
  return {graph().Barrier(is_memory ? CopyOf(deferred.value) : deferred.value), {}};
}

void ComputationBuilder::Write(const Ref& ref, Deferred deferred) {
  const auto is_overtaken = [&](const std::pair<const int, bool>& load) {
    const Ref& source = loads_[load.first];
    return MayOverlap(source, ref) && !(load.second && Coincide(source, ref));
  };
  if (std::any_of(deferred.loads.begin(), deferred.loads.end(), is_overtaken))
    deferred = Settled(deferred);
  const Ref stored = ref.AsStored();
  const auto [whole, position] = Locate(stored);
  // Only for its check that the positions lie inside the buffer.
  graph().View(whole, stored.shape().value(), {position});
  // The builder would take an update of everything for no update.
  Values operands = {whole, Reinterpreted(graph(), deferred.value, stored.element)};
  Coordinate place{position.offset, position.terms};
  if (position.dynamic.node != nullptr) {
    place.dynamic_operand = operands.size();
    operands.push_back(position.dynamic);
  }
  results_.push_back(graph().Add(op::Update{{place}}, std::move(operands), whole.type()));
}

Ref ComputationBuilder::Save(Value value) {
  const Node& maker = *Underlying(value).node;
  const bool has_memory = maker.As<op::Parameter>() || maker.As<op::Update>();
  const Value saved = has_memory ? CopyOf(value) : Underlying(value);
  const auto [entry, is_new] = computation_.buffers.try_emplace(saved);
  if (is_new) {
    entry->second = writer_.NewTemporary(MemorySpace::kVmem, value.type().bytes());
    results_.push_back(saved);
  }
  return Ref::Dense(entry->second, value.type());
}

void ComputationBuilder::Finish() && {
  if (results_.empty()) return;
  computation_.graph = builder_.Finish(std::move(results_));
  for (const std::string& notice : computation_.graph.manifest.notices)
    writer_.site().builder.AddNotice(notice);
  writer_.AddComputation(std::move(computation_));
}

}  // namespace tpuvp::compiler::mosaic
