#include "firmware/compiler/passes/placement/storage.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "firmware/compiler/passes/placement/prefetch.h"
#include "firmware/compiler/passes/placement/sharing.h"
#include "firmware/compiler/passes/placement/timeline.h"

namespace tpuvp::compiler {
namespace {

struct Lifetime {
  const Sequence* home = nullptr;
  // From the step that makes the tensor to the last step of its home that reads it, anywhere
  // inside.
  Span span;
  int reads_in_last_step = 0;
  bool overwritable = true;
  int loop_depth = 0;
  const Step* writer = nullptr;
  int reads = 0;
};

struct Slot {
  Storage storage;
  const Sequence* home = nullptr;
  Span span;
  bool needs_hbm = false;
  bool shared_by_cores = false;
  // Whether each core keeps to its own half.
  bool can_halve = true;
  int merged_into = -1;
  // The deepest nesting of loops at which it is written or read.
  int loop_depth = 0;
  int accesses = 0;
};

class StoragePlanner {
 public:
  StoragePlanner(const Graph& graph, const Sequence& body, const ScalarValues& scalars,
                 const Machine& machine)
      : graph_(graph), body_(body), scalars_(scalars), machine_(machine), timeline_(body) {}

  StoragePlan Plan(const OnChipRoom& room) {
    FindLifetimes(body_, graph_.body.results);
    for (size_t i = 0; i < graph_.body.parameters.size(); ++i) {
      const Value parameter = graph_.body.parameters[i];
      lifetimes_[parameter].overwritable = i < graph_.donated.size() && graph_.donated[i];
      Slot& slot = slots_[NewSlot(parameter)];
      slot.storage.is_argument = slot.needs_hbm = true;
    }
    Assign(body_);
    for (const Value result : graph_.body.results) {
      Slot& slot = slots_[SlotOf(result)];
      slot.storage.is_result = slot.needs_hbm = true;
    }
    if (HasTwoCores()) FindHalves();

    Occupancy vmem(timeline_);
    Occupancy cmem(timeline_);
    PrefetchPlanner prefetches(graph_, timeline_, machine_, room, vmem, cmem);
    prefetches.ReserveStaged();
    KeepOnChip(MemorySpace::kVmem, vmem, room.vmem_bytes);
    KeepOnChip(MemorySpace::kCmem, cmem, room.cmem_bytes);
    NumberStorages();
    prefetches.Plan(plan_);
    return std::move(plan_);
  }

 private:
  bool HasTwoCores() const { return machine_.cores > 1; }
  bool IsPrivate(const Sequence* sequence) const {
    return timeline_.NestingOf(*sequence).is_private;
  }

  // Carries in registers need no memory.
  std::vector<Value> TensorsAmong(const Node& node, const std::vector<Value>& values) const {
    std::vector<Value> tensors;
    for (size_t i = 0; i < node.types.size(); ++i) {
      if (!scalars_.IsComputed(node.result(i))) tensors.push_back(values[i]);
    }
    return tensors;
  }

  std::vector<Value> Reads(const Step& step) const {
    const Node& node = step.node();
    if (step.kind == Step::Kind::kNode) {
      if (node.As<op::Case>()) return {};
      return node.As<op::While>() ? TensorsAmong(node, node.operands) : node.operands;
    }
    std::vector<Value> reads = step.fusion.TensorsRead();
    if (step.kind == Step::Kind::kFusion && node.As<op::Update>())
      reads.push_back(node.operands[0]);
    return reads;
  }

  std::vector<Value> Writes(const Step& step) const {
    std::vector<Value> writes;
    for (const Output& output : step.fusion.outputs) writes.push_back(output.access.tensor);
    if (step.kind != Step::Kind::kNode) return writes;
    for (size_t i = 0; i < step.node().types.size(); ++i) writes.push_back(step.node().result(i));
    return TensorsAmong(step.node(), writes);
  }

  static bool IsCondition(const Step& step, const Sequence& region) {
    return step.node().As<op::While>() && &region == &step.regions[0];
  }

  void Read(Value value) {
    Lifetime& lifetime = lifetimes_.at(Underlying(value));
    const int now = running_.at(lifetime.home).last;
    lifetime.reads_in_last_step = lifetime.span.last == now ? lifetime.reads_in_last_step + 1 : 1;
    lifetime.span.last = now;
    ++lifetime.reads;
  }

