#include "platform/run/host.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/arch/isa/memory_map.h"
#include "platform/run/arguments.h"
#include "support/input_error.h"

namespace tpuvp {
namespace {

bool HasUnshardedFirstAxis(const TensorDeclaration& tensor) {
  return !tensor.shape.empty() && tensor.shape[0] > 0 &&
         (tensor.sharding.empty() || tensor.sharding[0].empty());
}

}  // namespace

Host::Host(const HostPlan& plan, const LoadedProgram& program, bool timing_only)
    : plan_(plan),
      program_(program),
      timing_only_(timing_only),
      mailbox_(FindTensor(program.image.manifest.tensors, /*is_argument=*/true, plan.mailbox,
                          plan.place)) {
  if (mailbox_.type != ElementType::kI32 || mailbox_.shape.size() != 1 ||
      !HasUnshardedFirstAxis(mailbox_)) {
    throw InputError(plan.place, "the mailbox must be an unsharded i32 for each slot");
  }
  if (timing_only && SpaceOf(mailbox_.address) != MemorySpace::kScalar) {
    throw InputError(plan.place, "a timing-only run needs the mailbox in scalar memory");
  }
  if (plan.doorbell > program.chip.core.semaphores) {
    throw InputError(plan.place, fmt::format("the doorbell must be at most core.semaphores, {}",
                                             program.chip.core.semaphores));
  }
  slots_ = mailbox_.shape[0];
  for (const std::string& name : plan.sends)
    sends_.push_back(&FindRing(/*is_argument=*/true, name));
  for (const std::string& name : plan.receives)
    receives_.push_back(&FindRing(/*is_argument=*/false, name));
}

const TensorDeclaration& Host::FindRing(bool is_argument, const std::string& name) const {
  const TensorDeclaration& ring =
      FindTensor(program_.image.manifest.tensors, is_argument, name, plan_.place);
  if (&ring != &mailbox_ && HasUnshardedFirstAxis(ring) && ring.shape[0] == slots_) return ring;
  throw InputError(plan_.place,
                   fmt::format("'{}' must not be the mailbox, and needs an unsharded first axis of "
                               "{} slots",
                               name, slots_));
}

bool Host::Serves(const TensorDeclaration& tensor) const {
  const auto& names = tensor.role == TensorRole::kArgument ? plan_.sends : plan_.receives;
  return std::find(names.begin(), names.end(), tensor.name) != names.end();
}

bool Host::IsMailbox(const TensorDeclaration& tensor) const {
  return tensor.role == TensorRole::kArgument && tensor.name == plan_.mailbox;
}

std::vector<TensorDeclaration> Host::WholeTensors() const {
  std::vector<TensorDeclaration> tensors;
  for (TensorDeclaration tensor : program_.image.manifest.tensors) {
    if (Serves(tensor)) tensor.shape[0] = plan_.requests;
    if (!IsMailbox(tensor)) tensors.push_back(std::move(tensor));
  }
  return tensors;
}

RunState Host::Serve(System& system, const std::function<RunState(const RunLimits&)>& run,
                     ChipMemories& memories, const NamedTensors& arguments, RunLimits limits) {
  const int cores_per_chip = program_.chip.core.count;
  const int core_count = program_.topology.chip_count() * cores_per_chip;
  std::vector<int64_t> signals_by_core(core_count);
  std::vector<int> signals_by_slot(slots_);
  for (int64_t slot = 0; slot < slots_; ++slot) Send(0, system, memories, arguments);

  limits.pause_on_host_signal = true;
  RunState state = RunState::kHostSignal;
  while (state == RunState::kHostSignal) {
    state = run(limits);
    for (const HostSignal& signal : system.TakeHostSignals()) {
      int64_t& request = signals_by_core[signal.chip * cores_per_chip + signal.core];
      const int64_t requests_sent = std::min<int64_t>(sent_.size(), plan_.requests);
      // A signal for a request that has not come is no answer.
      for (uint32_t i = 0;
           i < signal.count && request < requests_sent && sent_[request].doorbell <= signal.cycle;
           ++i) {
        if (++signals_by_slot[request++ % slots_] < core_count) continue;
        signals_by_slot[answered_ % slots_] = 0;
        Receive(signal.cycle, memories);
        Send(sent_[answered_ - 1].answer, system, memories, arguments);
      }
    }
  }
  return state;
}

std::vector<RequestRecord> Host::requests() const {
  return {sent_.begin(), sent_.begin() + answered_};
}

// Writing the slot early is safe, since the program may not look before the doorbell.
void Host::Send(Cycle slot_free, System& system, ChipMemories& memories,
                const NamedTensors& arguments) {
  const int64_t request = sent_.size();
  if (request > plan_.requests) return;
  const bool is_exit = request == plan_.requests;
  for (const TensorDeclaration* ring : sends_) {
    if (is_exit || arguments.count(ring->name) == 0) continue;
    const TensorDeclaration slot = SlotOf(*ring, request);
    Tensor part(slot.type, slot.shape);
    std::copy_n(arguments.at(ring->name).bytes.data() + request * part.bytes.size(),
                part.bytes.size(), part.bytes.data());
    program_.mesh.Scatter(slot, part, memories);
  }
  Tensor number(ElementType::kI32, {1});
  static_cast<void>(number.Set(0, is_exit ? 0 : request + 1));
  program_.mesh.Scatter(SlotOf(mailbox_, request), number, memories);

  const Cycle arrival = clock_.CyclesInNs((request - is_exit) * plan_.interval_ns);
  const Cycle ready = std::max(arrival, slot_free);
  for (const TensorDeclaration* ring : sends_) {
    if (!is_exit) to_chips_.Send(SlotOf(*ring, request), ready);
  }
  const Cycle doorbell = std::max(to_chips_.SignalArrival(ready), system.now() + 1);
  sent_.push_back({arrival, doorbell});
  for (int chip = 0; chip < program_.topology.chip_count(); ++chip) {
    for (int core = 0; core < program_.chip.core.count; ++core) {
      system.RingDoorbell(doorbell, chip, core, plan_.doorbell);
    }
  }
}

void Host::Receive(Cycle signal, ChipMemories& memories) {
  for (const TensorDeclaration* ring : receives_) {
    from_chips_.Send(SlotOf(*ring, answered_), signal);
    if (timing_only_) continue;
    Shape shape = ring->shape;
    shape[0] = plan_.requests;
    Tensor& whole = received_.try_emplace(ring->name, ring->type, shape).first->second;
    const Tensor part = program_.mesh.Gather(SlotOf(*ring, answered_), memories);
    std::copy(part.bytes.begin(), part.bytes.end(),
              whole.bytes.begin() + answered_ * part.bytes.size());
  }
  sent_[answered_].signal = signal;
  sent_[answered_++].answer = from_chips_.SignalArrival(signal);
}

TensorDeclaration Host::SlotOf(const TensorDeclaration& ring, int64_t request) const {
  TensorDeclaration slot = ring;
  slot.strides = program_.mesh.ShardStrides(ring);
  slot.address += request % slots_ * slot.strides[0];
  slot.shape[0] = 1;
  return slot;
}

}  // namespace tpuvp
