#include "models/arch/program/steering.h"

#include <algorithm>
#include <utility>

#include "models/arch/isa/memory_map.h"
#include "models/arch/program/mesh.h"
#include "models/arch/program/program_image.h"

namespace tpuvp {
namespace {

// On one chip. Wide integers are the likeliest to count and to index.
constexpr uint64_t kLargestIndexTensorBytes = 1 << 20;
constexpr uint64_t kLargestOtherTensorBytes = 64 << 10;
// The rest of a memory's budget is for what is computed.
constexpr uint64_t kGivenShareOfBudget = 4;

uint64_t SizeOfRange(const AddressRange& range) { return range.end - range.first; }

}  // namespace

SteeringPlan::SteeringPlan(const ProgramImage& program, int chip_count)
    : is_declared_(program.manifest.steering.has_value()),
      budget_bytes_(kPodBudgetBytes / chip_count) {
  if (const std::optional<Steering>& declared = program.manifest.steering) {
    ranges_ = declared->ranges;
    index_regions_ = declared->index_regions;
    std::sort(index_regions_.begin(), index_regions_.end());
  } else {
    ChooseSmallTensors(program, chip_count);
  }
  ranges_ = Joined(std::move(ranges_));
}

void SteeringPlan::ChooseSmallTensors(const ProgramImage& program, int chip_count) {
  const Mesh mesh(program.manifest, chip_count);
  for (const TensorDeclaration& tensor : program.manifest.tensors) {
    if (tensor.role != TensorRole::kArgument || SpaceOf(tensor.address) == MemorySpace::kScalar) {
      continue;
    }
    const bool is_wide_integer = !IsFloat(tensor.type) && BytesOf(tensor.type) > 1;
    const uint64_t most = is_wide_integer ? kLargestIndexTensorBytes : kLargestOtherTensorBytes;
    const AddressRange range = mesh.ShardRange(tensor);
    const uint64_t elements = ElementCount(mesh.ShardShape(tensor));
    if (SizeOfRange(range) <= most && elements <= most) ranges_.push_back(range);
  }
  for (const Segment& segment : program.segments) {
    if (SpaceOf(segment.address) == MemorySpace::kHbm &&
        segment.bytes.size() <= kLargestIndexTensorBytes) {
      ranges_.push_back({segment.address, segment.address + segment.bytes.size()});
    }
  }
  std::stable_sort(ranges_.begin(), ranges_.end(),
                   [](const auto& a, const auto& b) { return SizeOfRange(a) < SizeOfRange(b); });
  size_t kept = 0;
  for (uint64_t total = 0; kept < ranges_.size(); ++kept) {
    total += SizeOfRange(ranges_[kept]);
    if (total > budget_bytes_ / kGivenShareOfBudget) break;
  }
  ranges_.resize(kept);
}

std::vector<AddressRange>::const_iterator SteeringPlan::FirstEndingAfter(uint64_t address) const {
  return std::partition_point(ranges_.begin(), ranges_.end(),
                              [=](const AddressRange& range) { return range.end <= address; });
}

bool SteeringPlan::Covers(uint64_t first, uint64_t end) const {
  const auto range = FirstEndingAfter(first);
  return range != ranges_.end() && range->first <= first && end <= range->end;
}

bool SteeringPlan::BringsOnlyIndices(uint64_t region) const {
  return std::binary_search(index_regions_.begin(), index_regions_.end(), region);
}

std::vector<AddressRange> Joined(std::vector<AddressRange> ranges) {
  std::sort(ranges.begin(), ranges.end(),
            [](const AddressRange& a, const AddressRange& b) { return a.first < b.first; });
  std::vector<AddressRange> joined;
  for (const AddressRange& range : ranges) {
    if (range.first >= range.end) continue;
    if (joined.empty() || joined.back().end < range.first) joined.push_back(range);
    joined.back().end = std::max(joined.back().end, range.end);
  }
  return joined;
}

}  // namespace tpuvp
