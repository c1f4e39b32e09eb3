#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tpuvp {

// A cycle's time in a waveform.
inline uint64_t PicosecondsAt(uint64_t cycle, double clock_mhz) {
  return static_cast<uint64_t>(cycle * (1e6L / clock_mhz) + 0.5L);
}

// A waveform's file format. It is given the whole hierarchy, then rising times, each with its
// values. Any call may throw if the file cannot be written, which appears only once it is whole.
class WaveWriter {
 public:
  enum class Type : uint8_t { kWire, kInteger, kReal, kString };
  using Variable = uint32_t;

  virtual ~WaveWriter() = default;

  virtual void OpenScope(const std::string& name) = 0;
  virtual void CloseScope() = 0;
  // A vector's name ends with its range, as in "depth [15:0]".
  virtual Variable Declare(Type type, int bits, const std::string& name) = 0;

  // The first time has a value for every variable.
  virtual void SetTime(uint64_t picoseconds) = 0;
  virtual void SetNumber(Variable variable, int bits, uint64_t number) = 0;
  virtual void SetReal(Variable variable, double real) = 0;
  virtual void SetText(Variable variable, std::string_view text) = 0;
  virtual void Commit() = 0;
};

}  // namespace tpuvp
