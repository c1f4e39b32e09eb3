#include "models/arch/isa/named_constants.h"

#include <fmt/core.h>

#include "models/arch/isa/counter_events.h"
#include "models/arch/isa/memory_map.h"
#include "models/arch/isa/traps.h"
#include "models/arch/isa/units.h"
#include "support/spelling.h"

namespace tpuvp {
namespace {

template <typename Enum>
NamedConstant Named(std::string name, Enum value, std::string summary) {
  return {std::move(name), static_cast<uint64_t>(value), std::move(summary)};
}

}  // namespace

std::vector<NamedConstant> MachineConstants() {
  using E = CounterEvent;
  return {
      {"CLINT_MSIP", kClintMsip, "32 bits, of which bit 0 is the software interrupt"},
      {"CLINT_MTIMECMP", kClintMtimecmp,
       "The timer interrupt is pending while mtime is at least this"},
      {"CLINT_MTIME", kClintMtime, "Nanoseconds since the launch"},
      Named("IRQ_FAULT", Interrupt::kUnitFault, "A command has faulted"),
      Named("IRQ_SOFTWARE", Interrupt::kSoftware, "msip is set"),
      Named("IRQ_TIMER", Interrupt::kTimer, "mtime has reached mtimecmp"),
      Named("IRQ_SEMAPHORE", Interrupt::kSemaphore, "A watched semaphore has reached its level"),
      Named("FAULT_DESCRIPTOR", FaultCause::kDescriptor,
            "The unit refused a field of the descriptor"),
      Named("FAULT_ADDRESS", FaultCause::kAddress, "An operand lies outside its memory"),
      Named("FAULT_DATA", FaultCause::kData, "The command ran, and met a hardware error"),
      Named("EVENT_BUSY_CYCLES", E::kBusyCycles, "Cycles in which a unit's queue ran a command"),
      Named("EVENT_STALLED_CYCLES", E::kStalledCycles,
            "Cycles in which a queue, or the scalar core, was stalled"),
      Named("EVENT_COMMANDS", E::kCommands, "Commands that have ended"),
      Named("EVENT_MACS", E::kMacs, "Useful multiply-accumulates"),
      Named("EVENT_VECTOR_OPS", E::kVectorOps, "Active lanes of vector instructions"),
      Named("EVENT_BYTES_READ", E::kBytesRead, "Bytes that commands read"),
      Named("EVENT_BYTES_WRITTEN", E::kBytesWritten, "Bytes that commands wrote"),
      Named("EVENT_REMOTE_BYTES", E::kRemoteBytes, "Bytes sent to other chips"),
  };
}

std::vector<NamedConstant> NamedConstants() {
  std::vector<NamedConstant> constants = {
      {"VMEM_BASE", kVmemBase, "The first byte of this core's VMEM"},
      {"CMEM_BASE", kCmemBase, "The first byte of the chip's CMEM"},
      {"HBM_BASE", kHbmBase, "The first byte of the chip's HBM"},
      {"HOST_BASE", kHostBase, "Address 0 of the host's memory"},
      {"PEER_HOST", kHostPeer, "The host, as the peer of a signal"},
      {"PEER_SHIFT", kPeerShift, "tpu.signal takes `peer << PEER_SHIFT` plus the semaphore"},
  };
  for (const UnitInfo& unit : kUnits) {
    constants.push_back({"QUEUE_" + UpperCase(QueueName(unit.first_queue)), unit.first_queue,
                         fmt::format("Names {}{}", unit.queue_text,
                                     unit.has_several_queues() ? "; the others follow" : "")});
  }
  for (NamedConstant& constant : MachineConstants()) constants.push_back(std::move(constant));
  return constants;
}

}  // namespace tpuvp
