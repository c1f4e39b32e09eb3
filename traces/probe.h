#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tpuvp {

class ProbeSink;
struct WaveSignal;

// A probe pushes one signal's changes. It is one pointer, which is null when tracing is off or the
// signal is not selected; test the probe before building a value that costs anything.
//
// A change carries its own cycle, which may be ahead of the kernel's or behind it. Changes may
// come in any order. Of several that set a signal in one cycle, the last one pushed wins.
class Probe {
 public:
  explicit operator bool() const { return signal_ != nullptr; }

 protected:
  void PushValue(uint64_t cycle, uint64_t value) const;
  void PushDelta(uint64_t cycle, int64_t delta) const;
  void PushText(uint64_t cycle, std::string_view text) const;

 private:
  friend class TraceScope;
  WaveSignal* signal_ = nullptr;
};

// Starts at 0.
class NumberProbe : public Probe {
 public:
  void Set(uint64_t cycle, uint64_t value) const {
    if (*this) PushValue(cycle, value);
  }
  // For a level that several processes move, each at its own time, such as a queue's depth.
  void Add(uint64_t cycle, int64_t delta) const {
    if (*this) PushDelta(cycle, delta);
  }
};

// One of a few names, starting at the first. Its numeric twin is the name's index.
class StateProbe : public Probe {
 public:
  template <typename Enum>
  void Set(uint64_t cycle, Enum state) const {
    if (*this) PushValue(cycle, static_cast<uint64_t>(state));
  }
};

// Any text, starting empty. Its numeric twin counts the texts so far, and is 0 while it is empty.
class TextProbe : public Probe {
 public:
  void Set(uint64_t cycle, std::string_view text) const {
    if (*this) PushText(cycle, text);
  }
};

// A place in the hierarchy, such as chip3.core0.mxu1. Pass it by value; the default one is off.
// Probes may be declared in any order and at any time, so declare a rare one when it is first used.
// Declaring a name again gives the same signal.
class TraceScope {
 public:
  TraceScope() = default;
  explicit operator bool() const { return sink_ != nullptr; }

  ProbeSink* sink() const { return sink_; }

  TraceScope Child(std::string_view name) const;
  // Child("mxu", 1) is "mxu1".
  TraceScope Child(std::string_view name, int64_t index) const;

  NumberProbe Number(std::string_view name, int bits) const;
  StateProbe State(std::string_view name, const std::vector<std::string_view>& states) const;
  TextProbe Text(std::string_view name) const;

 private:
  friend class ProbeSink;
  TraceScope(ProbeSink* sink, const std::string* path) : sink_(sink), path_(path) {}

  ProbeSink* sink_ = nullptr;
  const std::string* path_ = nullptr;
};

}  // namespace tpuvp
