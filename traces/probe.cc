#include "traces/probe.h"

#include "traces/probe_sink.h"

namespace tpuvp {
namespace {

constexpr int kStateTwinBits = 8;
constexpr int kTextTwinBits = 32;

std::string Join(const std::string& path, std::string_view name) {
  return path.empty() ? std::string(name) : path + '.' + std::string(name);
}

}  // namespace

void Probe::PushValue(uint64_t cycle, uint64_t value) const {
  signal_->sink->Push({cycle, signal_, value, /*is_delta=*/false});
}

void Probe::PushDelta(uint64_t cycle, int64_t delta) const {
  signal_->sink->Push({cycle, signal_, static_cast<uint64_t>(delta), /*is_delta=*/true});
}

void Probe::PushText(uint64_t cycle, std::string_view text) const {
  signal_->sink->Push({cycle, signal_, 0, /*is_delta=*/false, std::string(text)});
}

TraceScope TraceScope::Child(std::string_view name) const {
  return *this ? sink_->ScopeAt(Join(*path_, name)) : *this;
}

TraceScope TraceScope::Child(std::string_view name, int64_t index) const {
  return *this ? Child(std::string(name) + std::to_string(index)) : *this;
}

NumberProbe TraceScope::Number(std::string_view name, int bits) const {
  NumberProbe probe;
  if (!*this) return probe;
  probe.signal_ = sink_->Declare({sink_, Join(*path_, name), SignalKind::kNumber, bits});
  return probe;
}

StateProbe TraceScope::State(std::string_view name,
                             const std::vector<std::string_view>& states) const {
  StateProbe probe;
  if (!*this) return probe;
  probe.signal_ = sink_->Declare({sink_,
                                  Join(*path_, name),
                                  SignalKind::kState,
                                  kStateTwinBits,
                                  {states.begin(), states.end()}});
  return probe;
}

TextProbe TraceScope::Text(std::string_view name) const {
  TextProbe probe;
  if (!*this) return probe;
  probe.signal_ = sink_->Declare({sink_, Join(*path_, name), SignalKind::kText, kTextTwinBits});
  return probe;
}

}  // namespace tpuvp
