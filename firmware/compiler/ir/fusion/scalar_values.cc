#include "firmware/compiler/ir/fusion/scalar_values.h"

#include <algorithm>

namespace tpuvp::compiler {
namespace {

Expr Shift(ScalarOp op, const Expr& value, const Expr& bits) {
  return Expr::Apply(op, value, bits);
}
Expr Signed(const Expr& value) {
  return Shift(ScalarOp::kSra, Shift(ScalarOp::kSll, value, 32), 32);
}
Expr Unsigned(const Expr& value) { return value & 0xffffffff; }

std::optional<Expr> TryScalarForm(uint8_t code, const Expr& a, const Expr& b, const Expr& c) {
  switch (code) {
    case VectorCode("v.move"):
      return a;
    case VectorCode("v.select"):
      return b + (c - b) * Not(a);
    case VectorCode("v.add"):
      return Signed(a + b);
    case VectorCode("v.sub"):
      return Signed(a - b);
    case VectorCode("v.mul"):
      return Signed(a * b);
    case VectorCode("v.mulh"):
      return Shift(ScalarOp::kSra, a * b, 32);
    case VectorCode("v.mulhu"):
      return Shift(ScalarOp::kSra, Unsigned(a) * Unsigned(b), 32);
    case VectorCode("v.div"):
      return Signed(a / b);
    case VectorCode("v.divu"):
      return Signed(Unsigned(a) / Unsigned(b));
    case VectorCode("v.rem"):
      return a % b;
    case VectorCode("v.remu"):
      return Signed(Unsigned(a) % Unsigned(b));
    case VectorCode("v.min"):
      return Min(a, b);
    case VectorCode("v.max"):
      return Max(a, b);
    case VectorCode("v.minu"):
      return Signed(Min(Unsigned(a), Unsigned(b)));
    case VectorCode("v.maxu"):
      return Signed(Max(Unsigned(a), Unsigned(b)));
    case VectorCode("v.and"):
      return a & b;
    case VectorCode("v.or"):
      return a | b;
    case VectorCode("v.xor"):
      return a ^ b;
    case VectorCode("v.sll"):
      return Signed(Shift(ScalarOp::kSll, a, Min(Unsigned(b), 32)));
    case VectorCode("v.srl"):
      return Signed(Shift(ScalarOp::kSrl, Unsigned(a), Min(Unsigned(b), 32)));
    case VectorCode("v.sra"):
      return Shift(ScalarOp::kSra, a, Min(Unsigned(b), 31));
    case VectorCode("v.eq"):
      return Equal(a, b);
    case VectorCode("v.ne"):
      return Not(Equal(a, b));
    case VectorCode("v.lt"):
      return Less(a, b);
    case VectorCode("v.le"):
      return Not(Less(b, a));
    case VectorCode("v.ltu"):
      return Less(Unsigned(a), Unsigned(b));
    case VectorCode("v.leu"):
      return Not(Less(Unsigned(b), Unsigned(a)));
    default:
      return std::nullopt;
  }
}

bool IsOneInteger(Value value) {
  return ElementCount(value.shape()) == 1 && !IsFloat(value.element());
}

// The values that the scalar core would compute a node from, if it can.
std::optional<std::vector<Value>> ScalarOperands(const Node& node) {
  if (node.types.size() != 1 || !IsOneInteger(node.result())) return std::nullopt;
  std::vector<Value> operands = node.operands;
  if (node.As<op::View>() && operands[0].node->As<op::Iota>()) {
    operands.erase(operands.begin());
    return operands;
  }
  const auto* lane = node.As<op::Lane>();
  const bool has_form = lane ? HasScalarForm(*lane->instruction)
                             : node.As<op::Splat>() || node.As<op::Iota>() || node.As<op::View>() ||
                                   node.As<op::PartitionId>() || node.As<op::Reshape>() ||
                                   node.As<op::Barrier>();
  if (!has_form || !std::all_of(operands.begin(), operands.end(), IsOneInteger))
    return std::nullopt;
  return operands;
}

}  // namespace

bool HasScalarForm(const VectorOpInfo& instruction) {
  return TryScalarForm(instruction.code, 0, 0, 0).has_value();
}

Expr ScalarForm(const VectorOpInfo& instruction, const std::vector<Expr>& operands) {
  const auto operand = [&](size_t i) { return i < operands.size() ? operands[i] : Expr(); };
  return TryScalarForm(instruction.code, operand(0), operand(1), operand(2)).value();
}

ScalarValues::ScalarValues(const Region& body, std::set<Value> given)
    : registers_(std::move(given)) {
  FindComputable(body);
  FindNeeded(body);
}

void ScalarValues::Set(Value value, bool in_register) {
  if (in_register) {
    registers_.insert(value);
  } else {
    registers_.erase(value);
  }
}

void ScalarValues::FindComputable(const Region& region) {
  for (const auto& node : region.nodes) {
    if (node->As<op::While>()) {
      FindCounters(*node);
    } else if (node->As<op::Case>()) {
      for (const Region& branch : node->regions) FindComputable(branch);
    } else if (const auto operands = ScalarOperands(*node)) {
      Set(node->result(), std::all_of(operands->begin(), operands->end(),
                                      [this](Value operand) { return InRegister(operand); }));
    }
  }
}

// Takes every carry that starts in a register for a counter, until its next value shows otherwise.
void ScalarValues::FindCounters(const Node& loop) {
  const int carries = loop.operands.size();
  for (bool settled = false; !settled;) {
    for (int i = 0; i < carries; ++i) {
      const bool counter = InRegister(loop.operands[i]) && !tensor_carries_.count(loop.result(i));
      Set(loop.result(i), counter);
      for (const Region& region : loop.regions) Set(region.parameters[i], counter);
    }
    for (const Region& region : loop.regions) FindComputable(region);
    settled = true;
    for (int i = 0; i < carries; ++i) {
      if (InRegister(loop.result(i)) && !InRegister(loop.regions[1].results[i])) {
        tensor_carries_.insert(loop.result(i));
        settled = false;
      }
    }
  }
}

void ScalarValues::FindNeeded(const Region& region) {
  for (const auto& node : region.nodes) {
    const size_t first_offset = node->As<op::View>() ? 1 : 2;
    if (node->As<op::View>() || node->As<op::Update>()) {
      for (size_t i = first_offset; i < node->operands.size(); ++i) Need(node->operands[i]);
    } else if (node->As<op::While>() || node->As<op::Case>()) {
      Need(node->As<op::Case>() ? node->operands[0] : node->regions[0].results[0]);
      for (const Region& inner : node->regions) FindNeeded(inner);
    }
  }
}

void ScalarValues::Need(Value value) {
  for (std::vector<Value> pending = {value}; !pending.empty();) {
    const Value next = pending.back();
    pending.pop_back();
    if (!registers_.insert(next).second) continue;
    if (const auto operands = ScalarOperands(*next.node)) {
      pending.insert(pending.end(), operands->begin(), operands->end());
    } else {
      loaded_.insert(next);
    }
  }
}

}  // namespace tpuvp::compiler
