#include "traces/formats/wave_variables.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <utility>

namespace tpuvp {
namespace {

using Type = WaveWriter::Type;

std::vector<std::string> IdentifiersOf(std::string_view path) {
  std::vector<std::string> names(1);
  for (const unsigned char letter : path) {
    if (letter == '.') {
      names.emplace_back();
    } else {
      names.back() += std::isalnum(letter) ? letter : '_';
    }
  }
  return names;
}

void ChangeScopes(const std::vector<std::string>& from, const std::vector<std::string>& to,
                  WaveWriter& writer) {
  auto [closed, opened] = std::mismatch(from.begin(), from.end(), to.begin(), to.end());
  for (; closed != from.end(); ++closed) writer.CloseScope();
  for (; opened != to.end(); ++opened) writer.OpenScope(*opened);
}

// The same text again is a new command, which the twin shows.
uint64_t NumberOf(const WaveSignal& signal) {
  const SignalValue& value = signal.last;
  const uint64_t number = value.text.empty() ? value.number : value.texts_so_far;
  return signal.bits < 64 ? number & ((uint64_t{1} << signal.bits) - 1) : number;
}

std::string_view TextOf(const WaveSignal& signal) {
  if (signal.last.number < signal.states.size()) return signal.states[signal.last.number];
  // Some readers refuse an empty value.
  return signal.last.text.empty() ? std::string_view("-") : signal.last.text;
}

}  // namespace

WaveVariables::WaveVariables(WaveWriter& writer, const std::vector<WaveSignal*>& signals,
                             double clock_mhz)
    : writer_(writer), clock_mhz_(clock_mhz), index_by_code_(signals.size()) {
  writer.OpenScope(kTopScope);
  cycle_variable_ = writer.Declare(Type::kInteger, 64, kCycleVariable);
  std::vector<std::string> open_scopes;
  for (const WaveSignal* signal : signals) {
    std::vector<std::string> scopes = IdentifiersOf(signal->path);
    const std::string name = std::move(scopes.back());
    scopes.pop_back();
    ChangeScopes(open_scopes, scopes, writer);
    open_scopes = std::move(scopes);
    index_by_code_[signal->code] = shown_.size();
    touched_.push_back(shown_.size());
    shown_.push_back(Declare(*signal, name));
  }
  ChangeScopes(open_scopes, {}, writer);
  writer.CloseScope();
}

WaveVariables::Shown WaveVariables::Declare(const WaveSignal& signal, const std::string& name) {
  Shown shown{&signal};
  if (signal.kind == SignalKind::kReal) {
    shown.number = writer_.Declare(Type::kReal, signal.bits, name);
    return shown;
  }
  if (signal.has_text()) shown.text = writer_.Declare(Type::kString, 1, name);
  const std::string range = signal.bits > 1 ? fmt::format(" [{}:0]", signal.bits - 1) : "";
  shown.number = writer_.Declare(Type::kWire, signal.bits,
                                 name + (signal.has_text() ? kTwinSuffix : "") + range);
  return shown;
}

void WaveVariables::Touch(const WaveSignal& signal) {
  const uint32_t index = index_by_code_[signal.code];
  if (!std::exchange(shown_[index].is_touched, true)) touched_.push_back(index);
}

void WaveVariables::WriteCycle(uint64_t cycle) {
  if (!written_cycle_) AdvanceTo(cycle);
  std::sort(touched_.begin(), touched_.end());
  for (const uint32_t index : touched_) WriteValue(shown_[index], cycle);
  touched_.clear();
}

void WaveVariables::AdvanceTo(uint64_t cycle) {
  if (std::exchange(written_cycle_, cycle) == cycle) return;
  writer_.SetTime(PicosecondsAt(cycle, clock_mhz_));
  writer_.SetNumber(cycle_variable_, 64, cycle);
}

void WaveVariables::WriteValue(Shown& shown, uint64_t cycle) {
  const WaveSignal& signal = *shown.signal;
  const uint64_t number = NumberOf(signal);
  shown.is_touched = false;
  if (std::exchange(shown.written_number, number) == number) return;
  AdvanceTo(cycle);
  if (signal.kind == SignalKind::kReal) {
    double real = 0;
    std::memcpy(&real, &number, sizeof real);
    return writer_.SetReal(shown.number, real);
  }
  writer_.SetNumber(shown.number, signal.bits, number);
  if (signal.has_text()) writer_.SetText(shown.text, TextOf(signal));
}

}  // namespace tpuvp
