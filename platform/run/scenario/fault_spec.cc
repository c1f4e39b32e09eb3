#include "platform/run/scenario/fault_spec.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <functional>
#include <tuple>
#include <utility>

#include "models/arch/chip/chip_config.h"
#include "models/arch/chip/topology.h"
#include "models/arch/isa/memory_map.h"
#include "models/arch/program/mesh.h"
#include "models/kernel/draw.h"
#include "support/input_error.h"
#include "support/spelling.h"

namespace tpuvp {
namespace {

constexpr size_t kMaxFaults = 100'000;
constexpr int kWordBits = 32;

// Makes the faults of one table.
class Planner {
 public:
  Planner(const FaultSpec& spec, size_t index, const FaultTarget& target)
      : spec_(spec), index_(index), target_(target), seed_(IntegerOr("seed", 0)) {
    if (IsLinkFault(spec.kind)) FindLinks();
  }

  void AddTo(FaultPlan& plan) {
    const Cycle first = IntegerOr("cycle", 0);
    if (!Find("per_million_cycles") && !Find("until_cycle")) return Add(Place(first), plan);
    const double mean_gap_cycles = 1e6 / Require("per_million_cycles").real;
    const FaultSpec::Value& until = Require("until_cycle");
    if (static_cast<Cycle>(until.integer) <= first) {
      throw InputError(until.place, fmt::format("faults.until_cycle must be after {}", first));
    }
    // A place that does not exist is an error even if no fault comes.
    Place(first);
    const auto gap = [&] { return -mean_gap_cycles * std::log1p(-DrawShare()); };
    for (double after = gap(); after < until.integer - first; after += gap()) {
      Add(Place(first + static_cast<Cycle>(after)), plan);
    }
  }

 private:
  const FaultSpec::Value* Find(std::string_view key) const {
    const auto found = spec_.values.find(key);
    return found == spec_.values.end() ? nullptr : &found->second;
  }
  const FaultSpec::Value& Require(std::string_view key) const {
    if (const auto* value = Find(key)) return *value;
    throw InputError(spec_.place, fmt::format("faults.{} is missing", key));
  }
  int64_t IntegerOr(std::string_view key, int64_t fallback) const {
    const auto* value = Find(key);
    return value ? value->integer : fallback;
  }

  uint64_t Draw() { return KeyedBits(seed_, index_, draws_++); }
  double DrawShare() { return KeyedShare(seed_, index_, draws_++); }

  // One of `count` things: that which the key names, or else any.
  int Choose(std::string_view key, int64_t count, std::string_view limit) {
    const auto* value = Find(key);
    if (value == nullptr) return static_cast<int>(Draw() % count);
    if (value->integer < count) return static_cast<int>(value->integer);
    throw InputError(value->place,
                     fmt::format("faults.{} is {}, but must be from 0 to {}: {} is {}", key,
                                 value->integer, count - 1, limit, count));
  }
  int ChooseChip() { return Choose("chip", target_.topology.chip_count(), "the number of chips"); }

  void Add(PlannedFault fault, FaultPlan& plan) const {
    if (plan.size() == kMaxFaults) {
      throw InputError(spec_.place, fmt::format("a run can have at most {} faults", kMaxFaults));
    }
    plan.push_back(std::move(fault));
  }

  PlannedFault Place(Cycle cycle) {
    PlannedFault fault = {spec_.kind, cycle, Draw()};
    if (IsLinkFault(fault.kind)) {
      PlaceOnLink(fault);
    } else {
      fault.chip = ChooseChip();
      fault.kind == FaultKind::kHbmFlip ? PlaceInHbm(fault) : PlaceInCore(fault);
    }
    return fault;
  }

  void PlaceInCore(PlannedFault& fault) {
    const ChipConfig& chip = target_.chip;
    fault.core = Choose("core", chip.core.count, "core.count");
    fault.bit = Choose("bit", kWordBits, "the number of bits");
    if (fault.kind == FaultKind::kLaneError) {
      fault.row = Choose("sublane", chip.vector.sublanes, "vector.sublanes");
      fault.col = Choose("lane", chip.vector.lanes, "vector.lanes");
      return;
    }
    if (chip.mxu.design != "systolic" || !chip.mxu.rtl.empty()) {
      throw InputError(spec_.place, "a stuck_cell needs mxu.design to be systolic, and no mxu.rtl");
    }
    fault.mxu = Choose("mxu", chip.mxu.count, "mxu.count");
    fault.row = Choose("row", chip.mxu.rows, "mxu.rows");
    fault.col = Choose("col", chip.mxu.cols, "mxu.cols");
    fault.value = Choose("value", 2, "the number of a bit's values");
  }

  void PlaceInHbm(PlannedFault& fault) {
    if (Find("tensor") || Find("element")) return PlaceInTensor(fault);
    const uint64_t bytes = static_cast<uint64_t>(target_.chip.hbm.size_mib) << 20;
    const auto* address = Find("address");
    fault.address = address ? static_cast<uint64_t>(address->integer) : kHbmBase + Draw() % bytes;
    if (address != nullptr && fault.address - kHbmBase >= bytes) {
      throw InputError(address->place,
                       fmt::format("faults.address is {:#x}, but HBM is from {:#x} to {:#x}",
                                   fault.address, kHbmBase, kHbmBase + bytes - 1));
    }
    fault.bit = Choose("bit", CHAR_BIT, "the number of bits in a byte");
  }

