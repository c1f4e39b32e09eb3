#include "firmware/compiler/frontends/transformer/transformer.h"

#include <fmt/core.h>

#include <algorithm>

#include "firmware/compiler/frontends/transformer/phases/memory.h"
#include "firmware/compiler/frontends/transformer/phases/phases.h"

namespace tpuvp::compiler::transformer {
namespace {

void AddNotices(Shard& shard, const Parameters& parameters) {
  const Description& model = shard.model();
  const Workload& workload = shard.workload();
  GraphBuilder& builder = shard.builder();
  builder.AddNotice(fmt::format("{}; layers: {}, weights: {:.3g}", WorkloadText(workload),
                                model.layers.size(), 1.0 * parameters.weight_count()));
  for (const std::string& notice : model.notices) builder.AddNotice(notice);
  if (const WeightFormat format = model.quantisation.format; format != WeightFormat::kPlain) {
    builder.AddNotice(fmt::format("quantised matrices are stored in {}, and multiplied in {}",
                                  kWeightFormatNames[static_cast<size_t>(format)],
                                  NameOf(workload.element)));
  }
  if (std::none_of(model.kinds.begin(), model.kinds.end(), std::mem_fn(&LayerKind::has_experts)))
    return;
  if (workload.routing == Routing::kRouter) {
    builder.manifest().needs_values =
        "its routers choose experts by values; run the model's own file instead";
  } else if (workload.skew == 0) {
    builder.AddNotice(
        "routing is exactly balanced, since a timing-only run has no router's values; -D skew=1 "
        "makes it uneven");
  } else {
    builder.AddNotice(
        fmt::format("routing follows Zipf's law with skew {} and seed {}, since a "
                    "timing-only run has no router's values",
                    workload.skew, workload.seed));
  }
}

}  // namespace

Graph ReadTransformer(const std::string& path, const Defines& defines, Limits limits,
                      const Pod& chips, Routing routing) {
  Workload workload = WorkloadOf(defines, path, chips, routing);
  const Description model = ReadDescription(path, workload);
  if (workload.microbatch_may_grow) workload.microbatch = LargestMicrobatch(model, workload);
  limits.chips = workload.shards.count;
  Shard shard(model, workload, limits);
  const bool decodes = workload.phase == Phase::kDecode;
  const Tensor tokens = shard.Tokens(
      "tokens", decodes ? Shape{workload.batch} : Shape{workload.batch, workload.tokens});
  const Tensor positions = decodes
                               ? Reshape(shard.Argument("position", {ElementType::kI32, {}}), {1})
                               : Iota(shard.builder(), {workload.tokens}, 0);
  Parameters parameters(shard);
  AddNotices(shard, parameters);
  if (workload.shards.count > chips.count) shard.builder().AddNotice("each core is a shard");

  Job job{shard, parameters, tokens, {}};
  shard.Enter("angles", "rope");
  for (const LayerKind& kind : model.kinds) {
    job.places.push_back(
        {positions, kind.rope ? std::optional(RotationAt(positions, *kind.rope)) : std::nullopt});
  }
  if (workload.trains()) {
    WriteTrainingStep(job);
  } else {
    WriteInference(job);
  }
  Graph graph = shard.Finish();
  // Real models call a fused kernel, whatever their compiler would do.
  graph.fuses_attention = true;
  return graph;
}

}  // namespace tpuvp::compiler::transformer
