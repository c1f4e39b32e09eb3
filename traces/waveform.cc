#include "traces/waveform.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "traces/formats/wave_variables.h"

namespace tpuvp {
namespace {

constexpr size_t kMinBatchSize = 1 << 15;

// Only the changes of one cycle have to come in order.
void Apply(const ProbeSink::Change& change, SignalValue& value) {
  value.texts_so_far += !change.text.empty();
  if (change.is_delta) {
    value.number += change.value;
  } else if (change.cycle >= value.set_cycle) {
    value.set_cycle = change.cycle;
    value.number = change.value;
    value.text = change.text;
  }
}

}  // namespace

Waveform::Waveform(std::filesystem::path scratch_file, std::function<uint64_t()> kernel_cycle,
                   Selection selection)
    : spool_(std::move(scratch_file)),
      kernel_cycle_(std::move(kernel_cycle)),
      selection_(std::move(selection)),
      batch_size_(kMinBatchSize) {}

NumberProbe Waveform::Real(const std::string& path) {
  Add({this, path, SignalKind::kReal, 64});
  return root().Number(path, 64);
}

void Waveform::ShowOnlyIncluded() {
  window_ = {CycleWindow::kOpenEnd, CycleWindow::kOpenEnd};
  window_grows_ = true;
}

void Waveform::Include(uint64_t cycle) {
  const bool is_first = window_.first == CycleWindow::kOpenEnd;
  window_ = {std::min(window_.first, cycle), is_first ? cycle : std::max(window_.last, cycle)};
}

CycleWindow Waveform::Finish(uint64_t end_cycle) {
  window_ = {std::min(window_.first, end_cycle), std::min(window_.last, end_cycle)};
  SpoolChangesBefore(window_.last + 1);
  return window_;
}

void Waveform::Write(WaveWriter&& writer, double clock_mhz) {
  for (WaveSignal* signal : by_code_) signal->last = signal->first;
  WaveVariables variables(writer, SortedSignals(), clock_mhz);
  uint64_t cycle = window_.first;
  spool_.Replay(by_code_, [&](const Change& change) {
    if (change.cycle > window_.last) return;
    if (change.cycle > cycle) variables.WriteCycle(std::exchange(cycle, change.cycle));
    Apply(change, change.signal->last);
    variables.Touch(*change.signal);
  });
  variables.WriteCycle(cycle);
  variables.EndAt(window_.last);
  writer.Commit();
}

std::vector<WaveSignal*> Waveform::SortedSignals() const {
  std::vector<WaveSignal*> signals = by_code_;
  std::sort(signals.begin(), signals.end(), [](const WaveSignal* a, const WaveSignal* b) {
    return strverscmp(a->path.c_str(), b->path.c_str()) < 0;
  });
  return signals;
}

WaveSignal* Waveform::Declare(WaveSignal signal) {
  const bool is_wanted = !selection_ || signals_.count(signal.path) || selection_(signal.path);
  return is_wanted ? Add(std::move(signal)) : nullptr;
}

WaveSignal* Waveform::Add(WaveSignal signal) {
  const std::string path = signal.path;
  signal.code = by_code_.size();
  const auto [place, is_new] = signals_.try_emplace(path, std::move(signal));
  if (is_new) by_code_.push_back(&place->second);
  return &place->second;
}

void Waveform::Push(Change change) {
  if (change.cycle > window_.last && !window_grows_) return;
  pending_.push_back(std::move(change));
  if (pending_.size() < batch_size_) return;
  SpoolChangesBefore(kernel_cycle_());
  // Doubling keeps the cost linear when most changes are still ahead of the kernel.
  batch_size_ = std::max(kMinBatchSize, 2 * pending_.size());
}

void Waveform::SpoolChangesBefore(uint64_t cycle) {
  // These sort much faster than the changes themselves.
  std::vector<std::pair<uint64_t, const Change*>> order;
  for (const Change& change : pending_) {
    if (change.cycle < cycle) order.emplace_back(change.cycle, &change);
  }
  std::sort(order.begin(), order.end());
  std::vector<const Change*> shown;
  for (const auto& [its_cycle, change] : order) {
    its_cycle <= window_.first ? Apply(*change, change->signal->first) : shown.push_back(change);
  }
  spool_.Add(shown);
  pending_.erase(std::remove_if(pending_.begin(), pending_.end(),
                                [cycle](const Change& change) { return change.cycle < cycle; }),
                 pending_.end());
}

}  // namespace tpuvp
