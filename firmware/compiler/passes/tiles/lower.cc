#include "firmware/compiler/passes/tiles/lower.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "firmware/compiler/ir/tile/walk.h"
#include "firmware/compiler/kernels/collectives/collectives.h"
#include "firmware/compiler/kernels/indexing/indexing_kernels.h"
#include "firmware/compiler/kernels/kernels.h"
#include "firmware/compiler/passes/placement/sharing.h"
#include "firmware/compiler/passes/tiles/pallas_lowering.h"
#include "firmware/compiler/passes/tiles/region_facts.h"
#include "models/arch/chip/topology.h"
#include "support/input_error.h"

namespace tpuvp::compiler {
namespace {

// Walks the sequence: control flow and scalars here, kernels in their own files.
class Lowering {
 public:
  Lowering(const Graph& graph, const ScalarValues& scalars, const StoragePlan& plan,
           const Target& target)
      : graph_(graph),
        scalars_(scalars),
        plan_(plan),
        emitter_(program_, target.machine),
        collectives_(emitter_, target.chip, target.topology),
        pallas_(graph, program_, emitter_, collectives_, target.topology.chip_count()) {
    program_.manifest = graph.manifest;
    program_.manifest.topology = target.topology.shape();
    program_.manifest.placement = collectives_.placement();
  }

  Program Run(const Sequence& body) {
    DeclareBuffers();
    emitter_.PlaceScalar(core_index_, kCoreIndex);
    program_.body = LowerSteps(body);
    const std::map<int, RegionFacts> facts = FactsByOrigin(body, plan_);
    for (const auto& [origin, index] : region_of_) {
      if (facts.count(origin) != 0) facts.at(origin).Declare(program_.manifest.regions[index]);
    }
    program_.reserved_semaphores = collectives_.semaphore_count();
    return std::move(program_);
  }

 private:
  // Buffer i is storage i.
  void DeclareBuffers() {
    for (const Storage& storage : plan_.storages) {
      const Node& node = *storage.first.node;
      Buffer& buffer = emitter_.buffer(
          emitter_.NewBuffer(fmt::format("t{}", node.id), storage.space,
                             storage.first.type().bytes() / (storage.is_halved ? 2 : 1)));
      const auto* constant = node.As<op::Constant>();
      if (constant) {
        buffer.contents = constant->bytes;
        buffer.weights = constant->weights;
      }
      buffer.live_at_start = storage.is_argument || constant;
      buffer.live_at_end = storage.is_result;
      if (storage.is_per_core) emitter_.DoubleForCores(program_.buffers.size() - 1);
    }
    for (const auto& [tensor, storage] : plan_.storage_of) emitter_.PlaceTensor(tensor, storage);
    for (const std::vector<Value>* values : {&graph_.body.parameters, &graph_.body.results}) {
      for (const Value value : *values) program_.tensor_buffers.push_back(emitter_.BufferOf(value));
    }
  }

  void AppendKernel(Kernel kernel, int origin, Block& block) {
    std::vector<RegionDeclaration>& regions = program_.manifest.regions;
    const auto [entry, is_new] = region_of_.try_emplace(origin, regions.size());
    if (is_new) {
      const Origin& source = graph_.origins[origin];
      regions.push_back({regions.size() + 1, source.name, source.kind, source.source, {}});
      program_.lines[regions.back().id] = source.line;
    }
    RegionDeclaration& region = regions[entry->second];
    // The last kernel of an operation is its main one.
    region.detail = kernel.comment;
    kernel.region_id = region.id;
    kernel.after_all |= graph_.separate_origins && is_new;
    block.push_back({std::move(kernel)});
  }

  template <typename Place>
  void AppendCopies(const std::map<const Place*, std::vector<StorageCopy>>& copies,
                    const Place& place, int origin, Block& block) {
    const auto found = copies.find(&place);
    if (found == copies.end()) return;
    for (const StorageCopy& copy : found->second) {
      AppendKernel(WholeCopyKernel(copy.from, copy.to, emitter_), origin, block);
    }
  }

  Block LowerSteps(const Sequence& sequence) {
    Block block;
    for (const Step& step : sequence.steps) {
      StartPrefetches(step, block);
      AppendCopies(plan_.copies_before, step, step.node().origin, block);
      switch (step.kind) {
        case Step::Kind::kNode:
          LowerNode(step, block);
          break;
        case Step::Kind::kFusion:
          LowerFusion(step, block);
          break;
        case Step::Kind::kLoadScalar:
          LoadScalar(step, block);
          break;
        case Step::Kind::kComputeScalar:
          ComputeOnce(step.value, block);
          break;
      }
    }
    return block;
  }

