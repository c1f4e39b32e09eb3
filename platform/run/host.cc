#include "platform/run/host.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/arch/isa/memory_map.h"
#include "platform/run/arguments.h"
#include "platform/run/recording/transfers.h"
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
  const int chip_count = program.topology.chip_count();
  answers_by_core_.resize(chip_count * program.chip.core.count);
  results_by_chip_.resize(chip_count);
  doorbells_.resize(chip_count);
  answers_by_slot_.resize(slots_);
  results_by_slot_.resize(slots_);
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
  for (int64_t slot = 0; slot < slots_; ++slot) Send(0, system, memories, arguments);

  limits.pause_on_host_signal = true;
  RunState state = RunState::kHostSignal;
  while (state == RunState::kHostSignal) {
    state = run(limits);
    for (const HostSignal& signal : system.TakeHostSignals()) {
      if (signal.kind == HostSignal::Kind::kFromCore) {
        TakeAnswers(signal, system, memories);
      } else if (signal.kind == HostSignal::Kind::kReachedChip) {
        RequestRecord& request = sent_[doorbells_[signal.chip].size()];
        request.doorbell = std::max(request.doorbell, signal.cycle);
        doorbells_[signal.chip].push_back(signal.cycle);
      } else if (TakeResults(signal)) {
        Send(sent_[answered_++].answer, system, memories, arguments);
      }
    }
  }
  return state;
}

void Host::TakeAnswers(const HostSignal& signal, System& system, ChipMemories& memories) {
  int64_t& request = answers_by_core_[signal.chip * program_.chip.core.count + signal.core];
  const std::vector<Cycle>& doorbells = doorbells_[signal.chip];
  const int64_t rung = std::min<int64_t>(doorbells.size(), plan_.requests);
  // A signal for a request that has not come is no answer.
  for (uint32_t i = 0; i < signal.count && request < rung && doorbells[request] <= signal.cycle;
       ++i, ++request) {
    size_t& answers = answers_by_slot_[request % slots_];
    answers = (answers + 1) % answers_by_core_.size();
    if (answers == 0) Receive(request, signal.cycle, system, memories);
  }
}

bool Host::TakeResults(const HostSignal& signal) {
  const int64_t request = results_by_chip_[signal.chip]++;
  sent_[request].answer = std::max(sent_[request].answer, signal.cycle);
  size_t& results = results_by_slot_[request % slots_];
  results = (results + 1) % results_by_chip_.size();
  return results == 0;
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
  sent_.push_back({arrival});
  HostTransfer transfer{std::max(arrival, slot_free)};
  transfer.doorbell = plan_.doorbell;
  Transfer(transfer, is_exit ? Rings() : sends_, request, system);
}

void Host::Transfer(HostTransfer transfer, const Rings& rings, int64_t request,
                    System& system) const {
  for (const TensorDeclaration* ring : rings) {
    const TensorDeclaration slot = SlotOf(*ring, request);
    // Firmware itself fetches what lies in the host's memory.
    if (IsOnHost(slot.address)) continue;
    transfer.parts.push_back(
        {slot.address, static_cast<uint64_t>(BytesOnAChip(slot, program_.mesh))});
  }
  for (; transfer.chip < program_.topology.chip_count(); ++transfer.chip) system.Transfer(transfer);
}

void Host::Receive(int64_t request, Cycle signal, System& system, ChipMemories& memories) {
  sent_[request].signal = signal;
  Transfer({signal, 0, /*to_host=*/true}, receives_, request, system);
  for (const TensorDeclaration* ring : receives_) {
    if (timing_only_) continue;
    Shape shape = ring->shape;
    shape[0] = plan_.requests;
    Tensor& whole = received_.try_emplace(ring->name, ring->type, shape).first->second;
    const Tensor part = program_.mesh.Gather(SlotOf(*ring, request), memories);
    std::copy(part.bytes.begin(), part.bytes.end(),
              whole.bytes.begin() + request * part.bytes.size());
  }
}

TensorDeclaration Host::SlotOf(const TensorDeclaration& ring, int64_t request) const {
  TensorDeclaration slot = ring;
  slot.strides = program_.mesh.ShardStrides(ring);
  slot.address += request % slots_ * slot.strides[0];
  slot.shape[0] = 1;
  return slot;
}

}  // namespace tpuvp
