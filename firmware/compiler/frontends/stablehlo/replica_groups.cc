#include "firmware/compiler/frontends/stablehlo/replica_groups.h"

#include <algorithm>

#include "firmware/compiler/frontends/stablehlo/literals.h"
#include "firmware/compiler/frontends/stablehlo/mesh.h"

namespace tpuvp::compiler::stablehlo {
namespace {

// An axis of a mesh, or a part of one: position p of the mesh stands at p / stride % size on it.
struct MeshAxis {
  std::string_view name;
  int size = 1;
  int stride = 1;
};

// Reads #stablehlo.mesh<axes = [<name = "x", size = 2>]> and Shardy's <["x"=2]>.
std::vector<MeshAxis> AxesOfMesh(const Call& call, const Attribute& mesh) {
  call.Require(!mesh.items.empty(), "a mesh needs a list of axes");
  std::vector<MeshAxis> axes;
  int64_t positions = 1;
  for (const Attribute& axis : mesh.items[0].items) {
    const Attribute* name = FindKey(axis.items, "name");
    const Attribute* size = FindKey(axis.items, "size");
    const Dimensions sizes = call.DimsIn(size != nullptr ? *size : axis);
    call.Require(sizes.size() == 1 && sizes[0] > 0, "a mesh axis needs a positive size");
    positions *= sizes[0];
    call.Require(positions <= call.builder().limits().chips,
                 "the mesh is larger than the topology");
    for (MeshAxis& outer : axes) outer.stride *= sizes[0];
    axes.push_back({name != nullptr ? name->text : axis.key, sizes[0]});
  }
  return axes;
}

// Reads "x", or #stablehlo.axis_ref<name = "x", sub_axis_info = (2)4>: the 4 after a factor of 2.
MeshAxis ReferredAxis(const Call& call, const Attribute& reference,
                      const std::vector<MeshAxis>& axes) {
  const Attribute* name = FindKey(reference.items, "name");
  const auto axis = std::find_if(axes.begin(), axes.end(), [&](const MeshAxis& candidate) {
    return candidate.name == (name != nullptr ? *name : reference).text;
  });
  call.Require(axis != axes.end(), "its replica groups name an axis that their mesh lacks");
  const Attribute* part = FindKey(reference.items, "sub_axis_info");
  if (part == nullptr) return *axis;
  Dimensions sizes;
  for (const Attribute& item : part->items) {
    if (item.text.substr(0, 1) != "#") sizes = Concatenated(sizes, call.DimsIn(item));
  }
  call.Require(sizes.size() == 2 && sizes[0] > 0 && sizes[1] > 0 &&
                   axis->size % (int64_t{sizes[0]} * sizes[1]) == 0,
               "a sub-axis must divide its axis");
  return {axis->name, sizes[1], axis->stride * (axis->size / sizes[0] / sizes[1])};
}

// A group's members differ only along the named axes, of which the last changes fastest.
Groups GroupsAlongAxes(const Call& call, const Attribute& groups) {
  const Attribute* mesh = FindKey(groups.items, "mesh");
  const Attribute* references = FindKey(groups.items, "axes");
  if (mesh != nullptr && mesh->items.empty()) mesh = FindMesh(call.module(), mesh->text);
  call.Require(mesh != nullptr && references != nullptr,
               "its chips must be listed in a dense matrix, or as the axes of a mesh");
  const std::vector<MeshAxis> axes = AxesOfMesh(call, *mesh);
  const int positions = axes.empty() ? 1 : axes[0].size * axes[0].stride;
  const Attribute* listed = FindKey(mesh->items, "device_ids");
  const std::vector<int> ids = listed != nullptr ? call.DimsIn(*listed) : Range(0, positions);
  call.Require(ids.size() == static_cast<size_t>(positions), "device_ids must fill the mesh");

  std::vector<int> firsts = Range(0, positions);
  std::vector<int> offsets = {0};
  for (const Attribute& reference : references->items) {
    const MeshAxis axis = ReferredAxis(call, reference, axes);
    const auto is_later = [&](int position) { return position / axis.stride % axis.size != 0; };
    firsts.erase(std::remove_if(firsts.begin(), firsts.end(), is_later), firsts.end());
    std::vector<int> finer;
    for (const int offset : offsets) {
      for (int i = 0; i < axis.size; ++i) finer.push_back(offset + i * axis.stride);
    }
    offsets = std::move(finer);
    call.Require(
        firsts.size() * offsets.size() == ids.size() && firsts.back() + offsets.back() < positions,
        "the axes of its replica groups overlap");
  }
  Groups rows;
  for (const int first : firsts) {
    std::vector<int>& row = rows.emplace_back();
    for (const int offset : offsets) row.push_back(ids[first + offset]);
  }
  return rows;
}

}  // namespace

Groups ListedGroups(const Call& call, std::string_view name) {
  const Attribute& table = call.Get(name);
  if (table.kind != Attribute::Kind::kDense) return GroupsAlongAxes(call, table);
  const std::vector<int> chips = call.DimsIn(table);
  const Shape& shape = table.dense_type.tensor->shape;
  call.Require(chips.empty() || shape.size() == 2, "its chips must be listed in a dense matrix");
  Groups rows;
  for (auto row = chips.begin(); row != chips.end(); row += shape[1]) {
    rows.emplace_back(row, row + shape[1]);
  }
  return rows;
}

}  // namespace tpuvp::compiler::stablehlo
