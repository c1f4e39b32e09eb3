// Makes a ClockedArray of the class that Verilator wrote for a tpuvp_array.

#include "Vtop.h"
#include "clocked_array.h"

namespace {

class Array final : public tpuvp::ClockedArray {
 public:
  ~Array() override { Verilated::threadContextp(&context_); }

  Buses buses() override {
    return {BusOf(top_.weights), BusOf(top_.activations), BusOf(top_.sums)};
  }

  Info info() const override {
    return {int(top_.info_rows),         int(top_.info_cols),       int(top_.info_lanes),
            int(top_.info_weight_lanes), top_.info_lhs_signed != 0, top_.info_rhs_signed != 0};
  }

  Outputs Clock(const Inputs& inputs) override {
    Verilated::threadContextp(&context_);
    top_.reset = inputs.reset;
    top_.weight_valid = inputs.weight_valid;
    top_.latch = inputs.latch;
    top_.in_valid = inputs.in_valid;
    top_.clk = 0;
    top_.eval();
    Outputs outputs = {top_.weight_ready != 0, top_.in_ready != 0, false};
    top_.clk = 1;
    top_.eval();
    outputs.out_valid = top_.out_valid != 0;
    context_.timeInc(1);
    return outputs;
  }

 private:
  // By default each would start a thread for every core of the host.
  struct Context : VerilatedContext {
    Context() { threads(1); }
  };

  template <typename Port>
  static Bus BusOf(Port& port) {
    return {reinterpret_cast<uint8_t*>(&port), sizeof port};
  }

  Context context_;
  Vtop top_{&context_};
};

}  // namespace

extern "C" tpuvp::ClockedArray* tpuvp_entry() { return new Array; }
