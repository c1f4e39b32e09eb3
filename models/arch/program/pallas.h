#pragma once

#include <algorithm>
#include <string_view>

#include "models/arch/program/manifest.h"

namespace tpuvp {

inline constexpr std::string_view kPallasRegionKind = "pallas_call";

// Such kernels may read what nothing wrote and mask it, and may leave parts of results unwritten.
inline bool HasPallasKernel(const Manifest& manifest) {
  return std::any_of(
      manifest.regions.begin(), manifest.regions.end(),
      [](const RegionDeclaration& region) { return region.kind == kPallasRegionKind; });
}

}  // namespace tpuvp