  void FindLifetimes(const Sequence& sequence, const std::vector<Value>& results) {
    for (const Step& step : sequence.steps) {
      const Span span = running_[&sequence] = timeline_.SpanOf(step);
      for (const Value read : Reads(step)) {
        Read(read);
        int& depth = lifetimes_.at(Underlying(read)).loop_depth;
        depth = std::max(depth, timeline_.NestingOf(sequence).loop_depth);
      }
      for (const Sequence& region : step.regions) {
        const bool condition = IsCondition(step, region);
        FindLifetimes(region, condition ? std::vector<Value>()
                                        : TensorsAmong(step.node(), region.region->results));
        for (const Value parameter : region.region->parameters) {
          if (condition && !scalars_.IsComputed(parameter))
            lifetimes_[parameter].overwritable = false;
        }
      }
      for (const Value written : Writes(step)) {
        lifetimes_[written] = {&sequence, span, 0, !written.node->As<op::Constant>(), 0, &step};
      }
    }
    running_[&sequence] = timeline_.EndOf(sequence);
    for (const Value result : results) Read(result);
  }

  int Root(int slot) const {
    while (slots_[slot].merged_into >= 0) slot = slots_[slot].merged_into;
    return slot;
  }
  int SlotOf(Value value) const { return Root(slot_of_.at(Underlying(value))); }

  void Cover(int slot, Span span) {
    Span& covered = slots_[slot].span;
    covered = {std::min(covered.first, span.first), std::max(covered.last, span.last)};
  }

  void Put(Value value, int slot) {
    slot_of_[value] = slot;
    const Lifetime& lifetime = lifetimes_.at(value);
    Cover(slot, lifetime.span);
    slots_[slot].loop_depth = std::max(slots_[slot].loop_depth, lifetime.loop_depth);
    slots_[slot].accesses += 1 + lifetime.reads;
    int& busy = busy_until_[{slot, lifetime.home}];
    busy = std::max(busy, lifetime.span.last);
  }

  int NewSlot(Value value) {
    const Lifetime& lifetime = lifetimes_.at(value);
    slots_.push_back(
        {{value}, lifetime.home, lifetime.span, value.node->As<op::Constant>() != nullptr});
    Put(value, slots_.size() - 1);
    return slots_.size() - 1;
  }

  // `value` starts as `source`: in its memory if this step is its last reader, else as a copy.
  int Inherit(Value value, Value source, const Step& step) {
    const Lifetime& old = lifetimes_.at(Underlying(source));
    if (old.overwritable && old.home == lifetimes_.at(value).home &&
        old.span.last == timeline_.SpanOf(step).last && old.reads_in_last_step == 1) {
      Put(value, SlotOf(source));
    } else {
      const int slot = NewSlot(value);
      plan_.copies_before[&step].push_back({SlotOf(source), slot});
    }
    return SlotOf(value);
  }

  // Whether the kernel that makes a value reads a slot only where it writes, so that it can
  // overwrite it.
  bool ReadsOnlyWhereItWrites(Value value, int slot) const {
    const Step* writer = lifetimes_.at(value).writer;
    if (writer == nullptr || writer->kind != Step::Kind::kFusion ||
        writer->node().As<op::Update>() || writer->fusion.outputs.size() != 1)
      return false;
    const Fusion& fusion = writer->fusion;
    const Access& output = fusion.outputs[0].access;
    const std::vector<Value> read = fusion.TensorsRead();
    return std::count_if(read.begin(), read.end(),
                         [&](Value tensor) { return SlotOf(tensor) == slot; }) ==
           std::count_if(fusion.inputs.begin(), fusion.inputs.end(), [&](const Access& input) {
             return SlotOf(input.tensor) == slot && input.element == output.element &&
                    input.borders.empty();
           });
  }

