#include "firmware/compiler/frontends/stablehlo/mesh.h"

#include <fmt/core.h>

#include <algorithm>

#include "firmware/compiler/frontends/stablehlo/literals.h"
#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"

namespace tpuvp::compiler::stablehlo {

const Attribute* FindMesh(const Module& module, std::string_view name) {
  for (const Op& op : module.root.regions[0].ops) {
    const Attribute* symbol = FindKey(op.attributes, "sym_name");
    if (symbol != nullptr && symbol->text == name) return FindKey(op.attributes, "mesh");
  }
  return nullptr;
}

void Mesh::Use(std::string_view name) {
  const Attribute* mesh = FindMesh(module_, name);
  if (mesh == nullptr || mesh->items.empty())
    builder_.Fail(fmt::format("there is no mesh @{}", name));
  std::vector<std::string_view> names;
  std::vector<int> axis_sizes;
  double chips = 1;
  for (const Attribute& axis : mesh->items[0].items) {
    const std::vector<int64_t> size = IntegersIn(axis, builder_);
    if (size.size() != 1 || size[0] < 1) builder_.Fail("a mesh axis needs a positive size");
    names.push_back(axis.key);
    axis_sizes.push_back(size[0]);
    chips *= size[0];
  }
  if (chips != builder_.limits().chips) {
    builder_.Fail(fmt::format(
        "the size of @{} is {}, but that of the topology is {}; give a --topology of that size",
        name, chips, builder_.limits().chips));
  }
  if (chips == 1) return;
  if (mesh->items.size() > 1) builder_.Fail("a mesh with device_ids is not supported");
  if (!names_.empty() && (names != names_ || axis_sizes != sizes())) {
    builder_.Fail("the program shards over two different meshes; use one");
  }
  names_ = std::move(names);
  builder_.manifest().mesh = std::move(axis_sizes);
}

Sharding Mesh::Read(const Attribute& sharding, int rank) {
  if (builder_.limits().chips == 1) return {};
  const std::vector<Attribute>& items = sharding.items;
  if (items.size() < 2 || items[1].items.size() != static_cast<size_t>(rank)) {
    builder_.Fail("a sharding needs a mesh and an entry for each dimension");
  }
  if (FindKey(items, "unreduced") != nullptr) builder_.Fail("unreduced axes are not supported");
  Sharding result(rank);
  std::vector<std::string_view> seen;
  for (int i = 0; i < rank; ++i) {
    for (const Attribute& axis : items[1].items[i].items) {
      if (axis.text == "?") continue;
      Use(items[0].text);
      const size_t index = std::find(names_.begin(), names_.end(), axis.text) - names_.begin();
      if (index == names_.size() || std::count(seen.begin(), seen.end(), axis.text) != 0) {
        builder_.Fail("a sharding may name only whole axes of its mesh, each once");
      }
      seen.push_back(axis.text);
      if (sizes()[index] > 1) result[i].push_back(index);
    }
  }
  const auto is_whole = [](const std::vector<int>& axes) { return axes.empty(); };
  return std::all_of(result.begin(), result.end(), is_whole) ? Sharding() : result;
}

std::vector<Sharding> Mesh::ReadList(const Attribute& list, const std::vector<TensorType>& types) {
  // The generic form has #sdy.sharding_per_value<...> around the list.
  const bool wrapped = list.kind == Attribute::Kind::kWord && list.items.size() == 1;
  const std::vector<Attribute>& items = (wrapped ? list.items[0] : list).items;
  if (items.size() != types.size()) builder_.Fail("each operand and result needs one sharding");
  std::vector<Sharding> shardings;
  for (size_t i = 0; i < items.size(); ++i) {
    shardings.push_back(Read(items[i], types[i].shape.size()));
    if (!items[i].items.empty()) Use(items[i].items[0].text);
  }
  return shardings;
}

void Mesh::RequireManual(const Attribute& manual_axes) const {
  // The generic form is #sdy<manual_axes{...}>.
  const Attribute* list = &manual_axes;
  while (list->kind != Attribute::Kind::kGroup && !list->items.empty()) list = &list->items.back();
  for (size_t i = 0; i < names_.size(); ++i) {
    const auto is_axis = [&](const Attribute& axis) { return axis.text == names_[i]; };
    if (sizes()[i] > 1 && std::none_of(list->items.begin(), list->items.end(), is_axis)) {
      builder_.Fail(kNeedsPartitioning);
    }
  }
}

Sharding Mesh::OverAllChips(int rank) const {
  Sharding sharding(rank);
  sharding[0] = Range(0, std::max<int>(sizes().size(), 1));
  return sharding;
}

int64_t Mesh::Parts(const std::vector<int>& axes) const {
  int64_t parts = 1;
  for (const int axis : axes) parts *= sizes().empty() ? builder_.limits().chips : sizes()[axis];
  return parts;
}

TensorType Mesh::ShardType(TensorType whole, const Sharding& sharding) const {
  for (size_t i = 0; i < sharding.size(); ++i) {
    const int64_t parts = Parts(sharding[i]);
    if (whole.shape[i] % parts != 0) {
      builder_.Fail(
          fmt::format("a size of {} does not divide among {} chips", whole.shape[i], parts));
    }
    whole.shape[i] /= parts;
  }
  return whole;
}

TensorType Mesh::WholeType(TensorType shard, const Sharding& sharding) const {
  for (size_t i = 0; i < sharding.size(); ++i) shard.shape[i] *= Parts(sharding[i]);
  return shard;
}

Tensor Mesh::ShardOf(const Tensor& whole, const Sharding& sharding) const {
  const Shape shape = ShardType(whole.type(), sharding).shape;
  const Tensor chip = Convert({builder_, builder_.PartitionId()}, ElementType::kI32);
  Positions positions = SamePositions(whole.rank());
  for (size_t i = 0; i < sharding.size(); ++i) {
    Tensor part = FullLike(chip, 0);
    for (const int axis : sharding[i]) {
      part = part * sizes()[axis] + chip / Parts(Range(axis + 1, sizes().size())) % sizes()[axis];
    }
    positions[i].dynamic = (part * shape[i]).value();
  }
  return View(whole, shape, positions);
}

}  // namespace tpuvp::compiler::stablehlo
