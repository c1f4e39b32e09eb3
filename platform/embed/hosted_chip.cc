#include "platform/embed/hosted_chip.h"

#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <utility>

#include "models/arch/chip/chip_loader.h"
#include "models/arch/program/program_fit.h"
#include "platform/embed/read_firmware.h"
#include "platform/system/failure_message.h"
#include "platform/system/pod.h"
#include "platform/system/wait_graph.h"
#include "support/with_place.h"

namespace tpuvp {
namespace {

ChipConfig ConfigOf(const DeviceOptions& options) {
  std::vector<Setting> settings;
  for (const std::string& text : options.overrides) {
    settings.push_back(ParseSetting(text));
    settings.back().place = "DeviceOptions::overrides";
  }
  return ResolveChip(options.chip, settings, "DeviceOptions::chip").config;
}

}  // namespace

HostedChip::HostedChip(DeviceOptions options, std::function<void()> on_change)
    : options_(std::move(options)),
      on_change_(std::move(on_change)),
      config_(ConfigOf(options_)),
      run_(ContextFor(config_, topology_, {options_.timing_only})),
      image_(program_, config_.scalar.memory_kib << 10),
      setup_(MakeSetup()),
      chip_("chip", 0, setup_) {
  Reset();
  host().on_signal = on_change_;
  host().on_exit = [this] {
    exit_cycle_ = clock().Now();
    on_change_();
  };
}

ChipSetup HostedChip::MakeSetup() {
  ChipSetup setup{config_, topology_, run_};
  setup.external_hbm = options_.external_hbm;
  setup.scalar = {&image_, options_.quantum_cycles, clock().last_cycle() - 1};
  setup.scalar.on_write = [this](const ScalarCore& core, int descriptor, const std::string& text) {
    Print(core.place().core, descriptor, text);
  };
  return setup;
}

void HostedChip::Print(int core, int descriptor, const std::string& text) const {
  if (options_.on_output) return options_.on_output(core, descriptor, text);
  (descriptor == 1 ? std::cout : std::cerr) << text;
}

void HostedChip::Load(std::string_view elf, const std::string& name) {
  loaded_ = false;
  try {
    ProgramImage program = ReadFirmware(elf, name);
    WithPlace(name, [&] {
      CheckFit(program, config_, topology_, options_.timing_only);
      CheckSegmentsFit(program, config_);
      if (options_.timing_only) run_.steering = SteeringPlan(program, run_.chip_count);
    });
    program_ = std::move(program);
  } catch (const InputError& error) {
    Reset();
    return Fail(error.what());
  }
  image_ = ScalarImage(program_, image_.size_bytes());
  Reset();
  loaded_ = true;
  if (simulating_) LoadHbm();
}

void HostedChip::OnStartOfSimulation() {
  simulating_ = true;
  if (loaded_) LoadHbm();
}

void HostedChip::LoadHbm() {
  for (Segment& segment : program_.segments) {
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
  launch_cycle_ = cycle;
  exit_cycle_.reset();
  host().Start(cycle);
}

void HostedChip::Fail(std::string message) {
  if (failed()) return;
  host_failure_ = std::move(message);
  Stop();
}

// The cycle ends first, so that which failure is the first does not depend on the kernel's order.
void HostedChip::Stop() {
  if (failure_cycle_) return;
  failure_cycle_ = clock().Now();
  chip_.HaltFrom(*failure_cycle_ + 1);
  on_change_();
}

void HostedChip::Reset() {
  chip_.Reset();
  run_.failures = {};
  run_.failures.on_report = [this] { Stop(); };
  launch_cycle_ = exit_cycle_ = failure_cycle_ = std::nullopt;
  host_failure_.clear();
}

Cycle HostedChip::SinceLaunch(Cycle cycle) const {
  return cycle - std::min(cycle, launch_cycle_.value_or(cycle));
}

Cycle HostedChip::cycles() const {
  return SinceLaunch(exit_cycle_.value_or(failure_cycle_.value_or(clock().Now())));
}

std::string HostedChip::MessageOf(Failure failure) const {
  failure.cycle = SinceLaunch(failure.cycle);
  return FailureMessage(failure, program_);
}

std::string HostedChip::failure_message() const {
  if (!host_failure_.empty() || !failed()) return host_failure_;
  return MessageOf(*run_.failures.first());
}

std::string HostedChip::ExplainDeadlock() const {
  if (!running()) return "";
  std::vector<const Core*> cores;
  for (const std::unique_ptr<Core>& core : chip_.cores()) cores.push_back(core.get());
  return MessageOf(tpuvp::ExplainDeadlock(WaitsOf(cores), run_, program_, clock().Now()));
}

}  // namespace tpuvp