  // For what the graph has no node for.
  Value NewValue(TensorType type) {
    Node& node = own_nodes_.emplace_back();
    node.id = -static_cast<int>(own_nodes_.size());
    node.types = {std::move(type)};
    return node.result();
  }

  void StartPrefetches(const Step& step, Block& block) {
    for (auto [entry, end] = plan_.prefetch_before.equal_range(&step); entry != end; ++entry) {
      const Prefetch& prefetch = plan_.prefetches[entry->second];
      const Value source = prefetch.source.tensor;
      for (const auto& [scalar, factor] : prefetch.source.element.dynamic)
        ComputeOnce(scalar, block);
      const BufferId buffer =
          emitter_.NewBuffer(emitter_.buffer(emitter_.BufferOf(source)).name + "_prefetched",
                             prefetch.space, prefetch.bytes);
      const Value copy = NewValue({source.element(), {prefetch.bytes / BytesOf(source.element())}});
      emitter_.PlaceTensor(copy, buffer);
      prefetched_[entry->second] = copy;
      Kernel kernel = PrefetchKernel(prefetch.source, buffer, emitter_);
      kernel.after_all = prefetch.user == &step && RunsAlone();
      AppendKernel(std::move(kernel), prefetch.user->fusion.origin, block);
    }
    emitter_.SetPrefetching(!prefetched_.empty());
  }

  Fusion WithPrefetchedOperands(const Step& step) {
    Fusion fusion = step.fusion;
    for (auto [entry, end] = plan_.prefetch_for.equal_range(&step); entry != end; ++entry) {
      const Prefetch& prefetch = plan_.prefetches[entry->second];
      Access& operand = *fusion.product.*prefetch.operand;
      operand.tensor = prefetched_.extract(entry->second).mapped();
      operand.element.Add(prefetch.source.element, -1);
    }
    return fusion;
  }

  // A group is one kernel to XLA.
  bool RunsAlone() const { return !emitter_.machine().policy.overlap_kernels && groups_ == 0; }

  void LowerFusion(const Step& step, Block& block) {
    Fusion fusion = WithPrefetchedOperands(step);
    const int cores = emitter_.machine().cores;
    const auto halving = plan_.halving_axis.find(&step);
    if (halving != plan_.halving_axis.end()) {
      fusion = HalfOf(std::move(fusion), halving->second, core_index_, [this](Value tensor) {
        return tensor.node->id >= 0 && plan_.StorageOf(tensor).is_halved;
      });
      emitter_.SetCores(1);
    }
    std::optional<Kernel> kernel = TryCopyKernel(fusion, emitter_);
    if (!kernel)
      kernel = fusion.product ? MatmulKernel(fusion, emitter_) : VectorKernel(fusion, emitter_);
    emitter_.SetCores(cores);
    if (!kernel) {
      throw InputError(graph_.file, graph_.origins[fusion.origin].line,
                       "the smallest tiles of this operation do not fit VMEM; raise vmem.size_kib");
    }
    if (halving != plan_.halving_axis.end()) {
      kernel->comment += ", on each core";
      kernel->sharing_cores = cores;
    }
    kernel->after_all = RunsAlone();
    AppendKernel(std::move(*kernel), fusion.origin, block);
  }

  // A prefetch may need a scalar before its own step.
  void ComputeOnce(Value scalar, Block& block) {
    if (emitter_.HasScalar(scalar)) return;
    for (const Value operand : scalar.node->operands) {
      if (scalars_.InRegister(operand)) ComputeOnce(operand, block);
    }
    emitter_.PlaceScalar(scalar, emitter_.Keep(ComputeScalar(*scalar.node), block));
  }

  Expr ComputeScalar(const Node& node) {
    if (const auto* splat = node.As<op::Splat>()) return static_cast<int32_t>(splat->lane_bits);
    if (node.As<op::Iota>()) return 0;
    if (node.As<op::PartitionId>()) return collectives_.partition();
    if (const auto* lane = node.As<op::Lane>()) {
      std::vector<Expr> operands;
      for (const Value operand : node.operands) operands.push_back(emitter_.ScalarOf(operand));
      return ScalarForm(*lane->instruction, operands);
    }
    const auto* iota = node.operands[0].node->As<op::Iota>();
    if (!node.As<op::View>() || !iota) return emitter_.ScalarOf(node.operands[0]);
    const Index index =
        Follow(node, node.As<op::View>()->coordinates, Index(node.types[0].shape.size()));
    return emitter_.BindInteger(index[iota->dimension], 0).view.offset;
  }

