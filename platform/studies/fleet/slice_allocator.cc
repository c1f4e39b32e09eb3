#include "platform/studies/fleet/slice_allocator.h"

#include <algorithm>
#include <climits>

namespace tpuvp::fleet {
namespace {

Coordinates Divide(const Coordinates& a, const Coordinates& b) {
  return {a[0] / b[0], a[1] / b[1], a[2] / b[2]};
}

}  // namespace

SliceAllocator::SliceAllocator(const PodPlan& pod)
    : pod_(pod),
      hosts_(pod.hosts()),
      cubes_(TilesOf(pod.cubes() > 0 ? kCube : pod.shape)),
      free_hosts_(pod.hosts()) {
  for (size_t cube = 0; cube < cubes_.size(); ++cube) {
    for (const int host : cubes_[cube]) hosts_[host].cube = cube;
    free_hosts_of_cube_.push_back(cubes_[cube].size());
  }
}

SliceAllocator::Tiles SliceAllocator::TilesOf(const Coordinates& shape) const {
  const Coordinates hosts = Divide(pod_.shape, pod_.host);
  const Coordinates grid = Divide(pod_.shape, shape);
  const Coordinates hosts_of_a_tile = Divide(shape, pod_.host);
  Tiles tiles(VolumeOf(grid));
  for (int host = 0; host < pod_.hosts(); ++host) {
    const auto [x, y, z] = Divide(
        {host / hosts[2] / hosts[1], host / hosts[2] % hosts[1], host % hosts[2]}, hosts_of_a_tile);
    if (x < grid[0] && y < grid[1] && z < grid[2]) {
      tiles[(x * grid[1] + y) * grid[2] + z].push_back(host);
    }
  }
  return tiles;
}

std::optional<Slice> SliceAllocator::JoinCubes(const Coordinates& shape, bool twisted) const {
  const size_t needed = VolumeOf(Divide(shape, kCube));
  std::vector<int> cubes;
  for (size_t cube = 0; cube < cubes_.size() && cubes.size() < needed; ++cube) {
    if (free_hosts_of_cube_[cube] == static_cast<int>(cubes_[cube].size())) cubes.push_back(cube);
  }
  if (cubes.size() < needed) return std::nullopt;
  Slice slice = {{}, JoinsOf(shape, twisted, cubes)};
  for (const int cube : cubes) {
    slice.hosts.insert(slice.hosts.end(), cubes_[cube].begin(), cubes_[cube].end());
  }
  return slice;
}

// A small slice goes where its cube has the least room, which keeps other cubes whole.
std::optional<Slice> SliceAllocator::FindTile(const Coordinates& shape) {
  Tiles& tiles = tiles_[shape];
  if (tiles.empty()) tiles = TilesOf(shape);
  const std::vector<int>* best = nullptr;
  int least_room = INT_MAX;
  for (const std::vector<int>& tile : tiles) {
    const int room = free_hosts_of_cube_[hosts_[tile.front()].cube];
    const auto is_free = [this](int host) { return hosts_[host].is_free(); };
    if (room >= least_room || !std::all_of(tile.begin(), tile.end(), is_free)) continue;
    best = &tile;
    least_room = room;
  }
  return best == nullptr ? std::nullopt : std::optional(Slice{*best, {}});
}

std::optional<Slice> SliceAllocator::Allocate(const Coordinates& shape, bool twisted, int owner) {
  if (free_hosts_ * VolumeOf(pod_.host) < VolumeOf(shape)) return std::nullopt;
  std::optional<Slice> slice = pod_.Switches(shape) ? JoinCubes(shape, twisted) : FindTile(shape);
  if (!slice) return std::nullopt;
  for (const int host : slice->hosts) Update(host, 0, owner);
  return slice;
}

void SliceAllocator::Release(const Slice& slice) {
  for (const int host : slice.hosts) Update(host, hosts_[host].faults, std::nullopt);
}

void SliceAllocator::AddFaults(int host, int faults) {
  Update(host, hosts_[host].faults + faults, hosts_[host].owner);
}

void SliceAllocator::Update(int host, int faults, std::optional<int> owner) {
  const Host after = {hosts_[host].cube, faults, owner};
  const int freed = int{after.is_free()} - int{hosts_[host].is_free()};
  hosts_[host] = after;
  free_hosts_ += freed;
  free_hosts_of_cube_[after.cube] += freed;
}

}  // namespace tpuvp::fleet
