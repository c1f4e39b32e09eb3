#pragma once

#include <map>
#include <string>
#include <utility>

#include "traces/probe_sink.h"

namespace tpuvp {

// Lets probes, which last as long as their chip, feed the waveform of one job after another.
class ProbeRelay final : public ProbeSink {
 public:
  // Null drops all changes.
  void PassTo(ProbeSink* sink) {
    sink_ = sink;
    for (auto& [path, signal] : signals_) Redeclare(signal);
  }

  WaveSignal* Declare(WaveSignal signal) override {
    const std::string path = signal.path;
    const auto [place, is_new] = signals_.try_emplace(path, Relayed{std::move(signal)});
    if (is_new) Redeclare(place->second);
    return &place->second;
  }

  void Push(Change change) override {
    change.signal = static_cast<Relayed*>(change.signal)->target;
    if (change.signal != nullptr) sink_->Push(std::move(change));
  }

 private:
  struct Relayed : WaveSignal {
    WaveSignal* target = nullptr;
  };

  void Redeclare(Relayed& signal) const {
    WaveSignal declared = static_cast<const WaveSignal&>(signal);
    declared.sink = sink_;
    signal.target = sink_ == nullptr ? nullptr : sink_->Declare(std::move(declared));
  }

  ProbeSink* sink_ = nullptr;
  std::map<std::string, Relayed> signals_;
};

}  // namespace tpuvp
