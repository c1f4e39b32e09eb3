#include "platform/embed/hosted/hosted_slice.h"

#include <fmt/core.h>
#include <tpuvp/bar.h>

#include <algorithm>
#include <map>
#include <stdexcept>
#include <utility>

#include "models/arch/chip/chip_loader.h"
#include "models/arch/program/program_fit.h"
#include "models/kernel/spawn_method.h"
#include "platform/embed/hosted/hosted_chip.h"
#include "platform/embed/jobs/job.h"
#include "platform/system/failure_message.h"
#include "support/with_place.h"

namespace tpuvp {
namespace {

constexpr uint32_t kMaxHbmOutstanding = 4096;
constexpr uint32_t kMaxHbmBurstBytes = 1 << 16;

ChipConfig ConfigOf(const DeviceOptions& options) {
  std::vector<Setting> settings;
  for (const std::string& text : options.overrides) {
    settings.push_back(ParseSetting(text));
    settings.back().place = "DeviceOptions::overrides";
  }
  return ResolveChip(options.chip, settings, "DeviceOptions::chip").config;
}

void CheckHbmOptions(const DeviceOptions& options) {
  if (options.hbm_outstanding > (options.external_hbm ? kMaxHbmOutstanding : 0)) {
    throw InputError("DeviceOptions::hbm_outstanding",
                     fmt::format("needs external_hbm, and is at most {}", kMaxHbmOutstanding));
  }
  if (options.hbm_burst_bytes == 0 || kMaxHbmBurstBytes % options.hbm_burst_bytes != 0) {
    throw InputError("DeviceOptions::hbm_burst_bytes",
                     fmt::format("must be a power of two, up to {}", kMaxHbmBurstBytes));
  }
}

uint32_t CauseOf(FailureKind kind) {
  // clang-format off
  switch (kind) {
    case FailureKind::kExitStatus: return TPUVP_CAUSE_EXIT_STATUS;
    case FailureKind::kCheck: return TPUVP_CAUSE_CHECK;
    case FailureKind::kDeadlock: return TPUVP_CAUSE_DEADLOCK;
    case FailureKind::kNeedsValues: return TPUVP_CAUSE_NEEDS_VALUES;
    default: return TPUVP_CAUSE_FIRMWARE;
  }
  // clang-format on
}

void AddOtherFirmware(ProgramImage& program, const ProgramImage& other) {
  program.others.push_back(other);
  std::vector<RegionDeclaration>& regions = program.manifest.regions;
  for (const RegionDeclaration& region : other.manifest.regions) {
    const auto has_its_id = [&](const RegionDeclaration& each) { return each.id == region.id; };
    if (std::none_of(regions.begin(), regions.end(), has_its_id)) regions.push_back(region);
  }
}

}  // namespace

HostedSlice::HostedSlice(const std::string& topology, DeviceOptions options)
    : options_(std::move(options)),
      config_(ConfigOf(options_)),
      topology_(
          WithPlace("the topology", [&] { return Topology(ParseShape(topology), config_.ici); })),
      run_(ContextFor(config_, topology_, SettingsOf(options_))),
      watchers_(std::make_unique<Watchers>(options_, config_, run_)),
      chips_(topology_.chip_count()) {
  CheckHbmOptions(options_);
  run_.hbm_is_external = options_.external_hbm;
  SpawnMethod("tpuvp_slice", review_, [this] { OnReview(); });
}

HostedSlice::~HostedSlice() = default;

TraceScope HostedSlice::trace() const { return watchers_->trace(); }

int HostedSlice::Enrol(HostedChip& chip, int index) {
  if (index < 0 || index >= run_.chip_count || chips_[index] != nullptr) {
    throw std::logic_error(
        fmt::format("a slice of {} chips has no free place for chip {}", run_.chip_count, index));
  }
  chips_[index] = &chip;
  return index;
}

void HostedSlice::CheckComplete() const {
  const auto missing = std::find(chips_.begin(), chips_.end(), nullptr);
  if (missing == chips_.end()) return;
  throw std::logic_error(fmt::format("chip {} of a slice has no Device", missing - chips_.begin()));
}

std::shared_ptr<const LoadedProgram> HostedSlice::Program() {
  if (program_) return program_;
  const auto is_loaded = [](const HostedChip* chip) { return chip->firmware() != nullptr; };
  const LoadedFirmware& first =
      *(*std::find_if(chips_.begin(), chips_.end(), is_loaded))->firmware();
  ProgramImage image = first.program;
  std::map<size_t, uint32_t> numbers = {{first.hash, 0}};
  for (const HostedChip* chip : chips_) {
    const LoadedFirmware& own = is_loaded(chip) ? *chip->firmware() : first;
    const auto [number, is_new] = numbers.try_emplace(own.hash, numbers.size());
    if (is_new) AddOtherFirmware(image, own.program);
    image.program_of_core.insert(image.program_of_core.end(), run_.cores_per_chip, number->second);
  }
  if (image.others.empty()) image.program_of_core.clear();
  const Mesh mesh = MeshOf(image.manifest, topology_);
  return program_ = std::make_shared<LoadedProgram>(
             LoadedProgram{config_, topology_, std::move(image), mesh, first.elf});
}

bool HostedSlice::AnyExecutes() const {
  return std::any_of(chips_.begin(), chips_.end(), std::mem_fn(&HostedChip::executes));
}

bool HostedSlice::AllHaveRun() const {
  return std::find(has_run_.begin(), has_run_.end(), false) == has_run_.end();
}

bool HostedSlice::ChipsHaveTraffic() const {
  return std::any_of(chips_.begin(), chips_.end(),
                     [](HostedChip* chip) { return !chip->fault() && chip->chip().HasTraffic(); });
}

bool HostedSlice::IsAtRest() const {
  return !AnyExecutes() && in_flight_ == 0 && !ChipsHaveTraffic();
}

void HostedSlice::CountInFlight(int change) {
  in_flight_ += change;
  if (in_flight_ == 0) Review();
}

bool HostedSlice::OnExit() {
  last_exit_ = run_.clock.Now();
  Review();
  return job_->is_watched() && AllHaveRun() && !AnyExecutes();
}

void HostedSlice::OnReview() {
  EndJobIfOver();
  const uint64_t now_ticks = sc_core::sc_time_stamp().value();
  for (HostedChip* chip : chips_) {
    const std::optional<uint64_t> due = chip->due_ticks();
    if (due) *due <= now_ticks ? Launch(*chip) : NotifyAt(review_, *due);
  }
  if (!has_job_) return;
  if (const std::optional<Failure>& failure = run_.failures.first()) {
    // A scalar core has failed ahead of the kernel, and another block may yet fail sooner.
    NotifyAt(review_, run_.clock.TicksAt(failure->cycle));
  } else if (!AnyExecutes() && ChipsHaveTraffic()) {
    NotifyAt(review_, run_.clock.TicksAt(run_.clock.Now() + 1));
  }
}

void HostedSlice::EndJobIfOver() {
  if (!has_job_) return;
  const std::optional<Failure>& failure = run_.failures.first();
  if (failure ? failure->cycle <= run_.clock.Now() : AllHaveRun() && IsAtRest()) EndJob({});
}

void HostedSlice::Launch(HostedChip& chip) {
  const int index = chip.index();
  if (has_job_ && has_run_[index] && IsAtRest()) EndJob({});
  if (chip.fault()) return;
  // The debugger of the last job has yet to hear of its end.
  if (!has_job_ && job_ && !job_->is_closed()) return Review();
  for (HostedChip* other : chips_) other->ShowExit();
  try {
    if (!has_job_) BeginJob();
  } catch (const std::runtime_error& error) {
    job_.reset();
    watchers_->Detach();
    return chip.Fail(error.what());
  }
  if (job_->is_watched() && chip.firmware()->hash != job_firmware_[index]) {
    return chip.Fail(
        "it has other firmware than when the job began; load all chips before any starts");
  }
  has_run_[index] = true;
  chip.Launch();
}

void HostedSlice::BeginJob() {
  job_.reset();
  const Cycle origin = run_.BeginJob();
  run_.vmem_use.emplace(config_);
  run_.failures.on_report = [this] { Review(); };
  JobSetup setup{options_, run_, *watchers_, Program(), ++jobs_};
  const LoadedFirmware* first = nullptr;
  for (HostedChip* chip : chips_) {
    chip->chip().BeginJob(origin);
    setup.chips.push_back(&chip->chip());
    if (first == nullptr) first = chip->firmware();
  }
  job_firmware_.clear();
  for (const HostedChip* chip : chips_) {
    job_firmware_.push_back((chip->firmware() != nullptr ? chip->firmware() : first)->hash);
  }
  has_run_.assign(chips_.size(), false);
  last_exit_ = in_flight_ = 0;
  setup.title = first->name;
  setup.on_debugger_gone = [this](bool killed) {
    if (killed) CutOff("the debugger killed the job");
    job_->Close();
  };
  job_ = std::make_unique<Job>(std::move(setup));
  for (HostedChip* chip : chips_) chip->Watch(job_->debug(), job_->quantum_cycles());
  has_job_ = true;
}

void HostedSlice::EndJob(const std::optional<ChipFault>& cut_off) {
  has_job_ = false;
  JobEnd end{cut_off && !run_.failures.first(), last_exit_};
  for (HostedChip* chip : chips_) {
    if (chip->executes()) end.running.push_back(&chip->chip());
    chip->Watch(nullptr, options_.quantum_cycles);
  }
  const Job::Result result = job_->End(end);
  if (const std::optional<Failure>& failure = run_.failures.first()) {
    const LoadedFirmware* firmware = chips_[failure->chip]->firmware();
    StopAll({CauseOf(failure->kind),
             firmware != nullptr ? FailureMessage(*failure, firmware->program) : failure->cause,
             *failure, result.exit_status});
  }
  if (cut_off) StopAll(*cut_off);
  if (!result.file_error.empty()) StopAll({TPUVP_CAUSE_HOST, result.file_error});
  for (HostedChip* chip : chips_) chip->ShowExit();
}

void HostedSlice::StopAll(const ChipFault& fault) {
  for (HostedChip* chip : chips_) chip->Stop(fault);
}

void HostedSlice::CutOff(const std::string& cause, int chip_at_fault) {
  if (!has_job_) return;
  ChipFault fault{TPUVP_CAUSE_CUT_OFF, cause};
  fault.place.chip = chip_at_fault;
  fault.place.cycle = run_.clock.Now();
  EndJob(fault);
}

void HostedSlice::EndJobNow() {
  if (!has_job_) return;
  const bool could_go_on = AnyExecutes() && sc_core::sc_pending_activity();
  could_go_on ? CutOff("the job was ended while it ran") : EndJob({});
}

std::string HostedSlice::ExplainDeadlock() {
  std::vector<const Core*> cores;
  for (HostedChip* chip : chips_) {
    if (!chip->executes()) continue;
    for (const std::unique_ptr<Core>& core : chip->chip().cores()) cores.push_back(core.get());
  }
  if (cores.empty()) return "";
  const ProgramImage& program = Program()->image;
  const Failure failure = tpuvp::ExplainDeadlock(WaitsOf(cores), run_, program, run_.clock.Now());
  return FailureMessage(failure,
                        program.On(PeerOf(failure.chip, failure.core, run_.cores_per_chip)));
}

}  // namespace tpuvp
