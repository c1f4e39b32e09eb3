#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "traces/probe.h"
#include "traces/wave_signal.h"

namespace tpuvp {

// A file format. It is given changes in the order of their cycles.
class WaveWriter {
 public:
  virtual ~WaveWriter() = default;
  virtual void WriteChange(uint64_t cycle, WaveSignal& signal) = 0;
  // `signals` is every signal, changed or not.
  virtual void Finish(uint64_t end_cycle, std::vector<WaveSignal*> signals) = 0;
};

// Collects the changes that probes push and hands them to a writer in an order that depends on
// neither the order of processes nor how far they ran ahead. It holds only the changes that the
// kernel has not passed, and one batch.
class Waveform {
 public:
  // Says whether a signal is wanted, given its path. An empty one wants all.
  using Selection = std::function<bool(std::string_view path)>;

  // No later change may be stamped before what `kernel_cycle` returns.
  Waveform(std::unique_ptr<WaveWriter> writer, std::function<uint64_t()> kernel_cycle,
           Selection selection = {});
  Waveform(const Waveform&) = delete;
  Waveform& operator=(const Waveform&) = delete;

  TraceScope root() { return ScopeAt(""); }

  // Completes the file, dropping what was stamped after the end. Throws if it cannot be written.
  void Finish(uint64_t end_cycle);

  // Changes that broke the rule above and so were written late.
  uint64_t late_changes() const { return late_changes_; }

 private:
  friend class Probe;
  friend class TraceScope;

  struct Change {
    uint64_t cycle;
    WaveSignal* signal;
    uint64_t value;
    bool is_delta;
    std::string text;
  };
  using ChangeIterator = std::vector<Change>::iterator;

  TraceScope ScopeAt(std::string path);
  WaveSignal* Declare(WaveSignal signal);
  void Push(Change change);
  void WriteChangesBefore(uint64_t cycle);
  // The changes are one signal's in one cycle.
  void WriteNetChange(ChangeIterator first, ChangeIterator last);

  std::unique_ptr<WaveWriter> writer_;
  std::function<uint64_t()> kernel_cycle_;
  Selection selection_;
  std::set<std::string> scopes_;
  std::map<std::string, WaveSignal> signals_;
  std::vector<Change> pending_;
  size_t batch_size_;
  uint64_t written_before_cycle_ = 0;
  uint64_t late_changes_ = 0;
};

}  // namespace tpuvp