  const TensorDeclaration& FindTensor() const {
    const FaultSpec::Value& name = Require("tensor");
    if (Find("address"))
      throw InputError(name.place, "a fault has a tensor or an address, not both");
    std::vector<std::string_view> names;
    for (const TensorDeclaration& tensor : target_.manifest.tensors) {
      const bool has_elements = std::count(tensor.shape.begin(), tensor.shape.end(), 0) == 0;
      if (SpaceOf(tensor.address) != MemorySpace::kHbm || !has_elements) continue;
      if (tensor.name == name.text) return tensor;
      names.push_back(tensor.name);
    }
    throw InputError(name.place, fmt::format("the program has no tensor '{}' in HBM{}", name.text,
                                             DidYouMean(name.text, names)));
  }

  void PlaceInTensor(PlannedFault& fault) {
    const TensorDeclaration& tensor = FindTensor();
    const Shape shape = target_.mesh.ShardShape(tensor);
    std::vector<int64_t> indices;
    if (const auto* element = Find("element")) {
      indices = element->indices;
      if (!std::equal(indices.begin(), indices.end(), shape.begin(), shape.end(), std::less())) {
        throw InputError(element->place,
                         fmt::format("faults.element is {}, but a chip's part of '{}' is {}",
                                     ShapeText(indices), tensor.name, ShapeText(shape)));
      }
    } else {
      for (const int64_t size : shape) indices.push_back(static_cast<int64_t>(Draw() % size));
    }
    fault.element = tensor.name + ShapeText(indices);
    const std::optional<int> packed = tensor.form.packed_dimension;
    const int bits = packed ? WidthInBits(tensor.type) : BytesOf(tensor.type) * CHAR_BIT;
    fault.bit = Choose("bit", bits, "the number of bits in an element");
    if (packed) {
      fault.bit += indices[*packed] % 2 * bits;
      indices[*packed] /= 2;
    }
    const Shape strides = target_.mesh.ShardStrides(target_.mesh.StoredShard(tensor));
    fault.address = tensor.address;
    for (size_t axis = 0; axis < shape.size(); ++axis)
      fault.address += indices[axis] * strides[axis];
  }

  // Those that the table's chip and link, if it names them, allow.
  void FindLinks() {
    std::vector<std::string_view> names;
    for (Direction each = 0; each < kDirections; ++each) names.push_back(DirectionName(each));
    const auto* link = Find("link");
    if (link != nullptr && std::count(names.begin(), names.end(), link->text) == 0) {
      throw InputError(link->place, fmt::format("faults.link must be {}, not '{}'",
                                                Alternatives(names), link->text));
    }
    const bool has_chip = Find("chip") != nullptr;
    const int first = has_chip ? ChooseChip() : 0;
    for (int chip = first; chip < (has_chip ? first + 1 : target_.topology.chip_count()); ++chip) {
      for (Direction direction = 0; direction < kDirections; ++direction) {
        if (link != nullptr && link->text != names[direction]) continue;
        if (target_.topology.Neighbour(chip, direction)) links_.emplace_back(chip, direction);
      }
    }
    if (!links_.empty()) return;
    throw InputError(
        link ? link->place : spec_.place,
        fmt::format("{} link{} in a topology of {}",
                    has_chip ? fmt::format("chip {} has no", first) : "there is no",
                    link ? " " + link->text : "", FormatShape(target_.topology.shape())));
  }

  void PlaceOnLink(PlannedFault& fault) {
    std::tie(fault.chip, fault.direction) = links_[Draw() % links_.size()];
    fault.far_chip = target_.topology.Neighbour(fault.chip, fault.direction).value();
    if (fault.kind == FaultKind::kSlowLink) fault.share = Require("speed").real;
    if (fault.kind == FaultKind::kLossyLink) fault.share = Require("loss").real;
  }

  const FaultSpec& spec_;
  const size_t index_;
  const FaultTarget& target_;
  const uint64_t seed_;
  uint64_t draws_ = 0;
  std::vector<std::pair<int, Direction>> links_;
};

}  // namespace

std::vector<std::string_view> FaultKeysOf(FaultKind kind) {
  // By FaultKind.
  const std::vector<std::string_view> own[] = {{"core", "mxu", "row", "col", "bit", "value"},
                                               {"core", "lane", "sublane", "bit"},
                                               {"tensor", "element", "address", "bit"},
                                               {"link", "speed"},
                                               {"link", "loss"},
                                               {"link"}};
  std::vector<std::string_view> keys = own[static_cast<size_t>(kind)];
  keys.insert(keys.end(), {"kind", "chip", "cycle", "per_million_cycles", "until_cycle", "seed"});
  return keys;
}

FaultPlan PlanFaults(const std::vector<FaultSpec>& specs, const FaultTarget& target) {
  FaultPlan plan;
  for (size_t i = 0; i < specs.size(); ++i) Planner(specs[i], i, target).AddTo(plan);
  std::stable_sort(plan.begin(), plan.end(),
                   [](const PlannedFault& a, const PlannedFault& b) { return a.cycle < b.cycle; });
  return plan;
}

}  // namespace tpuvp
