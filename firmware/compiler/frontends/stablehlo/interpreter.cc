#include "firmware/compiler/frontends/stablehlo/interpreter.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <utility>

#include "firmware/compiler/frontends/mosaic/packed_refs.h"
#include "firmware/compiler/frontends/mosaic/reader.h"
#include "firmware/compiler/frontends/stablehlo/rules.h"
#include "firmware/compiler/frontends/tensor/packing.h"
#include "models/arch/program/pallas.h"
#include "support/input_error.h"

namespace tpuvp::compiler::stablehlo {
namespace {

constexpr int kMaxDepth = 128;
constexpr int64_t kMaxSteps = 1'000'000;
constexpr size_t kMaxRereadBytes = 1 << 30;

constexpr const char* kNoF64 =
    "f64 is not supported, except for constants that are converted to another type; use f32 (in "
    "JAX, "
    "turn jax_enable_x64 off)";

bool HasF64(const std::vector<Type>& types) {
  return std::any_of(types.begin(), types.end(),
                     [](const Type& type) { return type.is_f64 || HasF64(type.elements); });
}

std::string_view KindOf(const Op& op) { return op.name.substr(op.name.find('.') + 1); }

// Each type takes as many of the tensors as it has leaves.
Bindings Distribute(const Tensors& tensors, const std::vector<Type>& types) {
  Bindings bindings;
  auto next = tensors.begin();
  for (const Type& type : types) {
    const auto first = std::exchange(next, next + LeavesOf({type}).size());
    bindings.push_back({{first, next}, {}});
  }
  return bindings;
}

std::vector<Type> ArgumentTypes(const Block& block) {
  std::vector<Type> types;
  for (const Argument& argument : block.arguments) types.push_back(argument.type);
  return types;
}

bool CallsPallasKernel(const Op& op) {
  if (RuleNameOf(op.name) != "custom_call" || op.attributes.empty()) return false;
  const Attribute* target = FindKey(op.attributes, "call_target_name");
  return (target != nullptr ? target : &op.attributes[0])->text == "tpu_custom_call";
}

int64_t OperationCount(const Op& op) {
  int64_t count = 1;
  for (const Block& block : op.regions) {
    for (const Op& inner : block.ops) count += OperationCount(inner);
  }
  return count;
}

bool Matches(const std::string& pattern, const std::string& name) {
  return fnmatch(pattern.c_str(), name.c_str(), FNM_LEADING_DIR) == 0;
}

}  // namespace

Interpreter::Interpreter(const Module& module, const std::string& file, GraphBuilder& builder,
                         Mesh& mesh, const std::vector<std::string>& dump_patterns)
    : module_(module),
      file_(file),
      builder_(builder),
      mesh_(mesh),
      values_(module.value_names.size()) {
  for (const std::string& pattern : dump_patterns) dump_patterns_[pattern] = false;
  for (const Op& op : module.root.regions[0].ops) {
    if (op.name == "sdy.mesh") continue;
    const Attribute* name = FindKey(op.attributes, "sym_name");
    if (op.name != "func.func" || name == nullptr || op.regions.size() != 1) {
      throw InputError(file, op.line, fmt::format("expected a function, not {}", op.name));
    }
    if (!functions_.emplace(name->text, &op).second) {
      throw InputError(file, op.line, fmt::format("@{} is defined twice", name->text));
    }
  }
}

const Op& Interpreter::EntryFunction() const {
  if (functions_.count("main") != 0) return Function("main");
  std::vector<const Op*> entries;
  for (const auto& [name, function] : functions_) {
    const Attribute* visibility = FindKey(function->attributes, "sym_visibility");
    const bool is_public = visibility == nullptr || visibility->text == "public";
    if (is_public || functions_.size() == 1) entries.push_back(function);
  }
  if (entries.size() != 1) {
    builder_.Fail(
        fmt::format("there is no function @main, and {} are public; name the one to run @main",
                    entries.size()));
  }
  return *entries[0];
}

const Op& Interpreter::Function(std::string_view name) const {
  const auto found = functions_.find(name);
  if (found == functions_.end()) builder_.Fail(fmt::format("there is no function @{}", name));
  return *found->second;
}

std::string Interpreter::Enter(const Op& op) {
  auto [name, source] = Resolve(op.location, module_);
  // In main, every name starts with the same jit. In a callee, names go on from the call's.
  if (name.rfind("jit(", 0) == 0 && name.find('/') != std::string::npos && callees_.empty()) {
    name.erase(0, name.find('/') + 1);
  }
  if (const Attribute* label = FindKey(op.attributes, "name"); label != nullptr && name.empty()) {
    name = Unescaped(label->text);
  }
  if (name.empty() && !op.result_types.empty()) {
    name = module_.value_names[op.first_result];
    name = name.substr(0, name.find('#'));
  }
  name = (caller_.name + name).substr(0, kMaxNameLength);
  builder_.StartOrigin({name, std::string(KindOf(op)), SourceOf(op, std::move(source)), op.line});
  return name;
}

std::string Interpreter::SourceOf(const Op& op, std::string located) const {
  if (!located.empty()) return located;
  if (!caller_.source.empty()) return caller_.source;
  return fmt::format("{}:{}", file_.substr(file_.rfind('/') + 1), op.line);
}

Bindings Interpreter::Run(const Block& block, Bindings arguments) {
  if (++depth_ > kMaxDepth) {
    builder_.Fail(fmt::format("calls and regions nest more than {} deep", kMaxDepth));
  }
  if (block.ops.empty() || KindOf(block.ops.back()) != "return") {
    builder_.Fail("its body does not end with a return");
  }
  if (arguments.size() != block.arguments.size()) builder_.Fail("the argument counts differ");
  if (HasF64(ArgumentTypes(block))) builder_.Fail(kNoF64);
  for (size_t i = 0; i < arguments.size(); ++i) {
    RequireTypes(builder_, "an argument is", WholeTypes({arguments[i]}),
                 LeavesOf({block.arguments[i].type}));
    values_[block.arguments[i].id] = std::move(arguments[i]);
  }
  const int outer = builder_.origin();
  for (auto op = block.ops.begin(); op + 1 != block.ops.end(); ++op) {
    const std::string name = Enter(*op);
    Charge(*op);
    if (HasF64(op->result_types)) {
      DeferF64(*op);
      continue;
    }
    Bindings results = Evaluate(*op, name);
    RequireTypes(builder_, "it gives", WholeTypes(results), LeavesOf(op->result_types));
    if (results.size() != op->result_types.size()) builder_.Fail("the result counts differ");
    if (region_depth_ == 0) NoteDumps(*op, name, results);
    std::move(results.begin(), results.end(), values_.begin() + op->first_result);
  }
  Enter(block.ops.back());
  Bindings results = OperandsOf(block.ops.back());
  builder_.ResumeOrigin(outer);
  --depth_;
  return results;
}

void Interpreter::Charge(const Op& op) {
  const auto refuse = [this](const std::string& excess) {
    builder_.Fail("with its calls inlined, the model " + excess +
                  "; repeat layers with jax.lax.scan");
  };
  if (++steps_ > kMaxSteps) refuse(fmt::format("has over {} operations", kMaxSteps));
  for (const Attribute& attribute : op.attributes) {
    if (!attribute.is_tensor()) continue;
    std::string_view text = attribute.text;
    const auto resource = module_.resources.find(text);
    if (attribute.kind == Attribute::Kind::kResource && resource != module_.resources.end())
      text = resource->second;
    if (read_constants_.insert(text.data()).second) continue;
    reread_bytes_ += text.size();
    if (reread_bytes_ > kMaxRereadBytes) {
      refuse(fmt::format("repeats over {} GiB of constants", kMaxRereadBytes >> 30));
    }
  }
}

Bindings Interpreter::OperandsOf(const Op& op) const {
  Bindings operands;
  for (const ValueId id : op.operands) {
    if (f64_definitions_.count(id) != 0) builder_.Fail(kNoF64);
    operands.push_back(values_[id]);
  }
  if (!op.operand_types.empty()) {
    RequireTypes(builder_, "its operands are", WholeTypes(operands), LeavesOf(op.operand_types));
  }
  return operands;
}

Bindings Interpreter::Evaluate(const Op& op, const std::string& name) {
  if (KindOf(op) == "call" || KindOf(op) == "composite") return Inline(op, name);
  if (op.name == "sdy.manual_computation") return RunOnEachChip(op);
  if (CallsPallasKernel(op)) return CallPallasKernel(op, name);
  // Whoever needs a sharding checks it.
  if (op.name == "sdy.sharding_constraint" || op.name == "sdy.reshard" ||
      op.name == "sdy.propagation_barrier")
    return OperandsOf(op);
  if (op.name == "sdy.sharding_group") return {};
  if (RuleNameOf(op.name) == "convert" && op.operands.size() == 1 &&
      f64_definitions_.count(op.operands[0]) != 0) {
    const Call call(op, module_, builder_);
    call.RequireAllAttributesRead();
    return {{{Narrowed(op.operands[0], call.result().element)}, {}}};
  }
  return ApplyRule(op);
}

void Interpreter::DeferF64(const Op& op) {
  constexpr std::string_view kViews[] = {
      "broadcast", "broadcast_in_dim", "convert", "reshape", "reverse", "slice", "transpose"};
  const std::string_view rule = RuleNameOf(op.name);
  const bool is_view = std::count(std::begin(kViews), std::end(kViews), rule) != 0 &&
                       op.operands.size() == 1 && f64_definitions_.count(op.operands[0]) != 0;
  if (op.result_types.size() != 1 || !(is_view || rule == "constant")) builder_.Fail(kNoF64);
  f64_definitions_[op.first_result] = &op;
}

// Converts the constant first, and then takes the views.
Tensor Interpreter::Narrowed(ValueId f64_value, ElementType element, int depth) {
  if (depth > kMaxDepth) builder_.Fail(kNoF64);
  const Op& op = *f64_definitions_.at(f64_value);
  Charge(op);
  if (RuleNameOf(op.name) != "constant") {
    const Tensor source = Narrowed(op.operands[0], element, depth + 1);
    return RuleNameOf(op.name) == "convert"
               ? source
               : Apply(op.name, Call(op, module_, builder_, {source}))[0];
  }
  const Attribute& value = Call(op, module_, builder_).Get(kConstantValue);
  if (!value.dense_type.is_f64) builder_.Fail("the value of an f64 constant must be f64");
  return Constant(builder_, {element, value.dense_type.tensor->shape},
                  NarrowedBytes(TensorBytes(value, module_, builder_), element));
}

Bindings Interpreter::Inline(const Op& op, const std::string& name) {
  const Call call(op, module_, builder_);
  const std::string_view callee_name =
      call.Get(KindOf(op) == "call" ? "0|callee" : "decomposition").text;
  const Op& callee = Function(callee_name);
  if (std::count(callees_.begin(), callees_.end(), &callee) != 0) {
    builder_.Fail(fmt::format("@{} calls itself", callee_name));
  }
  Location caller = Resolve(op.location, module_);
  caller.name = (caller.name.empty() ? std::string(callee_name) : name) + "/";
  if (caller.source.empty()) caller.source = caller_.source;
  std::swap(caller_, caller);
  callees_.push_back(&callee);
  Bindings results = Run(callee.regions[0], OperandsOf(op));
  callees_.pop_back();
  std::swap(caller_, caller);
  return results;
}

Bindings Interpreter::RunOnEachChip(const Op& op) {
  const Call call(op, module_, builder_);
  call.Require(op.regions.size() == 1, "it needs one region");
  if (on_each_chip_ && builder_.limits().chips > 1) builder_.Fail(kNeedsPartitioning);
  Bindings arguments = OperandsOf(op);
  const std::vector<TensorType> result_types = LeavesOf(op.result_types);
  const std::vector<Sharding> in = mesh_.ReadList(call.Get("in_shardings"), WholeTypes(arguments));
  const std::vector<Sharding> out = mesh_.ReadList(call.Get("out_shardings"), result_types);
  mesh_.RequireManual(call.Get("manual_axes"));
  for (size_t i = 0; i < arguments.size(); ++i) {
    call.Require(arguments[i].tensors.size() == 1, "its operands must be tensors");
    if (arguments[i].sharding != in[i]) {
      arguments[i].tensors = {mesh_.ShardOf(Unsharded({arguments[i]})[0], in[i])};
    }
    arguments[i].sharding = {};
  }

  saw_manual_computation_ = true;
  const bool outer = std::exchange(on_each_chip_, true);
  const Tensors shards = Unsharded(Run(op.regions[0], std::move(arguments)));
  on_each_chip_ = outer;
  std::vector<TensorType> shard_types;
  for (size_t i = 0; i < out.size(); ++i)
    shard_types.push_back(mesh_.ShardType(result_types[i], out[i]));
  RequireTypes(builder_, "its body gives", TypesOf(shards), shard_types);
  Bindings results;
  for (size_t i = 0; i < out.size(); ++i) results.push_back({{shards[i]}, out[i]});
  return results;
}

Bindings Interpreter::ApplyRule(const Op& op) {
  std::vector<TensorFunction> regions;
  const auto add_region = [&](const Block& block) {
    regions.emplace_back(
        [this, &block](const Tensors& values) { return RunRegion(block, values); });
  };
  for (const Block& block : op.regions) add_region(block);
  if (const Attribute* callees = FindKey(op.attributes, "called_computations")) {
    for (const Attribute& callee : callees->items) add_region(Function(callee.text).regions[0]);
  }
  Call call(op, module_, builder_, Unsharded(OperandsOf(op)), std::move(regions));
  const Tensors results = Apply(op.name, call);
  RequireTypes(builder_, "it gives", TypesOf(results), LeavesOf(op.result_types));
  return Distribute(results, op.result_types);
}

Bindings Interpreter::CallPallasKernel(const Op& op, const std::string& name) {
  const Origin origin{name, std::string(kPallasRegionKind),
                      SourceOf(op, Resolve(op.location, module_).source), op.line};
  builder_.StartOrigin(origin);
  const mosaic::CallSite site{op, module_, file_, origin, builder_};
  const Op& kernel = mosaic::KernelOf(site);
  steps_ += OperationCount(kernel);
  Charge(op);
  const Tensors operands = Unsharded(OperandsOf(op));
  const std::vector<TensorType> types = LeavesOf(op.result_types);
  const std::optional<Op> packed =
      mosaic::WithPackedRefs(kernel, Concatenated(TypesOf(operands), types));
  Values stored;
  for (const Tensor& x : operands) {
    x.Require(!x.wide(), "its operands have at most 32 bits");
    stored.push_back(packed && IsPackable(x.type()) ? Pack(x, x.rank() - 2).bytes : x.value());
  }
  std::vector<TensorType> stored_types = types;
  if (packed) std::transform(types.begin(), types.end(), stored_types.begin(), mosaic::PackedType);
  Tensors results;
  for (const Value result :
       mosaic::CallKernel(packed ? *packed : kernel, site, stored, stored_types)) {
    const TensorType& type = types[results.size()];
    const int rows = static_cast<int>(type.shape.size()) - 2;
    results.push_back(result.element() == type.element ? Tensor(builder_, result)
                                                       : Unpack({result, rows}, type, builder_));
  }
  return Distribute(results, op.result_types);
}

Tensors Interpreter::RunRegion(const Block& block, const Tensors& arguments) {
  const std::vector<Type> types = ArgumentTypes(block);
  RequireTypes(builder_, "its region takes", LeavesOf(types), TypesOf(arguments));
  ++region_depth_;
  Tensors results = Unsharded(Run(block, Distribute(arguments, types)));
  --region_depth_;
  return results;
}

Tensors Interpreter::Unsharded(const Bindings& bindings) const {
  Tensors tensors;
  for (const Binding& binding : bindings) {
    if (!binding.sharding.empty()) builder_.Fail(kNeedsPartitioning);
    tensors.insert(tensors.end(), binding.tensors.begin(), binding.tensors.end());
  }
  return tensors;
}

std::vector<TensorType> Interpreter::WholeTypes(const Bindings& bindings) const {
  std::vector<TensorType> types;
  for (const auto& [tensors, sharding] : bindings) {
    for (const Tensor& tensor : tensors) types.push_back(mesh_.WholeType(tensor.type(), sharding));
  }
  return types;
}

void Interpreter::NoteDumps(const Op& op, const std::string& name, const Bindings& results) {
  // JAX gives these the scope of the operation that they feed, whose result is the one wanted.
  const bool is_operand = KindOf(op) == "constant" || KindOf(op) == "broadcast_in_dim";
  for (size_t i = 0; i < results.size(); ++i) {
    const std::string value_name = caller_.name + module_.value_names[op.first_result + i];
    bool wanted = false;
    for (auto& [pattern, has_matched] : dump_patterns_) {
      const bool by_value = pattern.find('%') != std::string::npos && Matches(pattern, value_name);
      if (by_value || (!is_operand && Matches(pattern, name))) wanted = has_matched = true;
    }
    if (!wanted) continue;
    for (const Tensor& tensor : results[i].tensors) {
      const int count = ++dumps_by_name_[name];
      NamedTensor dump{count == 1 ? name : fmt::format("{}.{}", name, count), tensor,
                       results[i].sharding};
      if (on_each_chip_ && builder_.limits().chips > 1) {
        dump.tensor = Reshape(tensor, Concatenated({1}, tensor.shape()));
        dump.sharding = mesh_.OverAllChips(dump.tensor.rank());
      }
      dumps_.push_back(std::move(dump));
    }
  }
}

const std::vector<NamedTensor>& Interpreter::Dumps() const {
  for (const auto& [pattern, has_matched] : dump_patterns_) {
    if (has_matched) continue;
    throw InputError(file_,
                     fmt::format("--dump '{}' matches no scope name such as 'layer2/*' and no "
                                 "value such as '%12' outside loops and branches",
                                 pattern));
  }
  return dumps_;
}

}  // namespace tpuvp::compiler::stablehlo
