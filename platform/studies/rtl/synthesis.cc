#include "platform/studies/rtl/synthesis.h"

#include <fmt/core.h>

#include <algorithm>

#include "platform/studies/rtl/sources.h"
#include "support/external_tool.h"
#include "support/input_error.h"

namespace tpuvp {
namespace {

struct Cells {
  int64_t gates = 0;
  int64_t flip_flops = 0;
};

// A script holds only numbers and names of our own.
void RunYosys(const ArraySpec& spec, const std::string& script, const TemporaryFolder& folder) {
  folder.Write("array.sv", ArraySource(spec));
  const ToolResult result =
      RunTool({"yosys", "-q", "-p", "read_verilog -sv -defer array.sv; " + script}, folder.path());
  if (!result.succeeded()) throw InputError("yosys", "failed: " + result.err);
}

// In a process of its own, since Yosys's result depends a little on what it did before.
Cells CellsOf(std::string_view module, const std::string& settings = "") {
  const TemporaryFolder folder;
  RunYosys(
      {},
      fmt::format("{}synth -flatten -top {}; tee -o all select -count t:*; "
                  "tee -o flip_flops select -count t:*DFF*",
                  settings.empty() ? "" : fmt::format("chparam {} {}; ", settings, module), module),
      folder);
  const int64_t flip_flops = std::stoll(folder.Read("flip_flops"));
  return {std::stoll(folder.Read("all")) - flip_flops, flip_flops};
}

// The longest path is a multiplier and then the adders of one stage, so a short column has it.
int64_t LogicDepth(ArraySpec spec) {
  spec.cells_per_stage = std::min(spec.cells_per_stage, spec.rows);
  spec.rows = spec.cells_per_stage + 1;
  spec.cols = spec.lanes = spec.weight_lanes = 1;
  const TemporaryFolder folder;
  RunYosys(spec, "synth -top tpuvp_array; flatten; tee -o path ltp -noff", folder);
  const std::string path = folder.Read("path");
  return std::stoll(path.substr(path.find('=') + 1));  // "... (length=66):"
}

// The bits of all tpuvp_delay instances, each of which is one flip-flop.
int64_t DelayBits(const ArraySpec& spec) {
  int64_t bits = 0;
  for (int row = 0; row < spec.rows; ++row) {
    for (int col = 0; col < spec.cols; ++col) {
      const int64_t stage = spec.StageOf(row + col);
      const int64_t step = stage - spec.StageOf(std::max(row + col - 1, 0));
      const int64_t to_port = row == spec.rows - 1 ? spec.LatencyCycles() - stage : 0;
      bits += (spec.lanes * 8 + 2) * (col == 0 ? stage : step);
      bits += spec.weight_lanes * 8 * (row == 0 ? stage : step);
      bits += spec.lanes * 32 * ((row == 0 ? 0 : step) + to_port);
    }
  }
  return bits;
}

std::string Settings(std::string_view parameter, const UnitChoice& unit) {
  return fmt::format("-set {0} \"{1}\" -set {0}_BITS {2}", parameter, unit.kind, unit.bits);
}

}  // namespace

int64_t MultiplierGates(const ArraySpec& spec) {
  return CellsOf("tpuvp_multiplier", fmt::format("{} -set LHS_SIGNED {:d} -set RHS_SIGNED {:d}",
                                                 Settings("MULTIPLIER", spec.multiplier),
                                                 spec.lhs_signed, spec.rhs_signed))
      .gates;
}

int64_t AdderGates(const ArraySpec& spec) {
  return CellsOf("tpuvp_adder", Settings("ADDER", spec.adder)).gates;
}

Synthesis Synthesise(const ArraySpec& spec) {
  const Cells weight = CellsOf("tpuvp_weight");
  const Cells control = CellsOf(
      "tpuvp_control",
      fmt::format("-set BEATS {} -set LATENCY {}", spec.WeightBeats(), spec.LatencyCycles()));
  const int64_t places = int64_t{spec.rows} * spec.cols;
  Synthesis result = {MultiplierGates(spec), AdderGates(spec)};
  result.gates = control.gates + places * weight.gates +
                 places * spec.lanes * (result.multiplier_gates + result.adder_gates);
  result.flip_flops = control.flip_flops + places * weight.flip_flops + DelayBits(spec);
  result.logic_depth = LogicDepth(spec);
  return result;
}

}  // namespace tpuvp
