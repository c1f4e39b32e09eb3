#pragma once

#include <cstddef>
#include <cstdint>

namespace tpuvp {

// An instance of a Verilated tpuvp_array, as both tpuvp and the array's own library see it.
// docs/studies/rtl.md describes the ports.
class ClockedArray {
 public:
  // The storage of a wide port, lowest byte first.
  struct Bus {
    uint8_t* bytes;
    size_t size;
  };
  struct Buses {
    Bus weights;
    Bus activations;
    Bus sums;
  };
  struct Info {
    int rows;
    int cols;
    int lanes;
    int weight_lanes;
    bool lhs_signed;
    bool rhs_signed;
  };
  struct Inputs {
    bool reset = false;
    bool weight_valid = false;
    bool latch = false;
    bool in_valid = false;
  };
  struct Outputs {
    bool weight_ready;  // Before the edge.
    bool in_ready;      // Before the edge.
    bool out_valid;     // After it.
  };

  virtual ~ClockedArray() = default;

  virtual Buses buses() = 0;
  // After a first Clock.
  virtual Info info() const = 0;
  // One cycle, which ends with a rising edge. Throws std::runtime_error if the RTL stops.
  virtual Outputs Clock(const Inputs& inputs) = 0;
};

}  // namespace tpuvp
