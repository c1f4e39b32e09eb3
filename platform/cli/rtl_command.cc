#include <fmt/core.h>

#include <boost/json/value.hpp>
#include <cmath>
#include <cstdlib>

#include "platform/analysis/report/json_text.h"
#include "platform/analysis/report/reported_chip.h"
#include "platform/cli/outputs.h"
#include "platform/cli/shared_options.h"
#include "platform/cli/subcommand.h"
#include "platform/studies/rtl/search.h"
#include "platform/studies/rtl/sources.h"
#include "platform/studies/rtl/synthesis.h"
#include "support/input_error.h"
#include "support/output_file.h"
#include "support/spelling.h"

namespace tpuvp {
namespace {

namespace json = boost::json;

constexpr int kRtlReportSchema = 1;

struct Findings {
  std::vector<std::string> notices;
  ArraySpec spec;
  double relative_error = 0;
  std::vector<Variant> variants;  // Within the budget, if there is one.
  std::optional<Synthesis> synthesis;
};

bool IsSignedOperand(const CommandLine& line, const std::string& option) {
  const std::string type = line.Text(option).value_or("i8");
  if (LowerCase(type) != "i8" && LowerCase(type) != "u8") {
    throw InputError("--" + option, fmt::format("expected i8 or u8, not '{}'", type));
  }
  return LowerCase(type) == "i8";
}

double ParseBudget(const std::string& text) {
  char* end = nullptr;
  const double percent = std::strtod(text.c_str(), &end);
  // Without the sign, 0.02 could mean either of two things.
  if (end == text.c_str() || std::string_view(end) != "%" || !(percent >= 0 && percent <= 100)) {
    throw InputError("--error-budget",
                     fmt::format("expected 0% to 100%, such as 2.5%, not '{}'", text));
  }
  return percent / 100;
}

Findings Study(const CommandLine& line) {
  const ResolvedChip chip = ResolveChipOrReport(
      line.Text("chip").value_or(std::string(kDefaultChip)), SettingsOf(line), "--chip");
  Findings found;
  found.spec = SpecOf(chip.config.mxu, found.notices);
  found.spec.lhs_signed = IsSignedOperand(line, "lhs");
  found.spec.rhs_signed = IsSignedOperand(line, "rhs");
  if (const auto budget = line.Text("error-budget")) {
    if (line.Has("no-synthesis")) {
      throw InputError("--error-budget", "compares sizes, so it cannot go with --no-synthesis");
    }
    found.variants = VariantsWithin(found.spec, ParseBudget(*budget));
    found.spec.multiplier = found.variants.front().multiplier;
    found.spec.adder = found.variants.front().adder;
  }
  found.relative_error = RelativeError(found.spec);
  if (!line.Has("no-synthesis")) found.synthesis = Synthesise(found.spec);
  return found;
}

std::string_view TypeName(bool is_signed) { return is_signed ? "i8" : "u8"; }

void AddArithmetic(const Variant& variant, json::object& report) {
  report["multiplier"] = variant.multiplier.kind;
  report["multiplier_bits"] = variant.multiplier.bits;
  report["adder"] = variant.adder.kind;
  report["adder_bits"] = variant.adder.bits;
  report["relative_error"] = variant.relative_error;
}

json::object Report(const Findings& found) {
  const ArraySpec& spec = found.spec;
  json::object report = {{"schema", kRtlReportSchema},
                         {"rows", spec.rows},
                         {"cols", spec.cols},
                         {"lanes", spec.lanes},
                         {"weight_lanes", spec.weight_lanes},
                         {"latency_cycles", spec.LatencyCycles()},
                         {"lhs", TypeName(spec.lhs_signed)},
                         {"rhs", TypeName(spec.rhs_signed)}};
  AddArithmetic({spec.multiplier, spec.adder, found.relative_error}, report);
  if (const auto& size = found.synthesis) {
    report["synthesis"] = json::object{
        {"cells", size->cells()},           {"gates", size->gates},
        {"flip_flops", size->flip_flops},   {"multiplier_gates", size->multiplier_gates},
        {"adder_gates", size->adder_gates}, {"logic_depth", size->logic_depth}};
  }
  json::array variants;
  for (const Variant& variant : found.variants) {
    json::object row = {{"gates", variant.gates}};
    AddArithmetic(variant, row);
    variants.push_back(std::move(row));
  }
  if (!variants.empty()) report["variants"] = std::move(variants);
  report["notices"] = json::array(found.notices.begin(), found.notices.end());
  return report;
}

void PrintSummary(const Findings& found) {
  const ArraySpec& spec = found.spec;
  fmt::print("An array of {} x {} for {} by {}\n", spec.rows, spec.cols, TypeName(spec.lhs_signed),
             TypeName(spec.rhs_signed));
  fmt::print("  rows     {} a cycle, whose sums take {} cycles\n", spec.lanes,
             spec.LatencyCycles());
  fmt::print("  units    mxu.multiplier={} mxu.multiplier_bits={} mxu.adder={} mxu.adder_bits={}\n",
             spec.multiplier.kind, spec.multiplier.bits, spec.adder.kind, spec.adder.bits);
  if (!found.variants.empty()) {
    fmt::print("  search   the smallest of {} within the budget\n", found.variants.size());
  }
  fmt::print("  error    {:.3g}% of a sum, for uniform operands\n", 100 * found.relative_error);
  if (const auto& size = found.synthesis) {
    fmt::print("  size     {} cells, of which {} flip-flops; a multiplier has {}, an adder {}\n",
               size->cells(), size->flip_flops, size->multiplier_gates, size->adder_gates);
    fmt::print("  depth    {} gates between registers\n", size->logic_depth);
  }
  for (const std::string& notice : found.notices) fmt::print("  note     {}\n", notice);
}

int WriteRtl(const CommandLine& line) {
  OutputFolder folder = HoldFolder(*line.operand, "rtl", InputsOf(line));
  const std::vector<std::string> names = {"tpuvp_array.sv", "tpuvp_array_tb.sv",
                                          "tpuvp_array_tb.hex", "rtl.json"};
  folder.Claim(names);
  const Findings found = Study(line);
  const Testbench testbench = TestbenchFor(found.spec);
  const std::string texts[] = {ArraySource(found.spec), testbench.source, testbench.vectors,
                               JsonText(Report(found))};
  for (size_t i = 0; i < names.size(); ++i) WriteOutputFile(folder.drafts() / names[i], texts[i]);
  folder.RemoveOlder();
  folder.Publish(names);
  PrintSummary(found);
  fmt::print(
      "  files    tpuvp_array.sv, tpuvp_array_tb.sv, tpuvp_array_tb.hex and rtl.json in {}\n",
      folder.path().string());
  return 0;
}

}  // namespace

Subcommand RtlCommand() {
  return {"rtl",
          "DIR",
          "Write SystemVerilog and a testbench for the chip's int8 array, and give its size",
          R"(
  tpuvp rtl array --chip v1 --set mxu.rows=8 --set mxu.cols=8
  tpuvp rtl array --chip edge --lhs u8 --error-budget 2%
)",
          {kChipOption,
           kSetOption,
           {"lhs", "i8|u8", "The type of the activations (default i8)"},
           {"rhs", "i8|u8", "The type of the weights (default i8)"},
           {"error-budget", "PERCENT", "Use the smallest multiplier and adder within this error"},
           {"no-synthesis", "", "Leave out the size and depth, which need Yosys"}},
          WriteRtl};
}

}  // namespace tpuvp
