#include "firmware/compiler/passes.h"

#include <fmt/core.h>

#include <utility>

#include "firmware/compiler/backend/capacity.h"
#include "firmware/compiler/backend/copies.h"
#include "firmware/compiler/backend/core_shards.h"
#include "firmware/compiler/backend/semaphores.h"
#include "firmware/compiler/ir/graph/graph_text.h"
#include "firmware/compiler/ir/tile/tile_text.h"
#include "firmware/compiler/passes/fusion/fuse.h"
#include "firmware/compiler/passes/fusion/siblings.h"
#include "firmware/compiler/passes/groups/groups.h"
#include "firmware/compiler/passes/layout/layouts.h"
#include "firmware/compiler/passes/order/order.h"
#include "firmware/compiler/passes/placement/storage.h"
#include "firmware/compiler/passes/rewrites/interleaved_results.h"
#include "firmware/compiler/passes/rewrites/reduce_scatter.h"
#include "firmware/compiler/passes/tiles/lower.h"
#include "models/arch/chip/chip_config.h"

namespace tpuvp::compiler {
namespace {

// What the passes hand on. Each fills in or changes a part.
struct Compilation {
  Graph graph;
  const Target target;
  std::optional<ScalarValues> scalars;
  OnChipRoom room{target.machine.vmem_tensor_room_bytes, target.machine.cmem_tensor_room_bytes,
                  target.machine.spare_vmem_bytes};
  Sequence steps;
  StoragePlan storage;
  Program program;
  Homes homes;
  Firmware firmware;
  OrderGoal order_goal = OrderGoal::kOverlap;
};

void RunRewrites(Compilation& c) {
  c.graph = AssembleInterleavedResults(ScatterSlicedReductions(std::move(c.graph)));
}
void RunGroups(Compilation& c) { c.graph = FormGroups(std::move(c.graph), c.target.machine); }
void RunFusions(Compilation& c) {
  c.scalars.emplace(c.graph.body);
  c.steps = Fuse(c.graph, *c.scalars, FusionPolicyFor(c.target.machine));
}
void RunSiblings(Compilation& c) { JoinSiblings(c.steps, FusionPolicyFor(c.target.machine)); }
void RunLayouts(Compilation& c) { ChooseLayouts(c.steps, c.target.machine); }
void RunPlacement(Compilation& c) {
  c.storage = PlanStorage(c.graph, c.steps, *c.scalars, c.target.machine, c.room);
}
void RunTiles(Compilation& c) {
  c.program = Lower(c.graph, *c.scalars, c.steps, c.storage, c.target);
}
void RunOrder(Compilation& c) { OrderStatements(c.program, c.order_goal, c.target.machine); }
void RunCopies(Compilation& c) { FitCopies(c.program); }

// Layers that run one after another can each take the place of the last. The host then has no
// tensors to give or take, which only a run with values would miss.
bool GiveUpTensorsOfLayers(Compilation& c) {
  Program& program = c.program;
  if (!c.graph.separate_origins || program.tensor_buffers.empty()) return false;
  for (const BufferId id : program.tensor_buffers) {
    program.buffers[id].live_at_start = program.buffers[id].live_at_end = false;
  }
  program.tensor_buffers.clear();
  program.manifest.tensors.clear();
  program.manifest.notices.emplace_back("HBM holds the tensors of only a layer at a time");
  return true;
}

// Placement goes by sizes alone. If gaps between its tensors overflow a memory once they have
// addresses, it runs again with that much less room, and so spills the least useful. The last
// resort is the order that needs least memory.
void RunBuffers(Compilation& c) {
  const auto place =
      c.target.machine.cores < c.target.chip.core.count ? PlaceBuffersOfEachCore : PlaceBuffers;
  while (const std::optional<Shortage> shortage = place(c.program, CapacityOf(c.target.chip))) {
    if (shortage->space == MemorySpace::kHbm && GiveUpTensorsOfLayers(c)) continue;
    const int64_t capacity = CapacityOf(c.target.chip)[static_cast<size_t>(shortage->space)];
    if (!c.room.Shrink(shortage->space, shortage->needed_bytes - capacity) &&
        std::exchange(c.order_goal, OrderGoal::kLeastMemory) == OrderGoal::kLeastMemory)
      throw DoesNotFit(*shortage, c.program, c.graph, c.target.chip);
    for (const auto run : {RunPlacement, RunTiles, RunOrder, RunCopies}) run(c);
  }
}

void RunSemaphores(Compilation& c) {
  const ChipConfig& chip = c.target.chip;
  const int semaphores =
      InsertSemaphores(c.program, c.target.machine.cores, static_cast<int>(chip.mxu.count));
  if (semaphores <= chip.core.semaphores) return;
  throw InputError(
      c.graph.file,
      fmt::format("the model needs {} semaphores, and a core has {}; raise core.semaphores",
                  semaphores, chip.core.semaphores));
}

void RunRegisters(Compilation& c) { c.homes = AllocateRegisters(c.program); }
void RunAssembly(Compilation& c) { c.firmware = WriteFirmware(c.program, c.homes, c.target.chip); }

std::string PrintSteps(const Compilation& c) { return ToString(c.steps, c.graph); }
std::string PrintProgram(const Compilation& c) { return ToString(c.program); }

struct Pass {
  std::string_view name;
  void (*run)(Compilation&);
  std::string (*print)(const Compilation&);
};

using C = const Compilation&;
constexpr Pass kPasses[] = {
    {"graph", [](Compilation&) {}, [](C c) { return GraphText(c.graph); }},
    {"rewrites", RunRewrites, [](C c) { return GraphText(c.graph); }},
    {"groups", RunGroups, [](C c) { return GraphText(c.graph); }},
    {"fusions", RunFusions, PrintSteps},
    {"siblings", RunSiblings, PrintSteps},
    {"layouts", RunLayouts, PrintSteps},
    {"placement", RunPlacement, [](C c) { return ToString(c.storage); }},
    {"tiles", RunTiles, PrintProgram},
    {"order", RunOrder, PrintProgram},
    {"copies", RunCopies, PrintProgram},
    {"buffers", RunBuffers, PrintProgram},
    {"semaphores", RunSemaphores, PrintProgram},
    {"registers", RunRegisters, [](C c) { return ToString(c.homes) + ToString(c.program); }},
    {"assembly", RunAssembly, [](C c) { return c.firmware.AsOneText(); }},
};

}  // namespace

Firmware CompileGraph(Graph graph, const ChipConfig& chip, const Topology& topology) {
  const Machine machine = MachineOfShard(graph.manifest, chip, topology);
  Compilation compilation{std::move(graph), {chip, topology, machine}};
  for (const Pass& pass : kPasses) pass.run(compilation);
  return std::move(compilation.firmware);
}

std::string PrintPass(std::string_view name, Graph graph, const ChipConfig& chip,
                      const Topology& topology) {
  const Machine machine = MachineOfShard(graph.manifest, chip, topology);
  Compilation compilation{std::move(graph), {chip, topology, machine}};
  for (const Pass& pass : kPasses) {
    pass.run(compilation);
    if (pass.name == name) return pass.print(compilation);
  }
  throw std::invalid_argument("no such pass");
}

std::vector<std::string_view> PassNames() {
  std::vector<std::string_view> names;
  for (const Pass& pass : kPasses) names.push_back(pass.name);
  return names;
}

}  // namespace tpuvp::compiler
