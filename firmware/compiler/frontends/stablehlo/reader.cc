#include "firmware/compiler/frontends/stablehlo/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "firmware/compiler/frontends/stablehlo/interpreter.h"
#include "firmware/compiler/frontends/stablehlo/literals.h"
#include "firmware/compiler/frontends/tensor/host_tensors.h"

namespace tpuvp::compiler {
namespace stablehlo {
namespace {

// An attribute of the function's argument or result of that number.
const Attribute* AttributeOf(const Op& function, std::string_view list_name, size_t index,
                             std::string_view key) {
  const Attribute* list = FindKey(function.attributes, list_name);
  if (list == nullptr || index >= list->items.size()) return nullptr;
  return FindKey(list->items[index].items, key);
}

// Connects @main to the host: its arguments and results become the manifest's tensors.
class Reader {
 public:
  Reader(const Module& module, const std::string& file, const Limits& limits,
         const std::vector<std::string>& dump_patterns)
      : module_(module),
        builder_(file, limits),
        mesh_(module, builder_),
        interpreter_(module, file, builder_, mesh_, dump_patterns) {}

  Graph Read() {
    interpreter_.Enter(module_.root);
    RequireChipCount();
    const Op& main = interpreter_.EntryFunction();
    FindNeededShardings(main.regions[0]);
    interpreter_.Enter(main);
    Bindings arguments;
    for (size_t i = 0; i < main.regions[0].arguments.size(); ++i) {
      arguments.push_back(AddArgument(main, i));
    }
    const Bindings results = interpreter_.Run(main.regions[0], std::move(arguments));
    if (builder_.limits().chips > 1 && !interpreter_.saw_manual_computation()) {
      builder_.Fail(kNeedsPartitioning);
    }
    interpreter_.Enter(main.regions[0].ops.back());
    for (size_t i = 0; i < results.size(); ++i) {
      const Attribute* info = AttributeOf(main, "res_attrs", i, "jax.result_info");
      for (const Tensor& tensor : results[i].tensors) {
        const bool named = info != nullptr && !info->text.empty();
        AddOutput(TensorRole::kResult,
                  {named ? Unescaped(info->text) : fmt::format("result{}", outputs_.size()), tensor,
                   results[i].sharding});
      }
    }
    for (const NamedTensor& dump : interpreter_.Dumps()) AddOutput(TensorRole::kDump, dump);
    return builder_.Finish(std::move(outputs_));
  }

 private:
  int64_t ModuleCount(std::string_view key) const {
    const Attribute* attribute = FindKey(module_.root.attributes, key);
    if (attribute == nullptr) return 1;
    const std::vector<int64_t> count = IntegersIn(*attribute, builder_);
    if (count.size() != 1) builder_.Fail(fmt::format("{} must be one number", key));
    return count[0];
  }

  void RequireChipCount() const {
    if (ModuleCount("mhlo.num_replicas") != 1) {
      builder_.Fail("replicas are not supported; use jax.shard_map instead of jax.pmap");
    }
    const int64_t chips = ModuleCount("mhlo.num_partitions");
    if (chips == builder_.limits().chips) return;
    // An export for an AbstractMesh says one partition. Its mesh is checked where it is used.
    const std::vector<Op>& ops = module_.root.regions[0].ops;
    const auto is_mesh = [](const Op& op) { return op.name == "sdy.mesh"; };
    if (chips == 1 && std::any_of(ops.begin(), ops.end(), is_mesh)) return;
    builder_.Fail(fmt::format(
        "the model was exported for {} chip{}, but the topology has {}; give a --topology of that "
        "many, or export it with jax.shard_map for another mesh",
        chips, chips == 1 ? "" : "s", builder_.limits().chips));
  }

  void FindNeededShardings(const Block& body) {
    for (const Op& op : body.ops) {
      const Attribute* list = FindKey(op.attributes, "in_shardings");
      if (list == nullptr) continue;
      interpreter_.Enter(op);
      const std::vector<Sharding> shardings = mesh_.ReadList(*list, LeavesOf(op.operand_types));
      for (size_t i = 0; i < std::min(shardings.size(), op.operands.size()); ++i) {
        needed_shardings_.emplace(op.operands[i], shardings[i]);
      }
    }
  }

  // The host can shard an argument in any way, so the way that its first user needs comes first.
  Sharding ShardingOf(const Op& main, size_t index, size_t rank) {
    const auto needed = needed_shardings_.find(main.regions[0].arguments[index].id);
    if (needed != needed_shardings_.end() && needed->second.size() <= rank) return needed->second;
    const Attribute* declared = AttributeOf(main, "arg_attrs", index, "sdy.sharding");
    return declared != nullptr ? mesh_.Read(*declared, rank) : Sharding();
  }

  Binding AddArgument(const Op& main, size_t index) {
    const Argument& argument = main.regions[0].arguments[index];
    const Attribute* donor = AttributeOf(main, "arg_attrs", index, "jax.buffer_donor");
    const bool donated = (donor != nullptr && donor->text == "true") ||
                         AttributeOf(main, "arg_attrs", index, "tf.aliasing_output") != nullptr;
    const std::string name = Resolve(argument.location, module_).name;
    Binding binding;
    if (argument.type.tensor) {
      binding.sharding = ShardingOf(main, index, argument.type.tensor->shape.size());
    }
    for (const TensorType& type : LeavesOf({argument.type})) {
      const bool named = argument.type.tensor && !name.empty();
      TensorDeclaration declaration{
          TensorRole::kArgument,
          named ? name : fmt::format("arg{}", builder_.manifest().tensors.size()), type.element,
          type.shape};
      declaration.sharding = binding.sharding;
      binding.tensors.push_back(DeclareArgument(builder_, declaration,
                                                mesh_.ShardType(type, binding.sharding).shape,
                                                donated ? Donation::kDonated : Donation::kKept));
    }
    return binding;
  }

  void AddOutput(TensorRole role, const NamedTensor& output) {
    const auto& [name, tensor, sharding] = output;
    const TensorType type = mesh_.WholeType(tensor.type(), sharding);
    outputs_.push_back(
        DeclareResult({role, name, type.element, type.shape, 0, {}, sharding}, tensor));
  }

  const Module& module_;
  GraphBuilder builder_;
  Mesh mesh_;
  Interpreter interpreter_;
  std::map<ValueId, Sharding> needed_shardings_;
  Values outputs_;
};

}  // namespace
}  // namespace stablehlo

Graph ReadStablehlo(std::string_view text, const std::string& file, const Limits& limits,
                    const std::vector<std::string>& dump_patterns) {
  const stablehlo::Module module = stablehlo::Parse(text, file);
  return stablehlo::Reader(module, file, limits, dump_patterns).Read();
}

}  // namespace tpuvp::compiler
