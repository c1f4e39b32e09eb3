#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tpuvp {

class ProbeSink;

enum class SignalKind : uint8_t { kNumber, kReal, kState, kText };

// What a signal's changes so far come to.
struct SignalValue {
  uint64_t set_cycle = 0;
  uint64_t number = 0;  // A real's is the bits of a double.
  std::string text;
  uint64_t texts_so_far = 0;
};

struct WaveSignal {
  ProbeSink* sink = nullptr;
  std::string path;  // "chip0.core0.mxu1.state"
  SignalKind kind = SignalKind::kNumber;
  int bits = 0;  // Of the number, or of the numeric twin.
  std::vector<std::string> states;
  // Its sink's number for it.
  uint64_t code = 0;

  // In the first and the last cycle of the window, once the waveform is finished and written.
  SignalValue first;
  SignalValue last;

  bool has_text() const { return kind == SignalKind::kState || kind == SignalKind::kText; }
};

}  // namespace tpuvp
