#include "firmware/compiler/passes/placement/storage.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "firmware/compiler/kernels/vector_commands.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

// Buffers on chip are aligned to at least this.
constexpr int64_t kLeastBufferBytes = 64;
constexpr int64_t kLongRunBytes = 4096;

// Steps are numbered in order. A loop or branch spans the numbers of the steps inside it.
struct Span {
  int first = 0;
  int last = 0;
};

struct Lifetime {
  const Sequence* home = nullptr;
  // From the step that makes the tensor to the last step of its home that reads it, anywhere
  // inside.
  Span span;
  int reads_in_last_step = 0;
  bool overwritable = true;
  int loop_depth = 0;
};

struct Slot {
  Storage storage;
  const Sequence* home = nullptr;
  Span span;
  bool needs_hbm = false;
  bool shared_by_cores = false;
  int merged_into = -1;
  // The deepest nesting of loops at which it is written or read.
  int loop_depth = 0;
};

class StoragePlanner {
 public:
  StoragePlanner(const Graph& graph, const ScalarValues& scalars, const OnChipRoom& room)
      : graph_(graph), scalars_(scalars), room_(room) {}

  StoragePlan Plan(const Sequence& body) {
    Number(body, {});
    FindLifetimes(body, graph_.body.results);
    for (size_t i = 0; i < graph_.body.parameters.size(); ++i) {
      const Value parameter = graph_.body.parameters[i];
      lifetimes_[parameter].overwritable = i < graph_.donated.size() && graph_.donated[i];
      Slot& slot = slots_[NewSlot(parameter)];
      slot.storage.is_argument = slot.needs_hbm = true;
    }
    Assign(body);
    for (const Value result : graph_.body.results) {
      Slot& slot = slots_[SlotOf(result)];
      slot.storage.is_result = slot.needs_hbm = true;
    }
    const std::vector<int64_t> used = KeepOnChip(MemorySpace::kVmem, room_.vmem_bytes);
    for (const auto& [step, span] : spans_) plan_.vmem_bytes_in[step] = used[span.first];
    KeepOnChip(MemorySpace::kCmem, room_.cmem_bytes);
    return Finish();
  }

 private:
  struct Nesting {
    int loop_depth = 0;
    // Inside a loop with independent turns, each core works alone.
    bool is_private = false;
  };

  void Number(const Sequence& sequence, Nesting nesting) {
    nestings_[&sequence] = nesting;
    for (const Step& step : sequence.steps) {
      const int first = step_count_++;
      for (const Sequence& region : step.regions) {
        Number(region, {nesting.loop_depth + (step.node().As<op::While>() ? 1 : 0),
                        nesting.is_private || HasIndependentTurns(step.node())});
      }
      spans_[&step] = {first, step_count_ - 1};
    }
    ends_[&sequence] = step_count_++;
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
  }

