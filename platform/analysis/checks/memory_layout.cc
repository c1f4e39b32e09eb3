#include "platform/analysis/checks/memory_layout.h"

#include <algorithm>

#include "models/arch/isa/memory_map.h"

namespace tpuvp {
namespace {

constexpr uint64_t kNullPageBytes = 4096;

// Where scalar memory does not start at 0, a null pointer traps by itself.
uint64_t NullBytesOf(const ProgramImage& program) {
  uint64_t first = program.ScalarBase() == 0 ? kNullPageBytes : 0;
  for (const Segment& segment : program.segments) first = std::min(first, segment.address);
  for (const TensorDeclaration& tensor : program.manifest.tensors)
    first = std::min(first, tensor.address);
  return first;
}

uint64_t StackLimitOf(const ProgramImage& program) {
  uint64_t end = 0;
  for (const Segment& segment : program.segments) {
    if (SpaceOf(segment.address) != MemorySpace::kScalar) continue;
    end = std::max(end, segment.address + segment.size_bytes);
  }
  bool has_functions = false;
  for (const Symbol& symbol : program.symbols) {
    has_functions |=
        symbol.name == "main" || (symbol.address == program.entry && symbol.size_bytes > 0);
    // A linker script may reserve the stack itself after these.
    if (symbol.name == "_end" || symbol.name == "__bss_end") end = symbol.address;
  }
  // Plain assembly may use sp for anything. The one more is for a stack that is the last of the
  // data.
  return has_functions ? end + 1 : 0;
}

// The compiler keeps temporaries where results will lie and where arguments have been used up, and
// its ELFs do not say when. Only it gives regions a kind as a matter of course.
bool ReusesTensorsSpace(const ProgramImage& program) {
  const std::vector<RegionDeclaration>& regions = program.manifest.regions;
  return std::any_of(regions.begin(), regions.end(),
                     [](const RegionDeclaration& region) { return !region.kind.empty(); });
}

// The SDK's symbols are "tpu_hbm.NAME.PLACE", and an earlier one's "NAME_bytes_".
std::string BufferName(std::string_view symbol) {
  constexpr std::string_view kPrefix = "tpu_hbm.";
  if (symbol.substr(0, kPrefix.size()) == kPrefix) symbol.remove_prefix(kPrefix.size());
  return std::string(symbol.substr(0, std::min(symbol.find('.'), symbol.rfind("_bytes_"))));
}

}  // namespace

MemoryLayout::MemoryLayout(const ProgramImage& program, int chip_count)
    : program_(program),
      mesh_(program.manifest, chip_count),
      scalar_bounds_{NullBytesOf(program), StackLimitOf(program)} {
  if (ReusesTensorsSpace(program)) return;
  for (const TensorDeclaration& tensor : program.manifest.tensors) {
    if (const std::optional<ByteSet> bytes = BytesOfShard(tensor)) {
      extents_.push_back({"tensor '" + tensor.name + "'", {bytes->address, bytes->end()}});
      ends_placed_by_hand_.insert(bytes->end());
    }
  }
  for (const Symbol& symbol : program.symbols) {
    if (symbol.size_bytes == 0 || SpaceOf(symbol.address) != MemorySpace::kHbm) continue;
    ends_placed_by_hand_.erase(symbol.address + symbol.size_bytes);
    extents_.push_back({"buffer '" + BufferName(symbol.name) + "'",
                        {symbol.address, symbol.address + symbol.size_bytes}});
  }
  std::stable_sort(extents_.begin(), extents_.end(),
                   [](const Extent& a, const Extent& b) { return a.range.begin < b.range.begin; });
  for (size_t index = 0; index < extents_.size(); ++index) {
    const bool reaches_further =
        index == 0 || extents_[index].range.end > extents_[furthest_.back()].range.end;
    furthest_.push_back(reaches_further ? index : furthest_.back());
  }
}

// Strides that a ByteSet cannot hold leave the tensor unchecked.
std::optional<ByteSet> MemoryLayout::BytesOfShard(const TensorDeclaration& tensor) const {
  const Shape shape = mesh_.StoredShard(tensor).shape;
  if (ElementCount(shape) == 0) return std::nullopt;
  if (tensor.strides.empty()) {
    const uint64_t elements = ElementCount(shape) * mesh_.shards_per_chip();
    return ByteSet{tensor.address, elements * BytesOf(tensor.type)};
  }
  if (shape.size() > ByteSet::kMaxAxes) return std::nullopt;
  ByteSetBuilder builder(tensor.address, BytesOf(tensor.type));
  for (size_t axis = 0; axis < shape.size(); ++axis)
    builder.Repeat(shape[axis], tensor.strides[axis]);
  ByteSet bytes;
  return builder.Build(bytes) ? std::optional(bytes) : std::nullopt;
}

const Extent* MemoryLayout::OverrunBy(const ByteSet& bytes) const {
  const auto after = std::partition_point(
      extents_.begin(), extents_.end(),
      [&](const Extent& extent) { return extent.range.begin <= bytes.address; });
  if (after == extents_.begin()) return nullptr;
  const Extent& extent = extents_[furthest_[after - extents_.begin() - 1]];
  if (bytes.address >= extent.range.end || bytes.end() <= extent.range.end) return nullptr;
  const bool takes_whole_tensors =
      bytes.address == extent.range.begin && ends_placed_by_hand_.count(bytes.end()) != 0;
  return takes_whole_tensors ? nullptr : &extent;
}

std::vector<MemoryLayout::Result> MemoryLayout::Results() const {
  std::vector<Result> results;
  for (const TensorDeclaration& tensor : program_.manifest.tensors) {
    const std::optional<ByteSet> bytes = BytesOfShard(tensor);
    if (tensor.role != TensorRole::kResult || !bytes) continue;
    for (const int chip : mesh_.FirstHolders(tensor)) results.push_back({&tensor, chip, *bytes});
  }
  return results;
}

}  // namespace tpuvp
