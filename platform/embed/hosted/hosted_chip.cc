#include "platform/embed/hosted/hosted_chip.h"

#include <fmt/core.h>
#include <tpuvp/bar.h>

#include <algorithm>
#include <iostream>
#include <utility>

#include "firmware/elf/elf_reader.h"
#include "models/arch/program/program_fit.h"
#include "platform/embed/own_stack.h"
#include "support/with_place.h"

namespace tpuvp {

HostedChip::HostedChip(HostedSlice& slice, int index)
    : slice_(slice),
      index_(slice.Enrol(*this, index)),
      image_(std::in_place, firmware_.program, slice.config().scalar.memory_kib << 10),
      setup_(MakeSetup()),
      chip_("chip", index, setup_, slice.trace().Child("chip", index)) {
  host().on_signal = [this] { on_change(); };
  host().on_exit = [this] { OnExit(); };
}

ChipSetup HostedChip::MakeSetup() {
  const DeviceOptions& options = slice_.options();
  RunContext& run = slice_.run();
  ChipSetup setup{slice_.config(), slice_.topology(), run};
  if (options.external_hbm) setup.external_hbm = {options.hbm_outstanding, options.hbm_burst_bytes};
  setup.scalar = {&*image_, options.quantum_cycles, run.clock.last_cycle() - 1};
  setup.scalar.on_write = [this](const ScalarCore& core, int descriptor, const std::string& text) {
    Print(static_cast<int>(core.place().peer() - 1), descriptor, text);
  };
  return setup;
}

void HostedChip::Print(int hart, int descriptor, const std::string& text) const {
  if (const auto& on_output = slice_.options().on_output) return on_output(hart, descriptor, text);
  (descriptor == 1 ? std::cout : std::cerr) << text;
}

void HostedChip::Load(std::string_view elf, const std::string& name) {
  Reset();
  loaded_ = false;
  const DeviceOptions& options = slice_.options();
  try {
    ProgramImage program = OnOwnStack([&] { return ReadElf(elf, name); });
    WithPlace(name, [&] {
      CheckFit(program, slice_.config(), slice_.topology(), options.timing_only);
      CheckSegmentsFit(program, slice_.config());
      RunContext& run = slice_.run();
      if (options.timing_only) run.steering = SteeringPlan(program, run.chip_count);
    });
    firmware_ = {name, std::hash<std::string_view>()(elf), std::move(program),
                 std::string(options.gdb ? elf : "")};
  } catch (const InputError& error) {
    return Fail(error.what());
  }
  image_.emplace(firmware_.program, slice_.config().scalar.memory_kib << 10);
  chip_.Reset();
  loaded_ = true;
  slice_.OnLoad();
  if (simulating_) LoadHbm();
}

void HostedChip::OnStartOfSimulation() {
  slice_.CheckComplete();
  simulating_ = true;
  if (loaded_) LoadHbm();
}

void HostedChip::LoadHbm() {
  for (Segment& segment : firmware_.program.segments) {
    if (SpaceOf(segment.address) != MemorySpace::kHbm) continue;
    std::vector<uint8_t> bytes = std::move(segment.bytes);
    if (host().AccessMemory(0, segment.address, bytes.data(), bytes.size(), /*is_write=*/true))
      continue;
    loaded_ = false;
    return Fail(
        fmt::format("the HBM did not take the firmware's {} bytes at offset {:#x} by "
                    "transport_dbg",
                    bytes.size(), segment.address - kHbmBase));
  }
}

void HostedChip::Start(Cycle cycle) {
  if (!loaded_) return Fail("started with no firmware loaded");
  state_ = State::kStarting;
  launch_ticks_ = host().clock().TicksAt(cycle);
  slice_.Review();
}

std::optional<uint64_t> HostedChip::due_ticks() const {
  return state_ == State::kStarting ? std::optional(launch_ticks_) : std::nullopt;
}

void HostedChip::Watch(DebugControl* debug, Cycle quantum_cycles) {
  setup_.scalar.debug = debug;
  setup_.scalar.quantum_cycles = quantum_cycles;
}

void HostedChip::Launch() {
  state_ = State::kExecuting;
  host().Start(host().now());
}

void HostedChip::OnExit() {
  end_ticks_ = host().now_ticks();
  state_ = State::kConcluding;
  if (!slice_.OnExit()) ShowExit();
}

void HostedChip::ShowExit() {
  if (state_ != State::kConcluding) return;
  state_ = State::kExited;
  on_change();
}

void HostedChip::Fail(const std::string& message) {
  if (fault_) return;
  ChipFault fault{TPUVP_CAUSE_HOST, message};
  fault.place.chip = index_;
  Stop(fault);
  slice_.CutOff(fmt::format("chip {} failed: {}", index_, message), index_);
}

void HostedChip::Stop(const ChipFault& fault) {
  if (fault_) return;
  fault_ = fault;
  if (state_ == State::kStarting || executes()) end_ticks_ = host().now_ticks();
  state_ = State::kIdle;
  chip_.HaltFrom(host().now());
  on_change();
}

void HostedChip::Reset() {
  if (executes()) slice_.CutOff(fmt::format("chip {} was reset while it ran", index_), index_);
  slice_.EndJobIfOver();
  chip_.Reset();
  state_ = State::kIdle;
  launch_ticks_ = end_ticks_ = 0;
  fault_.reset();
}

Cycle HostedChip::cycles() const {
  const uint64_t end = state_ == State::kStarting || executes() ? host().now_ticks() : end_ticks_;
  return (end - std::min(end, launch_ticks_)) / host().clock().period_ticks();
}

}  // namespace tpuvp
