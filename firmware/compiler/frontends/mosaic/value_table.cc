#include "firmware/compiler/frontends/mosaic/value_table.h"

#include <algorithm>

#include "firmware/compiler/frontends/mosaic/packed_refs.h"
#include "firmware/compiler/frontends/mosaic/rules/vector_rules.h"

namespace tpuvp::compiler::mosaic {
namespace {

// A value is made again if its operations cost no more than this. So a load may be rearranged, and
// positions and scalars may go through a few instructions, as those of a mask do.
constexpr int kMostRecipeCost = 64;
constexpr int kLoadCost = 58;
constexpr int kInstructionCost = 7;

void AddLoads(const Deferred& operand, bool keeps_positions, Deferred& result) {
  for (const auto& [load, in_place] : operand.loads) {
    result.loads.try_emplace(load, true).first->second &= in_place && keeps_positions;
  }
}

}  // namespace

ValueTable::ValueTable(KernelWriter& writer, const Survey& survey)
    : writer_(writer), survey_(survey) {
  computation_.emplace(writer);
}

const Type& ValueTable::TypeOf(ValueId value) const {
  const Type* type = survey_.TypeOf(value);
  writer_.Require(type != nullptr, "it uses a value from outside the kernel");
  return *type;
}

void ValueTable::WithScope(const std::function<void()>& run) {
  computed_.emplace_back();
  run();
  computed_.pop_back();
}

void ValueTable::SetScalar(ValueId value, const Expr& scalar) {
  writer_.Require(TypeOf(value).kind == Type::Kind::kScalar, "a scalar is expected here");
  if (scalar.binary() == nullptr) {
    scalars_[value] = scalar;
    return;
  }
  const std::string text = ToString(scalar);
  for (const std::map<std::string, Expr>& scope : computed_) {
    if (const auto found = scope.find(text); found != scope.end()) {
      scalars_[value] = found->second;
      return;
    }
  }
  scalars_[value] = computed_.back()[text] = writer_.Keep(scalar);
}

void ValueTable::SetRef(ValueId value, Ref ref) {
  const Type& type = TypeOf(value);
  const auto fits = [](int64_t size, const Expr& extent) {
    return size == Type::kDynamicSize || extent.Is(size);
  };
  const Shape& shape = type.tensor->shape;
  writer_.Require(
      type.kind == Type::Kind::kMemref && type.tensor->element == ref.element &&
          std::equal(shape.begin(), shape.end(), ref.extents.begin(), ref.extents.end(), fits),
      "a ref does not have the type that is declared for it");
  refs_[value] = std::move(ref);
}

void ValueTable::SetStored(ValueId value, const Ref& home) {
  const TensorType& type = *TypeOf(value).tensor;
  const TensorType stored = home.element == type.element ? type : PackedType(type);
  writer_.Require(home.shape() == stored.shape && home.element == stored.element,
                  "a value does not have the type of its memory");
  recipes_[value] = {[this, home, element = type.element] {
                       return WithElements(computation_->Read(home), element);
                     },
                     kLoadCost};
}

Deferred ValueTable::WithElements(const Deferred& vector, ElementType element) {
  if (vector.value.element() == element) return vector;
  Deferred result{RowsBitcast(computation_->graph(), vector.value, element), {}};
  AddLoads(vector, /*keeps_positions=*/false, result);
  return result;
}

void ValueTable::Load(ValueId value, const Ref& ref, bool is_constant) {
  SetStored(value, ref);
  if (is_constant) return;
  VectorOf(value);
  recipes_.erase(value);
}

Deferred ValueTable::Apply(const Op& op) {
  const RuleKind kind = *KindOfRule(op.name);
  Deferred result;
  Values operands;
  for (const ValueId id : op.operands) {
    const Deferred operand = VectorOf(id);
    operands.push_back(operand.value);
    AddLoads(operand, kind == RuleKind::kElementwise || kind == RuleKind::kReshape, result);
  }
  result.value = ApplyRule(op, writer_.site().module, computation_->graph(), operands);
  return result;
}

void ValueTable::Compute(const Op& op) {
  const Deferred result = Apply(op);
  const Type& type = TypeOf(op.first_result);
  writer_.Require(type.kind != Type::Kind::kMemref, "it cannot give a ref");
  if (type.kind == Type::Kind::kScalar) {
    const auto is_in_core = [this](ValueId operand) { return scalars_.count(operand) != 0; };
    if (std::all_of(op.operands.begin(), op.operands.end(), is_in_core)) {
      const std::optional<Expr> scalar = computation_->AsScalar(result.value);
      if (scalar) return SetScalar(op.first_result, *scalar);
    }
    if (!IsFloat(type.tensor->element)) return SetScalar(op.first_result, Fetch(result));
  }
  open_[op.first_result] = result;
  NoteRecipe(op);
}

void ValueTable::NoteRecipe(const Op& op) {
  const RuleKind kind = *KindOfRule(op.name);
  if (kind == RuleKind::kOther) return;
  int cost = kind == RuleKind::kElementwise && !op.operands.empty() ? kInstructionCost : 1;
  for (const ValueId operand : op.operands) {
    if (scalars_.count(operand) != 0) continue;
    const auto found = recipes_.find(operand);
    if (found == recipes_.end()) return;
    cost += found->second.cost;
  }
  if (cost <= kMostRecipeCost)
    recipes_[op.first_result] = {[this, &op] { return Apply(op); }, cost};
}

Expr ValueTable::Fetch(const Deferred& scalar) {
  GraphBuilder& graph = computation_->graph();
  const ElementType lane = IsFloat(scalar.value.element()) ? ElementType::kF32 : ElementType::kI32;
  const Ref saved = computation_->Save(graph.Lane("v.move", lane, {scalar.value}));
  EndComputation();
  return writer_.FetchScalar(saved);
}

Expr ValueTable::ScalarOf(ValueId value) {
  if (const auto found = scalars_.find(value); found != scalars_.end()) return found->second;
  writer_.Require(TypeOf(value).kind == Type::Kind::kScalar, "a scalar is expected here");
  return Fetch(VectorOf(value));
}

std::vector<Expr> ValueTable::ScalarsOf(const std::vector<ValueId>& values) {
  std::vector<Expr> scalars;
  scalars.reserve(values.size());
  for (const ValueId value : values) scalars.push_back(ScalarOf(value));
  return scalars;
}

const Ref& ValueTable::RefOf(ValueId value) const {
  const auto found = refs_.find(value);
  writer_.Require(found != refs_.end(), "a ref is expected here");
  return found->second;
}

Deferred ValueTable::VectorOf(ValueId value) {
  if (const auto found = open_.find(value); found != open_.end()) return found->second;
  if (const auto found = scalars_.find(value); found != scalars_.end()) {
    return {computation_->FromScalar(found->second, TypeOf(value).tensor->element), {}};
  }
  const auto found = recipes_.find(value);
  writer_.Require(found != recipes_.end(), "a scalar or a vector is expected here");
  const Deferred made = found->second.make();
  return open_[value] = made;
}

void ValueTable::Write(const Ref& ref, Deferred deferred, ValueId stored, int first_live_position) {
  writer_.Require(ref.shape() == deferred.value.shape() && ref.element == deferred.value.element(),
                  "a value does not have the type of its memory");
  for (auto entry = open_.begin(); entry != open_.end();) {
    auto& [id, other] = *entry;
    if (survey_.LastUseOf(id) < first_live_position) {
      entry = open_.erase(entry);
      continue;
    }
    if (id != stored && computation_->IsSpoiltBy(other, ref)) other = computation_->Settled(other);
    ++entry;
  }
  computation_->Write(ref, std::move(deferred));
  // Loading it is cheaper than computing it again, or than storing it twice.
  if (open_.count(stored) != 0 && !SplatBits(open_[stored].value))
    open_[stored] = computation_->Read(ref);
}

void ValueTable::Store(ValueId value, const Ref& ref, const StoreOptions& options) {
  constexpr ValueId kNone = -1;
  Deferred stored = VectorOf(value);
  if (stored.value.element() != ref.element &&
      PackedType(stored.value.type()).element == ref.element) {
    writer_.Require(!options.mask && !options.adds,
                    "4-bit elements can only be stored as they are");
    return Write(ref, WithElements(stored, ref.element), kNone, position_ + 1);
  }
  if (!options.mask && !options.adds) return Write(ref, std::move(stored), value, position_ + 1);
  const Deferred old = computation_->Read(ref);
  AddLoads(old, /*keeps_positions=*/true, stored);
  if (options.adds) stored.value = Summed(computation_->graph(), old.value, stored.value);
  if (options.mask) {
    const Deferred mask = VectorOf(*options.mask);
    AddLoads(mask, /*keeps_positions=*/true, stored);
    stored.value = Selected(computation_->graph(), mask.value, stored.value, old.value);
  }
  Write(ref, std::move(stored), kNone, position_ + 1);
}

void ValueTable::StoreAll(const std::vector<std::pair<ValueId, Ref>>& stores) {
  for (const auto& [value, ref] : stores) VectorOf(value);
  for (const auto& [value, ref] : stores) Write(ref, VectorOf(value), value, position_);
}

void ValueTable::EndComputation() {
  for (const auto& [id, deferred] : std::exchange(open_, {})) {
    if (survey_.LastUseOf(id) >= position_ && recipes_.count(id) == 0)
      SetStored(id, computation_->Save(deferred.value));
  }
  std::move(*computation_).Finish();
  computation_.emplace(writer_);
}

}  // namespace tpuvp::compiler::mosaic