  // Brings a region's results to the memory of the node's own, by computing them there if it can.
  void Deliver(const Node& node, const Sequence& region) {
    std::vector<StorageCopy> copies;
    for (size_t i = 0; i < node.types.size(); ++i) {
      if (scalars_.IsComputed(node.result(i))) continue;
      const int from = SlotOf(region.region->results[i]);
      const int to = SlotOf(node.result(i));
      Slot& source = slots_[from];
      if (from == to) continue;
      const int busy_until = busy_until_[{to, &region}];
      if (source.home == &region && !source.storage.first.node->As<op::Constant>() &&
          (busy_until < source.span.first ||
           (busy_until == source.span.first && ReadsOnlyWhereItWrites(source.storage.first, to)))) {
        source.merged_into = to;
        slots_[to].needs_hbm |= source.needs_hbm;
        slots_[to].shared_by_cores |= source.shared_by_cores;
      } else {
        copies.push_back({from, to});
      }
    }
    // Carries that take each other's values go through spare memory.
    std::vector<StorageCopy>& ordered = plan_.copies_after[&region];
    for (StorageCopy& copy : copies) {
      const auto overwrites = [&](const StorageCopy& other) { return other.to == copy.from; };
      if (std::none_of(copies.begin(), copies.end(), overwrites)) continue;
      slots_.push_back({{slots_[copy.from].storage.first}, &region, timeline_.EndOf(region)});
      ordered.push_back({copy.from, static_cast<int>(slots_.size() - 1)});
      copy.from = ordered.back().to;
    }
    ordered.insert(ordered.end(), copies.begin(), copies.end());
  }

  void AssignLoop(const Step& step) {
    const Node& node = step.node();
    for (const Value carry : Writes(step)) {
      const int slot = Inherit(carry, node.operands[carry.index], step);
      slots_[slot].shared_by_cores |= HasIndependentTurns(node) && HasTwoCores();
      for (const Region& region : node.regions) Put(region.parameters[carry.index], slot);
    }
    for (const Sequence& region : step.regions) Assign(region);
    Deliver(node, step.regions[1]);
  }

  void AssignResults(const Step& step) {
    const Node& node = step.node();
    for (const Value value : Writes(step)) {
      const int updated = OperandUpdatedBy(value);
      const int slot = updated >= 0 ? Inherit(value, node.operands[updated], step) : NewSlot(value);
      slots_[slot].shared_by_cores |=
          HasTwoCores() && !IsPrivate(slots_[slot].home) && !IsCheapToRepeat(step, machine_);
      slots_[slot].needs_hbm |= WorksInHbm(node);
    }
    if (WorksInHbm(node)) {
      for (const Value operand : node.operands) slots_[SlotOf(operand)].needs_hbm = true;
    }
    for (const Sequence& branch : step.regions) {
      Assign(branch);
      Deliver(node, branch);
    }
  }

  void Assign(const Sequence& sequence) {
    for (const Step& step : sequence.steps) {
      const bool as_it_stands = step.kind == Step::Kind::kNode;
      if (as_it_stands && step.node().As<op::While>()) {
        AssignLoop(step);
      } else if (!as_it_stands || !step.node().As<op::Parameter>()) {
        AssignResults(step);
      }
    }
  }

  bool CanHalve(Value tensor) const {
    const Slot& slot = slots_[SlotOf(tensor)];
    return slot.shared_by_cores && slot.can_halve && !slot.needs_hbm;
  }

  void FindHalves() {
    const auto keep_whole = [this](const auto& copies_by_place) {
      for (const auto& [place, copies] : copies_by_place) {
        for (const StorageCopy& copy : copies)
          slots_[Root(copy.from)].can_halve = slots_[Root(copy.to)].can_halve = false;
      }
    };
    keep_whole(plan_.copies_before);
    keep_whole(plan_.copies_after);
    for (const Sequence* sequence : timeline_.sequences()) {
      for (const Step& step : sequence->steps) {
        if (step.kind == Step::Kind::kFusion && !IsPrivate(sequence)) {
          FindHalvesOf(step);
        } else if (step.kind != Step::Kind::kNode || HasIndexingKernel(step.node())) {
          for (const Value read : Reads(step)) slots_[SlotOf(read)].can_halve = false;
          for (const Value written : Writes(step)) slots_[SlotOf(written)].can_halve = false;
        }
      }
    }
  }

  void FindHalvesOf(const Step& step) {
    const Fusion& fusion = step.fusion;
    std::optional<int> axis = HalvingAxis(fusion, machine_);
    const std::vector<const Access*> accesses = fusion.Accesses();
    const auto is_halved = [&](const Access* access) {
      return axis && CanHalve(access->tensor) && KeepsToHalves(*access, fusion, *axis);
    };
    // A kernel that both cores repeat needs its inputs whole, so one that can do with halves is
    // shared instead.
    Slot& output = slots_[SlotOf(fusion.outputs[0].access.tensor)];
    output.shared_by_cores |= std::any_of(accesses.begin(), accesses.end(), is_halved);
    if (!output.shared_by_cores) axis.reset();
    for (const Access* access : accesses)
      slots_[SlotOf(access->tensor)].can_halve = is_halved(access);
    if (axis) halving_axis_[&step] = *axis;
  }

