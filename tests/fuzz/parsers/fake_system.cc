// The members of System that a debugger uses, linked in place of the real ones. A process can build
// only one real System, and a fuzzer needs a fresh one for each input.

#include <algorithm>
#include <cstring>

#include "models/arch/isa/memory_map.h"
#include "platform/system/system.h"

namespace tpuvp {

// One chip. Its cores execute nothing but step their pc, and touch every watchpoint now and then.
class System::Impl {
 public:
  Impl(const ChipConfig& chip, DebugControl& debug) : cores(chip.core.count), debug(debug) {}

  struct Core {
    ScalarRegisters registers;
    uint64_t instructions = 0;
  };

  // All memories of all cores are the same few bytes.
  uint8_t* Find(int chip, int core, uint64_t address, uint64_t bytes) {
    At(chip, core);
    const std::optional<MemorySpace> space = SpaceOf(address);
    if (!space) return nullptr;
    const uint64_t offset = address - WindowOf(*space).base;
    return offset < memory.size() && bytes <= memory.size() - offset ? &memory[offset] : nullptr;
  }

  Core& At(int chip, int core) { return cores.at(chip == 0 ? core : cores.size()); }

  void Step(Peer peer) {
    const auto stop = [&](DebugStop::Reason reason, const Watchpoint& watchpoint = {}) {
      debug.stops.push_back({peer, reason, watchpoint});
    };
    if (debug.held.count(peer) != 0) return stop(DebugStop::Reason::kHeld);
    Core& core = cores[peer - 1];
    core.registers.pc += 4;
    ++core.instructions;
    if (debug.stepping.count(peer) != 0) stop(DebugStop::Reason::kStep);
    if (debug.breakpoints.count(core.registers.pc) != 0) stop(DebugStop::Reason::kBreakpoint);
    if (core.instructions % 3 == 0 && !debug.watchpoints.empty()) {
      stop(DebugStop::Reason::kWatchpoint, debug.watchpoints.front());
    }
  }

  std::vector<Core> cores;
  std::vector<uint8_t> memory = std::vector<uint8_t>(1 << 14);
  Entry wait;
  DebugControl& debug;
};

System::System(const ChipConfig& chip, const Topology& /*topology*/,
               const ProgramImage& /*program*/, SystemOptions options)
    : impl_(std::make_unique<Impl>(chip, *options.debug)) {}

System::~System() = default;

bool System::Write(int chip, int core, uint64_t address, const void* data, uint64_t bytes) {
  uint8_t* const place = impl_->Find(chip, core, address, bytes);
  if (place != nullptr) std::memcpy(place, data, bytes);
  return place != nullptr;
}

bool System::Read(int chip, int core, uint64_t address, void* data, uint64_t bytes) {
  const uint8_t* const place = impl_->Find(chip, core, address, bytes);
  if (place != nullptr) std::memcpy(data, place, bytes);
  return place != nullptr;
}

RunState System::Run(const RunLimits& /*limits*/) {
  for (Peer peer = 1; peer <= impl_->cores.size(); ++peer) impl_->Step(peer);
  return RunState::kPaused;
}

Cycle System::now() const { return impl_->cores[0].instructions; }

Outcome System::outcome() const { return {}; }

ScalarRegisters& System::RegistersOf(int chip, int core) { return impl_->At(chip, core).registers; }

std::optional<uint64_t> System::ReadCsr(int /*chip*/, int /*core*/, uint32_t number) const {
  return number % 2 == 0 ? std::optional<uint64_t>(number) : std::nullopt;
}

bool System::WriteCsr(int /*chip*/, int /*core*/, uint32_t number, uint64_t /*value*/) {
  return number % 4 == 0;
}

uint64_t System::InstructionsOf(int chip, int core) const {
  return impl_->At(chip, core).instructions;
}

bool System::HasExited(int chip, int core) const { return InstructionsOf(chip, core) > 16; }

std::vector<const Entry*> System::EntriesOf(int chip, int core, QueueId /*queue*/) const {
  return std::vector<const Entry*>(InstructionsOf(chip, core) % 2, &impl_->wait);
}

std::map<SemaphoreId, uint64_t> System::SemaphoresOf(int chip, int core) const {
  return {{1, InstructionsOf(chip, core)}};
}

}  // namespace tpuvp
