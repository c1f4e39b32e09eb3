#include "models/arch/program/manifest.h"

#include <algorithm>
#include <map>

namespace tpuvp {
namespace {

constexpr size_t kNamedHolders = 6;

std::vector<MemoryHolder> Summed(const std::vector<MemoryHolder>& holders) {
  std::map<std::pair<std::string, std::string>, int64_t> sums;
  for (const MemoryHolder& holder : holders) sums[{holder.kind, holder.name}] += holder.bytes;
  std::vector<MemoryHolder> summed;
  summed.reserve(sums.size());
  for (const auto& [key, bytes] : sums) {
    summed.push_back({holders.front().space, key.first, key.second, bytes});
  }
  std::stable_sort(summed.begin(), summed.end(),
                   [](const MemoryHolder& a, const MemoryHolder& b) { return a.bytes > b.bytes; });
  return summed;
}

}  // namespace

std::vector<MemoryHolder> LargestFirst(const std::vector<MemoryHolder>& holders) {
  std::vector<MemoryHolder> summed = Summed(holders);
  for (size_t i = kNamedHolders; i < summed.size(); ++i) summed[i].name.clear();
  return Summed(summed);
}

bool IsCollectiveKind(std::string_view kind) {
  constexpr std::string_view kKinds[] = {"all_reduce",         "all_gather",
                                         "reduce_scatter",     "all_to_all",
                                         "collective_permute", "collective_broadcast"};
  return std::find(std::begin(kKinds), std::end(kKinds), kind) != std::end(kKinds);
}

std::set<uint64_t> Manifest::CollectiveRegions() const {
  std::set<uint64_t> ids;
  for (const RegionDeclaration& region : regions) {
    if (IsCollectiveKind(region.kind)) ids.insert(region.id);
  }
  return ids;
}

}  // namespace tpuvp
