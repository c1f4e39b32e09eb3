#include <fmt/format.h>

#include "firmware/compiler/ir/graph/graph_text.h"
#include "firmware/compiler/passes/placement/storage.h"

namespace tpuvp::compiler {

std::string ToString(const StoragePlan& plan) {
  std::vector<std::vector<std::string>> values(plan.storages.size());
  for (const auto& [value, storage] : plan.storage_of) values[storage].push_back(ValueText(value));
  std::string text;
  for (size_t i = 0; i < plan.storages.size(); ++i) {
    const Storage& storage = plan.storages[i];
    text +=
        fmt::format("storage {}: {} in {}{}{}{}, holds {}\n", i, TypeText(storage.first.type()),
                    WindowOf(storage.space).name, storage.is_halved ? ", half on each core" : "",
                    storage.is_argument ? ", an argument" : "",
                    storage.is_result ? ", a result" : "", fmt::join(values[i], " "));
  }
  std::vector<const Step*> starts(plan.prefetches.size());
  for (const auto& [step, number] : plan.prefetch_before) starts[number] = step;
  for (size_t i = 0; i < plan.prefetches.size(); ++i) {
    const Prefetch& prefetch = plan.prefetches[i];
    text += fmt::format("prefetch {} bytes of {} to {} for {}, from before {}\n", prefetch.bytes,
                        ValueText(prefetch.source.tensor), WindowOf(prefetch.space).name,
                        ValueText(prefetch.user->value), ValueText(starts[i]->value));
  }
  return text;
}

}  // namespace tpuvp::compiler