  void FindLifetimes(const Sequence& sequence, const std::vector<Value>& results) {
    for (const Step& step : sequence.steps) {
      const Span span = running_[&sequence] = spans_[&step];
      for (const Value read : Reads(step)) {
        Read(read);
        int& depth = lifetimes_.at(Underlying(read)).loop_depth;
        depth = std::max(depth, nestings_[&sequence].loop_depth);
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
        lifetimes_[written] = {&sequence, span, 0, !written.node->As<op::Constant>()};
      }
    }
    running_[&sequence] = {ends_[&sequence], ends_[&sequence]};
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
        old.span.last == spans_[&step].last && old.reads_in_last_step == 1) {
      Put(value, SlotOf(source));
    } else {
      const int slot = NewSlot(value);
      plan_.copies_before[&step].push_back({SlotOf(source), slot});
    }
    return SlotOf(value);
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
      if (source.home == &region && !source.storage.first.node->As<op::Constant>() &&
          busy_until_[{to, &region}] < source.span.first) {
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
      slots_.push_back(
          {{slots_[copy.from].storage.first}, &region, {ends_[&region], ends_[&region]}});
      ordered.push_back({copy.from, static_cast<int>(slots_.size() - 1)});
      copy.from = ordered.back().to;
    }
    ordered.insert(ordered.end(), copies.begin(), copies.end());
  }

  void AssignLoop(const Step& step) {
    const Node& node = step.node();
    for (const Value carry : Writes(step)) {
      const int slot = Inherit(carry, node.operands[carry.index], step);
      slots_[slot].shared_by_cores |= HasIndependentTurns(node) && room_.is_cheap_to_repeat;
      for (const Region& region : node.regions) Put(region.parameters[carry.index], slot);
    }
    for (const Sequence& region : step.regions) Assign(region);
    Deliver(node, step.regions[1]);
  }

  bool IsRepeatable(const Step& step) const {
    return !room_.is_cheap_to_repeat ||
           (!HasIndexingKernel(step.node()) && !step.fusion.HasMacs() &&
            step.fusion.outputs.size() <= 1 &&
            (step.kind == Step::Kind::kNode || room_.is_cheap_to_repeat(step.fusion)));
  }

  void AssignResults(const Step& step) {
    const Node& node = step.node();
    for (const Value value : Writes(step)) {
      const int slot = node.As<op::Update>() || node.As<op::Scatter>()
                           ? Inherit(value, node.operands[value.index], step)
                           : NewSlot(value);
      slots_[slot].shared_by_cores |=
          !nestings_[slots_[slot].home].is_private && !IsRepeatable(step);
      if (node.As<op::Collective>()) {
        slots_[slot].needs_hbm = slots_[SlotOf(node.operands[0])].needs_hbm = true;
      }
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

  // By benefit for each byte: first a group's tiles, which were sized to fit, then what inner loops
  // use, then small tensors, since each saves a transfer's latency whatever its size. Gives the
  // bytes in use at each step.
  std::vector<int64_t> KeepOnChip(MemorySpace space, int64_t room_bytes) {
    const auto bytes_of = [](const Slot* slot) {
      return RoundUp(slot->storage.first.type().bytes(), kLeastBufferBytes);
    };
    std::vector<Slot*> candidates;
    for (Slot& slot : slots_) {
      if (slot.merged_into < 0 && !slot.needs_hbm && slot.storage.space == MemorySpace::kHbm &&
          bytes_of(&slot) < room_bytes && !(space == MemorySpace::kVmem && slot.shared_by_cores)) {
        candidates.push_back(&slot);
      }
    }
    const auto rank_of = [&](const Slot* slot) {
      return std::tuple(!nestings_[slot->home].is_private, -slot->loop_depth, bytes_of(slot));
    };
    std::stable_sort(candidates.begin(), candidates.end(),
                     [&](const Slot* a, const Slot* b) { return rank_of(a) < rank_of(b); });
    std::vector<int64_t> used(step_count_);
    for (Slot* slot : candidates) {
      const auto begin = used.begin() + slot->span.first;
      const auto end = used.begin() + slot->span.last + 1;
      if (*std::max_element(begin, end) + bytes_of(slot) > room_bytes) continue;
      std::for_each(begin, end, [&](int64_t& bytes) { bytes += bytes_of(slot); });
      slot->storage.space = space;
    }
    return used;
  }

  StoragePlan Finish() {
    std::vector<int> numbers;
    for (const Slot& slot : slots_) {
      numbers.push_back(plan_.storages.size());
      if (slot.merged_into >= 0) continue;
      plan_.storages.emplace_back(slot.storage).is_per_core =
          room_.is_cheap_to_repeat && nestings_[slot.home].is_private &&
          slot.storage.space != MemorySpace::kVmem;
    }
    for (const auto& [value, slot] : slot_of_) plan_.storage_of[value] = numbers[Root(slot)];
    const auto renumber = [&](auto& copies_by_place) {
      for (auto& [place, copies] : copies_by_place) {
        for (StorageCopy& copy : copies) copy = {numbers[Root(copy.from)], numbers[Root(copy.to)]};
      }
    };
    renumber(plan_.copies_before);
    renumber(plan_.copies_after);
    return std::move(plan_);
  }

  const Graph& graph_;
  const ScalarValues& scalars_;
  const OnChipRoom& room_;
  int step_count_ = 0;
  std::map<const Step*, Span> spans_;
  std::map<const Sequence*, int> ends_;
  std::map<const Sequence*, Nesting> nestings_;
  std::map<const Sequence*, Span> running_;
  std::map<Value, Lifetime> lifetimes_;
  std::vector<Slot> slots_;
  std::map<Value, int> slot_of_;
  // The last step of a region that needs what a slot holds.
  std::map<std::pair<int, const Sequence*>, int> busy_until_;
  StoragePlan plan_;
};

}  // namespace

bool OnChipRoom::Shrink(MemorySpace space, int64_t bytes) {
  if (space != MemorySpace::kVmem && space != MemorySpace::kCmem) return false;
  int64_t& room_bytes = space == MemorySpace::kVmem ? vmem_bytes : cmem_bytes;
  if (room_bytes == 0) return false;
  // Each try lowers the whole program, so there must be few.
  room_bytes = std::max<int64_t>(0, room_bytes - std::max(bytes, room_bytes / 8));
  return true;
}

OnChipRoom RoomOf(const Machine& machine) {
  OnChipRoom room{machine.vmem_tensor_room_bytes, machine.cmem_tensor_room_bytes};
  if (machine.cores > 1) {
    // Sharing halves the work, but the result then takes a trip through memory that both can reach.
    room.is_cheap_to_repeat = [&machine](const Fusion& fusion) {
      // A plain copy costs each core no more than reading its result would.
      if (fusion.terms.size() == 1 && fusion.terms[0].kind == Term::Kind::kInput &&
          fusion.outputs[0].access.tensor.node->As<op::Lane>())
        return true;
      const double elements = ElementCount(fusion.Extents());
      const double load = machine.CopyCycles(MemorySpace::kHbm, elements * sizeof(float),
                                             kLongRunBytes, kLongRunBytes, machine.cores);
      return std::max(load, CyclesPerElement(fusion, machine) * elements) / 2 <
             machine.copy_latency_cycles;
    };
  }
  return room;
}

StoragePlan PlanStorage(const Graph& graph, const Sequence& sequence, const ScalarValues& scalars,
                        const OnChipRoom& room) {
  return StoragePlanner(graph, scalars, room).Plan(sequence);
}

}  // namespace tpuvp::compiler
