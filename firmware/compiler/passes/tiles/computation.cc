#include "firmware/compiler/passes/tiles/computation.h"

#include <fmt/core.h>

#include <algorithm>

#include "firmware/compiler/kernels/kernels.h"
#include "firmware/compiler/passes/fusion/fuse.h"
#include "support/input_error.h"

namespace tpuvp::compiler {
namespace {

class ComputationLowering {
 public:
  ComputationLowering(const Graph& graph, std::map<Value, BufferId> buffers, Program& program,
                      const Machine& machine)
      : graph_(graph), buffers_(std::move(buffers)), emitter_(program, machine) {}

  Block Lower(const std::map<Value, Expr>& scalars) {
    std::set<Value> given;
    for (const auto& [value, scalar] : scalars) {
      given.insert(value);
      emitter_.PlaceScalar(value, scalar);
    }
    const ScalarValues registers(graph_.body, std::move(given));
    // Siblings stay apart, so that one can run beside a matmul that needs only the other.
    const Sequence sequence = Fuse(graph_, registers, FusionPolicyFor(emitter_.machine()));
    for (const Step& step : sequence.steps) {
      const Node& node = step.node();
      if (step.kind == Step::Kind::kFusion) {
        LowerFusion(step);
      } else if (step.kind == Step::Kind::kComputeScalar) {
        emitter_.PlaceScalar(step.value, emitter_.Keep(ScalarOf(node), block_));
      } else if (step.kind != Step::Kind::kNode ||
                 !(node.As<op::Parameter>() || node.As<op::Undefined>())) {
        Fail(node.origin, "a Pallas kernel cannot do this with values of this size or type");
      } else if (!registers.InRegister(step.value)) {
        Place(step.value);
      }
    }
    return std::move(block_);
  }

 private:
  [[noreturn]] void Fail(int number, std::string_view cause) const {
    const Origin& origin = graph_.origins[number];
    throw InputError(graph_.file, origin.line,
                     fmt::format("{}: {} (at {})", origin.kind, cause, origin.source));
  }

  Expr ScalarOf(const Node& node) const {
    if (const auto* splat = node.As<op::Splat>()) return static_cast<int32_t>(splat->lane_bits);
    std::vector<Expr> operands;
    for (const Value operand : node.operands) operands.push_back(emitter_.ScalarOf(operand));
    const auto* lane = node.As<op::Lane>();
    return lane != nullptr ? ScalarForm(*lane->instruction, operands) : operands.at(0);
  }

  void Place(Value value) {
    const auto [entry, is_new] = buffers_.try_emplace(value);
    if (is_new) {
      entry->second = value.node->As<op::Update>()
                          ? emitter_.BufferOf(value.node->operands[0])
                          : emitter_.NewBuffer("value", MemorySpace::kVmem, value.type().bytes());
    }
    emitter_.PlaceTensor(value, entry->second);
  }

  void LowerFusion(const Step& step) {
    const Fusion& fusion = step.fusion;
    for (const Output& output : fusion.outputs) Place(output.access.tensor);
    std::optional<Kernel> kernel =
        fusion.product ? MatmulKernel(fusion, emitter_) : VectorKernel(fusion, emitter_);
    if (!kernel)
      Fail(fusion.origin, "the kernel's blocks leave too little VMEM for this; make them smaller");
    kernel->region_id = fusion.origin;
    block_.push_back({std::move(*kernel)});
  }

  const Graph& graph_;
  std::map<Value, BufferId> buffers_;
  Emitter emitter_;
  Block block_;
};

}  // namespace

Machine InsideKernel(Machine machine, int64_t held_bytes) {
  machine.cores = 1;
  // The other half is for the values that pass between fusions.
  machine.tile_room_bytes =
      std::min(machine.tile_room_bytes, (machine.vmem_bytes - held_bytes) / 2);
  machine.least_tiles_bytes = 0;
  machine.policy.fuse_reductions = machine.policy.overlap_units = machine.policy.pack_vectors =
      true;
  return machine;
}

Block LowerInVmem(const Graph& graph, std::map<Value, BufferId> buffers,
                  const std::map<Value, Expr>& scalars, Program& program, const Machine& machine) {
  return ComputationLowering(graph, std::move(buffers), program, machine).Lower(scalars);
}

}  // namespace tpuvp::compiler
