#include "firmware/compiler/passes/tiles/pallas_lowering.h"

#include <algorithm>

#include "firmware/compiler/ir/tile/walk.h"
#include "firmware/compiler/passes/tiles/computation.h"

namespace tpuvp::compiler {
namespace {

void AddUsedResults(const Region& region, std::set<Value>& used) {
  const auto add = [&used](const std::vector<Value>& values) {
    for (const Value value : values) {
      if (value.node->As<op::Pallas>()) used.insert(value);
    }
  };
  add(region.results);
  for (const auto& node : region.nodes) {
    add(node->operands);
    for (const Region& inner : node->regions) AddUsedResults(inner, used);
  }
}

const PallasKernel& KernelOf(const Node& node) { return *node.As<op::Pallas>()->kernel; }

}  // namespace

Expr PallasLowering::Numbering::Renumbered(const Expr& expr) const {
  if (const std::optional<Variable> variable = expr.variable()) return variables[variable->id];
  const Expr::Binary* binary = expr.binary();
  return binary == nullptr
             ? expr
             : Expr::Apply(binary->op, Renumbered(binary->left), Renumbered(binary->right));
}

Kernel PallasLowering::Lower(const Node& node) {
  const PallasKernel& pallas = KernelOf(node);
  const Numbering numbering{PlaceBuffers(node), PlaceVariables(node)};
  Kernel kernel{pallas.detail, pallas.meets_all_chips ? MeetAllChips() : Block(),
                emitter_.machine().cores};
  kernel.after_all = !emitter_.machine().policy.overlap_kernels;
  for (const BufferId id : pallas.reads) kernel.reads.push_back(numbering.buffers[id]);
  int64_t held_bytes = 0;
  for (const BufferId id : pallas.writes) {
    kernel.writes.push_back(numbering.buffers[id]);
    if (pallas.buffers[id].space == MemorySpace::kVmem) held_bytes += pallas.buffers[id].bytes;
  }
  Append(Adopt(pallas.body, pallas, numbering, InsideKernel(emitter_.machine(), held_bytes)),
         kernel.body);
  return kernel;
}

std::vector<BufferId> PallasLowering::PlaceBuffers(const Node& node) {
  const PallasKernel& pallas = KernelOf(node);
  std::vector<BufferId> buffers;
  for (const Value operand : node.operands) buffers.push_back(emitter_.BufferOf(operand));
  for (size_t i = 0; i < node.types.size(); ++i) {
    buffers.push_back(emitter_.BufferOf(node.result(i)));
    if (const int alias = OperandUpdatedBy(node.result(i)); alias >= 0)
      buffers[alias] = buffers.back();
  }
  while (buffers.size() < pallas.buffers.size()) {
    program_.buffers.push_back(pallas.buffers[buffers.size()]);
    buffers.push_back(program_.buffers.size() - 1);
  }
  if (pallas.chip_table) {
    const std::vector<int>& partitions = collectives_.placement();
    std::vector<uint32_t> table(chips_);
    for (int chip = 0; chip < chips_; ++chip)
      table[partitions.empty() ? chip : partitions[chip]] = chip;
    emitter_.buffer(buffers[*pallas.chip_table])
        .contents.assign(reinterpret_cast<const char*>(table.data()),
                         table.size() * sizeof(uint32_t));
  }
  return buffers;
}

std::vector<Expr> PallasLowering::PlaceVariables(const Node& node) {
  const PallasKernel& pallas = KernelOf(node);
  if (pallas.semaphore_count > semaphore_count_) {
    semaphore_count_ = pallas.semaphore_count;
    first_semaphore_ = collectives_.ReserveSemaphores(semaphore_count_);
  }
  std::vector<Expr> variables(PallasKernel::IsUsed(0).id);
  variables[kCoreIndex.id] = kCoreIndex;
  variables[kChipIndex.id] = kChipIndex;
  variables[PallasKernel::kPartition.id] = collectives_.partition();
  variables[PallasKernel::kFirstSemaphore.id] = first_semaphore_;
  if (pallas.collective_id) {
    int& barrier = barrier_semaphores_[*pallas.collective_id];
    if (barrier == 0) barrier = collectives_.ReserveSemaphores(1);
    variables[PallasKernel::kBarrierSemaphore.id] = barrier;
  }
  if (!used_) AddUsedResults(graph_.body, used_.emplace());
  for (size_t i = 0; i < node.types.size(); ++i)
    variables.emplace_back(used_->count(node.result(i)));
  while (static_cast<int>(variables.size()) < pallas.variable_count)
    variables.emplace_back(emitter_.NewVariable());
  return variables;
}

// A dissemination barrier: each round doubles the number of chips that one has heard from.
Block PallasLowering::MeetAllChips() {
  Block block;
  for (int distance = 1; distance < chips_; distance *= 2) {
    int& semaphore = meeting_semaphores_[distance];
    if (semaphore == 0) semaphore = collectives_.ReserveSemaphores(1);
    const Expr peer =
        (Expr(kChipIndex) + distance) % chips_ * emitter_.machine().cores + kCoreIndex + 1;
    block.push_back({Signal{kScalarQueue, semaphore, peer}});
    block.push_back({Wait{kScalarQueue, semaphore}});
  }
  return block;
}

Block PallasLowering::Adopt(Block block, const PallasKernel& kernel, const Numbering& numbering,
                            const Machine& machine) {
  Block adopted;
  for (Statement& statement : block) {
    for (Expr* expr : ExprsOf(statement)) *expr = numbering.Renumbered(*expr);
    for (View* view : ViewsOf(statement)) view->buffer = numbering.buffers[view->buffer];
    for (Block* inner : BlocksOf(statement))
      *inner = Adopt(std::move(*inner), kernel, numbering, machine);
    const auto renumber = [&](Variable& set) { set = *numbering.variables[set.id].variable(); };
    if (auto* assign = std::get_if<Assign>(&statement.what)) renumber(assign->variable);
    if (auto* load = std::get_if<Load>(&statement.what)) renumber(load->variable);
    auto* part = std::get_if<Kernel>(&statement.what);
    if (part == nullptr) {
      adopted.push_back(std::move(statement));
    } else if (const auto* origin = std::get_if<Origin>(&kernel.parts[part->region_id])) {
      AppendInRegion(std::move(*part), *origin, adopted);
    } else {
      AppendComputation(std::get<Computation>(kernel.parts[part->region_id]), numbering, machine,
                        adopted);
    }
  }
  return adopted;
}

void PallasLowering::AppendComputation(const Computation& computation, const Numbering& numbering,
                                       const Machine& machine, Block& block) {
  std::map<Value, BufferId> buffers = computation.buffers;
  for (auto& [value, buffer] : buffers) buffer = numbering.buffers[buffer];
  std::map<Value, Expr> scalars = computation.scalars;
  for (auto& [value, scalar] : scalars) scalar = numbering.Renumbered(scalar);
  for (Statement& statement :
       LowerInVmem(computation.graph, std::move(buffers), scalars, program_, machine)) {
    if (auto* kernel = std::get_if<Kernel>(&statement.what)) {
      const Origin& origin = computation.graph.origins[kernel->region_id];
      AppendInRegion(std::move(*kernel), origin, block);
    } else {
      block.push_back(std::move(statement));
    }
  }
}

// The copies of an unrolled loop share their regions.
void PallasLowering::AppendInRegion(Kernel kernel, const Origin& origin, Block& block) {
  std::vector<RegionDeclaration>& regions = program_.manifest.regions;
  const auto [entry, is_new] =
      regions_.try_emplace({origin.name, origin.kind, origin.source}, regions.size());
  if (is_new) regions.push_back({regions.size() + 1, origin.name, origin.kind, origin.source, {}});
  regions[entry->second].detail = kernel.comment;
  kernel.region_id = regions[entry->second].id;
  block.push_back({std::move(kernel)});
}

}  // namespace tpuvp::compiler
