#include "firmware/compiler/frontends/mosaic/interpreter.h"

#include <fmt/core.h>

#include <boost/algorithm/string/predicate.hpp>
#include <numeric>

#include "firmware/compiler/frontends/mosaic/attributes.h"
#include "firmware/compiler/frontends/mosaic/rules/vector_rules.h"
#include "firmware/compiler/frontends/stablehlo/literals.h"
#include "models/arch/numerics/number_formats.h"

namespace tpuvp::compiler::mosaic {
namespace {

std::vector<ValueId> ResultsOf(const Op& op) {
  std::vector<ValueId> results(op.result_types.size());
  std::iota(results.begin(), results.end(), op.first_result);
  return results;
}

std::vector<ValueId> ArgumentsOf(const stablehlo::Block& block) {
  std::vector<ValueId> arguments;
  for (const stablehlo::Argument& argument : block.arguments) arguments.push_back(argument.id);
  return arguments;
}

std::vector<ValueId> From(size_t first, const std::vector<ValueId>& values) {
  return {values.begin() + first, values.end()};
}

}  // namespace

// JAX repeats a kernel's name as its outermost scope.
std::string Within(const std::string& scope, const std::string& name) {
  if (boost::ends_with("/" + scope, "/" + name)) return scope;
  return (scope.empty() ? name : scope + "/" + name).substr(0, stablehlo::kMaxNameLength);
}

Interpreter::Interpreter(KernelWriter& writer, const Survey& survey, std::string name)
    : writer_(writer),
      survey_(survey),
      values_(writer, survey),
      memory_(writer, survey, values_),
      sync_(writer, survey, values_),
      random_(writer, values_),
      scopes_{std::move(name)} {}

std::vector<Expr> Interpreter::Call(const Op& function, const std::vector<Expr>& indices,
                                    const std::vector<Ref>& refs) {
  const Origin caller = writer_.origin();
  const stablehlo::Block& body = function.regions[0];
  writer_.Require(body.arguments.size() == indices.size() + refs.size(),
                  "a function of the kernel has the wrong number of arguments");
  auto argument = body.arguments.begin();
  for (const Expr& index : indices) values_.SetScalar(argument++->id, index);
  for (const Ref& ref : refs) values_.SetRef(argument++->id, ref);
  std::vector<Expr> results;
  values_.WithScope([&] {
    results = values_.ScalarsOf(RunBlock(body, "func.return").operands);
    values_.EndComputation();
  });
  writer_.SetOrigin(caller);
  return results;
}

void Interpreter::SpoilIfReadEarly(ValueId argument, const Ref& ref) {
  const Op* load = survey_.EarlyLoadOf(argument);
  if (load == nullptr || ref.is_semaphore() || writer_.SpaceOf(ref) != MemorySpace::kVmem) return;
  const Origin caller = writer_.origin();
  Enter(*load);
  const Origin reader = writer_.origin();
  writer_.site().builder.AddNotice(fmt::format(
      "{} reads memory that its kernel has not written, which holds NaN or the largest integer",
      reader.source));
  writer_.SetOrigin({Within(scopes_.back(), "unwritten"), "fill", reader.source, reader.line});
  const TensorType type{ref.element,
                        {writer_.kernel().buffers[ref.buffer].bytes / BytesOf(ref.element)}};
  const uint32_t bits =
      IsFloat(type.element) ? kCanonicalNanBits : (1U << (WidthInBits(type.element) - 1)) - 1;
  ComputationBuilder fill(writer_);
  fill.Write(Ref::Dense(ref.buffer, type), {fill.graph().Splat(type, bits), {}});
  std::move(fill).Finish();
  writer_.SetOrigin(caller);
}

void Interpreter::Enter(const Op& op) {
  const CallSite& site = writer_.site();
  auto [primitive, source] = Resolve(op.location, site.module);
  // What comes from a jitted function of JAX's own has a name, but no line.
  if (source.empty() && !primitive.empty()) source = writer_.origin().source;
  if (source.empty())
    source = fmt::format("{}:{}", site.file.substr(site.file.rfind('/') + 1), op.line);
  primitive.erase(0, primitive.rfind('/') + 1);
  if (primitive.empty()) primitive = op.name.substr(op.name.find('.') + 1);
  writer_.SetOrigin({Within(scopes_.back(), primitive), primitive, std::move(source), op.line});
  values_.Reach(op);
}

const Op& Interpreter::RunBlock(const stablehlo::Block& block, std::string_view terminator) {
  if (block.ops.empty() || block.ops.back().name != terminator) {
    writer_.Fail(fmt::format("its region must end with {}", terminator));
  }
  for (auto op = block.ops.begin(); op + 1 != block.ops.end(); ++op) Run(*op);
  Enter(block.ops.back());
  return block.ops.back();
}

void Interpreter::Run(const Op& op) {
  Enter(op);
  if (KindOfRule(op.name)) return values_.Compute(op);
  if (op.name == "scf.if") return RunIf(op);
  if (op.name == "scf.for") return RunFor(op);
  if (op.name == "scf.while") return RunWhile(op);
  if (op.name == "tpu.region") return RunScoped(op);
  if (memory_.Run(op) || sync_.Run(op) || random_.Run(op) || RunSpecial(op)) return;
  writer_.Fail(fmt::format(
      "{} is not supported; docs/reference/pallas.md lists the operations that are", op.name));
}

bool Interpreter::RunSpecial(const Op& op) {
  if (op.name == "tpu.device_id" && op.result_types.size() == 1) {
    values_.SetScalar(op.first_result, PallasKernel::kPartition);
  } else if (op.name == "tpu.iteration_bound" && op.result_types.size() == 1) {
    const size_t dimension = NumberOf(op.attributes, "dim", writer_).value_or(grid_.size());
    writer_.Require(dimension < grid_.size(), "the grid has no such dimension");
    values_.SetScalar(op.first_result, grid_[dimension]);
  } else if (op.name == "tpu.trace_start") {
    scopes_.push_back(
        Within(scopes_.back(), stablehlo::Unescaped(WordOf(op.attributes, "message"))));
  } else if (op.name == "tpu.trace_stop") {
    if (scopes_.size() > 1) scopes_.pop_back();
  } else if (op.name == "cf.assert" && op.operands.size() == 1) {
    writer_.Assert(values_.ScalarOf(op.operands[0]),
                   stablehlo::Unescaped(WordOf(op.attributes, "msg")));
  } else if (op.name == "tpu.log" || op.name == "tpu.log_buffer" || op.name == "tpu.trace_value") {
    writer_.site().builder.AddNotice("a Pallas kernel's prints are left out");
  } else {
    return false;
  }
  return true;
}

void Interpreter::RequireCounts(const Op& op, size_t least_operands, size_t regions) const {
  writer_.Require(op.operands.size() >= least_operands && op.regions.size() == regions,
                  "it has the wrong number of operands or regions");
}

Interpreter::Slots Interpreter::NewSlots(const std::vector<ValueId>& like) {
  Slots slots;
  for (const ValueId value : like) {
    const Type& type = values_.TypeOf(value);
    writer_.Require(type.kind != Type::Kind::kMemref, "a branch or a loop cannot pass on a ref");
    if (type.kind == Type::Kind::kScalar && !IsFloat(type.tensor->element)) {
      slots.emplace_back(writer_.NewVariable(0));
    } else {
      slots.emplace_back(
          Ref::Dense(writer_.NewTemporary(MemorySpace::kVmem, type.tensor->bytes()), *type.tensor));
    }
  }
  return slots;
}

void Interpreter::Fill(const Slots& slots, const std::vector<ValueId>& values) {
  writer_.Require(slots.size() == values.size(), "it passes on the wrong number of values");
  std::vector<std::pair<Variable, Variable>> moves;
  std::vector<std::pair<ValueId, Ref>> stores;
  for (size_t i = 0; i < slots.size(); ++i) {
    if (const auto* variable = std::get_if<Variable>(&slots[i])) {
      moves.emplace_back(*variable, writer_.NewVariable(values_.ScalarOf(values[i])));
    } else {
      stores.emplace_back(values[i], std::get<Ref>(slots[i]));
    }
  }
  values_.StoreAll(stores);
  values_.PassOperation();
  values_.EndComputation();
  for (const auto& [variable, next] : moves) writer_.Set(variable, next);
}

void Interpreter::Bind(const std::vector<ValueId>& values, const Slots& slots) {
  writer_.Require(slots.size() == values.size(), "it passes on the wrong number of values");
  for (size_t i = 0; i < slots.size(); ++i) {
    if (const auto* variable = std::get_if<Variable>(&slots[i])) {
      values_.SetScalar(values[i], *variable);
    } else {
      values_.SetStored(values[i], std::get<Ref>(slots[i]));
    }
  }
}

void Interpreter::RunIf(const Op& op) {
  RequireCounts(op, 1, 2);
  const Expr condition = values_.ScalarOf(op.operands[0]);
  values_.EndComputation();
  const Slots results = NewSlots(ResultsOf(op));
  const auto branch = [&](const stablehlo::Block& block, bool may_run) {
    if (!may_run || (block.ops.empty() && results.empty())) return Block();
    return writer_.Capture(
        [&] { values_.WithScope([&] { Fill(results, RunBlock(block, "scf.yield").operands); }); });
  };
  writer_.Append({If{condition, branch(op.regions[0], !condition.Is(0)),
                     branch(op.regions[1], !condition.Is(1))}});
  Bind(ResultsOf(op), results);
}

void Interpreter::RunFor(const Op& op) {
  RequireCounts(op, 3, 1);
  const std::vector<ValueId> arguments = ArgumentsOf(op.regions[0]);
  writer_.Require(!arguments.empty(), "its region must take the counter");
  const std::vector<Expr> range = values_.ScalarsOf({op.operands.begin(), op.operands.begin() + 3});
  writer_.Require(Less(0, range[2]).Is(1), "its step must be a positive constant");
  const Slots carries = NewSlots(ResultsOf(op));
  Fill(carries, From(3, op.operands));
  const Variable counter = writer_.NewVariable(range[0]);
  Block body = writer_.Capture([&] {
    values_.WithScope([&] {
      values_.SetScalar(arguments[0], counter);
      Bind(From(1, arguments), carries);
      Fill(carries, RunBlock(op.regions[0], "scf.yield").operands);
    });
    writer_.Set(counter, Expr(counter) + range[2]);
  });
  writer_.Append({While{{}, Less(counter, range[1]), std::move(body)}});
  Bind(ResultsOf(op), carries);
}

void Interpreter::RunWhile(const Op& op) {
  RequireCounts(op, 0, 2);
  const Slots carries = NewSlots(op.operands);
  const Slots results = NewSlots(ResultsOf(op));
  Fill(carries, op.operands);
  While loop;
  loop.head = writer_.Capture([&] {
    values_.WithScope([&] {
      Bind(ArgumentsOf(op.regions[0]), carries);
      const Op& test = RunBlock(op.regions[0], "scf.condition");
      RequireCounts(test, 1, 0);
      loop.condition = values_.ScalarOf(test.operands[0]);
      Fill(results, From(1, test.operands));
    });
  });
  loop.body = writer_.Capture([&] {
    values_.WithScope([&] {
      Bind(ArgumentsOf(op.regions[1]), results);
      Fill(carries, RunBlock(op.regions[1], "scf.yield").operands);
    });
  });
  writer_.Append({std::move(loop)});
  Bind(ResultsOf(op), results);
}

// As pl.run_scoped.
void Interpreter::RunScoped(const Op& op) {
  RequireCounts(op, 0, 1);
  const Slots results = NewSlots(ResultsOf(op));
  writer_.WithScope([&] { Fill(results, RunBlock(op.regions[0], "tpu.yield").operands); });
  Bind(ResultsOf(op), results);
}

}  // namespace tpuvp::compiler::mosaic