  void LoadScalar(const Step& step, Block& block) {
    const Strided source = emitter_.Bind(step.fusion.inputs[0], 0);
    const int64_t bytes = BytesOf(source.type);
    const View cell{emitter_.NewBuffer("scalar", MemorySpace::kScalar, bytes), 0, {}};
    const Variable variable = emitter_.NewVariable();
    Block body = {{Copy{kScalarLoadQueue, bytes, {}, source.view, 0, cell}},
                  {Load{variable, cell, source.type}}};
    AppendKernel({"bring an index or a condition to the scalar core", std::move(body)},
                 step.node().origin, block);
    emitter_.PlaceScalar(step.value, variable);
  }

  void LowerIndexing(const Node& node, Block& block) {
    std::optional<Kernel> kernel = node.As<op::Gather>() ? GatherKernel(node, emitter_)
                                   : node.As<op::Sort>() ? SortKernel(node, emitter_)
                                                         : ScatterKernel(node, emitter_);
    if (!kernel) {
      throw InputError(graph_.file, graph_.origins[node.origin].line,
                       "this operation's region needs more registers than the vector unit has; "
                       "give it fewer operands");
    }
    AppendKernel(std::move(*kernel), node.origin, block);
  }

  void LowerNode(const Step& step, Block& block) {
    const Node& node = step.node();
    if (HasIndexingKernel(node)) LowerIndexing(node, block);
    if (node.As<op::While>()) LowerLoop(step, block);
    if (node.As<op::Case>()) LowerCase(step, block);
    if (node.As<op::Pallas>()) AppendKernel(pallas_.Lower(node), node.origin, block);
    if (node.As<op::Collective>()) AppendKernel(collectives_.Lower(node), node.origin, block);
  }

  Block LowerRegion(const Step& step, size_t region) {
    Block block = LowerSteps(step.regions[region]);
    AppendCopies(plan_.copies_after, step.regions[region], step.node().origin, block);
    return block;
  }

  void LowerLoop(const Step& step, Block& block) {
    const Node& node = step.node();
    const int cores = emitter_.machine().cores;
    const int sharing_cores = HasIndependentTurns(node) ? cores : 1;
    std::map<int, Variable> counters;
    for (size_t i = 0; i < node.operands.size(); ++i) {
      if (!scalars_.IsComputed(node.result(i))) continue;
      const Variable counter = counters[i] = emitter_.NewVariable();
      block.push_back(
          {Assign{counter, sharing_cores > 1 ? kCoreIndex : emitter_.ScalarOf(node.operands[i])}});
      emitter_.PlaceScalar(node.result(i), counter);
      for (const Region& region : node.regions) emitter_.PlaceScalar(region.parameters[i], counter);
    }
    emitter_.SetCores(cores / sharing_cores);
    groups_ += HasIndependentTurns(node);
    While loop{LowerRegion(step, 0), emitter_.ScalarOf(node.regions[0].results[0]),
               LowerRegion(step, 1), sharing_cores};
    groups_ -= HasIndependentTurns(node);
    emitter_.SetCores(cores);
    // All next values are taken before any counter changes.
    Block assignments;
    for (const auto& [i, counter] : counters) {
      const Variable next = emitter_.NewVariable();
      loop.body.push_back(
          {Assign{next, emitter_.ScalarOf(node.regions[1].results[i]) + (sharing_cores - 1)}});
      assignments.push_back({Assign{counter, next}});
    }
    Append(std::move(assignments), loop.body);
    block.push_back({std::move(loop)});
  }

  // A search by halves, so that many branches do not nest deeply.
  Block LowerBranches(const Step& step, const Expr& index, size_t first, size_t end) {
    if (end - first == 1) return LowerRegion(step, first);
    const size_t middle = (first + end) / 2;
    return {{If{Less(index, middle), LowerBranches(step, index, first, middle),
                LowerBranches(step, index, middle, end)}}};
  }

  void LowerCase(const Step& step, Block& block) {
    // As an unsigned number, a negative index is past the last branch.
    const Expr index =
        emitter_.Keep(emitter_.ScalarOf(step.node().operands[0]) & 0xffffffff, block);
    Append(LowerBranches(step, index, 0, step.regions.size()), block);
  }

  const Graph& graph_;
  const ScalarValues& scalars_;
  const StoragePlan& plan_;
  Program program_;
  Emitter emitter_;
  CollectiveLowering collectives_;
  PallasLowering pallas_;
  std::map<int, size_t> region_of_;
  std::deque<Node> own_nodes_;
  const Value core_index_ = NewValue({ElementType::kI32, {}});
  // The copies that have started and whose users have not, by their numbers in the plan.
  std::map<size_t, Value> prefetched_;
  // How many the current step lies within.
  int groups_ = 0;
};

}  // namespace

Program Lower(const Graph& graph, const ScalarValues& scalars, const Sequence& steps,
              const StoragePlan& plan, const Target& target) {
  return Lowering(graph, scalars, plan, target).Run(steps);
}

}  // namespace tpuvp::compiler