  // The time that a tensor saves by staying on chip, for each byte and step that it takes there.
  double BenefitOf(const Slot& slot, int64_t bytes) const {
    const double copy_cycles =
        machine_.copy_latency_cycles + machine_.HbmCycles(slot.storage.first.type().bytes());
    return slot.accesses * copy_cycles / std::max<int64_t>(bytes, 1) /
           (slot.span.last - slot.span.first + 1);
  }

  // First a group's tiles, which were sized to fit, then what inner loops use, then by benefit.
  void KeepOnChip(MemorySpace space, Occupancy& memory, int64_t room_bytes) {
    const auto halves = [space](const Slot* slot) {
      return space == MemorySpace::kVmem && slot->shared_by_cores;
    };
    const auto bytes_of = [&](const Slot* slot) {
      return slot->storage.first.type().bytes() / (halves(slot) ? 2 : 1);
    };
    std::vector<Slot*> candidates;
    for (Slot& slot : slots_) {
      if (slot.merged_into < 0 && !slot.needs_hbm && slot.storage.space == MemorySpace::kHbm &&
          (!halves(&slot) || slot.can_halve)) {
        candidates.push_back(&slot);
      }
    }
    const auto rank_of = [&](const Slot* slot) {
      return std::tuple(!IsPrivate(slot->home), -slot->loop_depth,
                        -BenefitOf(*slot, bytes_of(slot)));
    };
    std::stable_sort(candidates.begin(), candidates.end(),
                     [&](const Slot* a, const Slot* b) { return rank_of(a) < rank_of(b); });
    for (Slot* slot : candidates) {
      if (!memory.TryToTake(slot->span, bytes_of(slot), room_bytes)) continue;
      slot->storage.space = space;
      slot->storage.is_halved = halves(slot);
    }
  }

  void NumberStorages() {
    std::vector<int> numbers;
    for (const Slot& slot : slots_) {
      numbers.push_back(plan_.storages.size());
      if (slot.merged_into >= 0) continue;
      plan_.storages.emplace_back(slot.storage).is_per_core =
          HasTwoCores() && IsPrivate(slot.home) && slot.storage.space != MemorySpace::kVmem;
    }
    for (const auto& [value, slot] : slot_of_) plan_.storage_of[value] = numbers[Root(slot)];
    const auto renumber = [&](auto& copies_by_place) {
      for (auto& [place, copies] : copies_by_place) {
        for (StorageCopy& copy : copies) copy = {numbers[Root(copy.from)], numbers[Root(copy.to)]};
      }
    };
    renumber(plan_.copies_before);
    renumber(plan_.copies_after);
    for (const auto& [step, axis] : halving_axis_) {
      for (const Access* access : step->fusion.Accesses()) {
        if (plan_.StorageOf(access->tensor).is_halved) plan_.halving_axis[step] = axis;
      }
    }
  }

  const Graph& graph_;
  const Sequence& body_;
  const ScalarValues& scalars_;
  const Machine& machine_;
  const Timeline timeline_;
  std::map<const Sequence*, Span> running_;
  std::map<Value, Lifetime> lifetimes_;
  std::vector<Slot> slots_;
  std::map<Value, int> slot_of_;
  // The last step of a region that needs what a slot holds.
  std::map<std::pair<int, const Sequence*>, int> busy_until_;
  std::map<const Step*, int> halving_axis_;
  StoragePlan plan_;
};

}  // namespace

bool OnChipRoom::Shrink(MemorySpace space, int64_t bytes) {
  if (space != MemorySpace::kVmem && space != MemorySpace::kCmem) return false;
  if (space == MemorySpace::kVmem && std::exchange(staging_bytes, 0) > 0) return true;
  int64_t& room_bytes = space == MemorySpace::kVmem ? vmem_bytes : cmem_bytes;
  if (room_bytes == 0) return false;
  // Each try lowers the whole program, so there must be few.
  room_bytes = std::max<int64_t>(0, room_bytes - std::max(bytes, room_bytes / 8));
  return true;
}

StoragePlan PlanStorage(const Graph& graph, const Sequence& sequence, const ScalarValues& scalars,
                        const Machine& machine, const OnChipRoom& room) {
  return StoragePlanner(graph, sequence, scalars, machine).Plan(room);
}

}  // namespace tpuvp::compiler
