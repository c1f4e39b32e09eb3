#include "firmware/compiler/frontends/transformer/transformer.h"

#include <fmt/core.h>

#include "firmware/compiler/frontends/transformer/phases.h"

namespace tpuvp::compiler::transformer {

Graph ReadTransformer(const std::string& path, const Defines& defines, const Limits& limits) {
  const Workload workload = WorkloadOf(defines, path);
  const Description model = ReadDescription(path, limits.chips, workload.layers);
  Shard shard(model, workload.element, limits);
  const bool decodes = workload.phase == Phase::kDecode;
  const Shape shape = decodes ? Shape{workload.batch} : Shape{workload.batch, workload.tokens};
  const Tensor tokens = shard.Indices("tokens", shape, model.vocabulary);
  const Tensor position = decodes ? shard.Argument("position", {ElementType::kI32, {}}) : Tensor();
  Network network(shard, model,
                  decodes ? Reshape(position, {1}) : Iota(shard.builder(), {workload.tokens}, 0));
  shard.builder().AddNotice(fmt::format("{}; layers: {}, weights: {:.3g}", WorkloadText(workload),
                                        model.layers.size(), 1.0 * network.weight_count()));
  for (const std::string& notice : model.notices) shard.builder().AddNotice(notice);

  const Job job{model, workload, shard, network, tokens};
  if (decodes) WriteDecode(job, position);
  if (workload.phase == Phase::kPrefill) WritePrefill(job);
  if (workload.phase == Phase::kLora) WriteLoraStep(job);
  return shard.Finish();
}

}  // namespace tpuvp::compiler::transformer
