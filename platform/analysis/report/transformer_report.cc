#include "platform/analysis/report/transformer_report.h"

#include <fmt/core.h>

#include <boost/json/value.hpp>

#include "models/arch/timing/matmul_timing.h"
#include "platform/analysis/report/memory_report.h"
#include "platform/analysis/report/share.h"
#include "platform/analysis/report/summary_lines.h"

namespace tpuvp {
namespace {

bool Begins(std::string_view name, std::string_view prefix) {
  return name.substr(0, prefix.size()) == prefix;
}

// Of one chip. What the tensors leave of the program's HBM holds activations.
boost::json::object HbmByKind(const RunRecord& run, const ProgramImage& program, const Mesh& mesh) {
  constexpr std::pair<std::string_view, const char*> kKinds[] = {{"weights.", "weights"},
                                                                 {"lora.", "weights"},
                                                                 {"adam.mean.", "gradients"},
                                                                 {"adam.", "optimiser"},
                                                                 {"new.cache.", "cache"}};
  const int64_t peak = ReservedHbmBytes(program);
  boost::json::object kinds = {{"peak", peak}};
  int64_t rest = peak;
  for (const auto& [prefix, kind] : kKinds) {
    int64_t bytes = 0;
    for (const auto& [tensor, place] : run.tensors) {
      if (Begins(tensor.name, prefix))
        bytes +=
            ElementCount(mesh.ShardShape(tensor)) * BytesOf(tensor.type) * mesh.shards_per_chip();
    }
    kinds[kind] = bytes + (kinds.contains(kind) ? kinds[kind].as_int64() : 0);
    rest -= bytes;
  }
  kinds["activations"] = std::max<int64_t>(rest, 0);
  return kinds;
}

}  // namespace

void AddTransformerStep(const RunRecord& run, const ProgramImage& program, const Mesh& mesh,
                        boost::json::object& report) {
  double model_macs = 0;
  double communication_us = 0;
  double bubble_us = 0;
  for (const boost::json::value& region : report.at("regions").as_array()) {
    const std::string name = TextAt(region, "/name");
    const std::string kind = TextAt(region, "/kind");
    if (!Begins(name, "recompute/")) model_macs += NumberAt(region, "/macs");
    if (name.substr(name.rfind('/') + 1) == "stages") {
      bubble_us += NumberAt(region, "/own_time_us");
    } else if (kind == "all_reduce" || kind == "all_gather" || kind == "reduce_scatter" ||
               kind == "all_to_all") {
      communication_us += NumberAt(region, "/own_time_us");
    }
  }
  const ChipConfig& chip = run.chip;
  const double arrays = 1.0 * run.topology.chip_count() * chip.core.count * chip.mxu.count;
  const double peak_macs =
      arrays * PeakMacsPerCycle(chip.mxu, ArrayFormat::kBf16) * run.outcome.cycles;
  const int64_t tokens = ElementCount(run.tensors.front().declared.shape);
  report["transformer"] = {
      {"tokens", tokens},
      {"tokens_per_s", Share(1e6 * tokens, run.Microseconds(run.outcome.cycles))},
      {"model_macs", model_macs},
      {"model_flops_utilisation", Share(model_macs, peak_macs)},
      {"exposed_communication_us", communication_us},
      {"bubble_us", bubble_us},
      {"hbm_bytes", HbmByKind(run, program, mesh)}};
}

std::string TransformerLines(const boost::json::object& report) {
  const boost::json::value* step = report.if_contains("transformer");
  if (step == nullptr) return "";
  const double time_us = report.at("time_us").to_number<double>();
  std::string text = Line("step", fmt::format("{:.0f} tokens/s; model FLOPs utilisation {:.1f}%",
                                              NumberAt(*step, "/tokens_per_s"),
                                              100 * NumberAt(*step, "/model_flops_utilisation")));
  for (const auto& [pointer, what] :
       {std::pair("/exposed_communication_us", "exposed communication"),
        {"/bubble_us", "the pipeline's bubble and transfers"}}) {
    const double us = NumberAt(*step, pointer);
    if (us > 0)
      text +=
          Line("", fmt::format("{} ({:.1f}%) is {}", TimeText(us), 100 * Share(us, time_us), what));
  }
  const double peak_bytes = NumberAt(*step, "/hbm_bytes/peak");
  const bool is_large = peak_bytes >= 1 << 30;
  const double unit_bytes = is_large ? 1 << 30 : 1 << 20;
  std::string kinds;
  for (const auto& kind : step->at("hbm_bytes").as_object()) {
    if (kind.key() == "peak" || kind.value().to_number<double>() == 0) continue;
    kinds += fmt::format("{} {} {:.3g}", kinds.empty() ? ":" : ",", kind.key_c_str(),
                         kind.value().to_number<double>() / unit_bytes);
  }
  return text + Line("peak HBM", fmt::format("{:.3g} {} a chip{}", peak_bytes / unit_bytes,
                                             is_large ? "GiB" : "MiB", kinds));
}

}  // namespace tpuvp
