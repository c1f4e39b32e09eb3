#pragma once

#include <map>
#include <optional>
#include <vector>

#include "platform/studies/fleet/fleet_plan.h"
#include "platform/studies/fleet/optical_switches.h"

namespace tpuvp::fleet {

struct Slice {
  std::vector<int> hosts;
  // Empty unless the switches made it.
  std::vector<FaceJoin> joins;
};

// Knows which of a pod's hosts work and who has them, and cuts slices from the others.
class SliceAllocator {
 public:
  explicit SliceAllocator(const PodPlan& pod);

  // Switches join any free cubes. Otherwise the pod is tiled with the shape, and a slice is a tile.
  std::optional<Slice> Allocate(const Coordinates& shape, bool twisted, int owner);
  void Release(const Slice& slice);

  // A host works while it has no faults.
  void AddFaults(int host, int faults);

  std::optional<int> OwnerOf(int host) const { return hosts_[host].owner; }
  const std::vector<int>& HostsOf(int cube) const { return cubes_[cube]; }
  int free_hosts() const { return free_hosts_; }

 private:
  using Tiles = std::vector<std::vector<int>>;  // The hosts of each.

  struct Host {
    int cube = 0;
    int faults = 0;
    std::optional<int> owner;

    bool is_free() const { return faults == 0 && !owner; }
  };

  Tiles TilesOf(const Coordinates& shape) const;
  std::optional<Slice> JoinCubes(const Coordinates& shape, bool twisted) const;
  std::optional<Slice> FindTile(const Coordinates& shape);
  void Update(int host, int faults, std::optional<int> owner);

  PodPlan pod_;
  std::vector<Host> hosts_;
  Tiles cubes_;  // The whole pod, if it is not made of cubes.
  std::vector<int> free_hosts_of_cube_;
  int free_hosts_;
  std::map<Coordinates, Tiles> tiles_;
};

}  // namespace tpuvp::fleet
