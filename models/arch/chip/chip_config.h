#pragma once

#include <string>
#include <vector>

#include "models/arch/chip/tables/cmem.h"
#include "models/arch/chip/tables/compiler.h"
#include "models/arch/chip/tables/core.h"
#include "models/arch/chip/tables/dma.h"
#include "models/arch/chip/tables/energy.h"
#include "models/arch/chip/tables/hbm.h"
#include "models/arch/chip/tables/host_link.h"
#include "models/arch/chip/tables/ici.h"
#include "models/arch/chip/tables/mxu.h"
#include "models/arch/chip/tables/scalar.h"
#include "models/arch/chip/tables/vector.h"
#include "models/arch/chip/tables/vmem.h"

namespace tpuvp {

// A resolved chip file. Blocks include only their own table.
struct ChipConfig {
  std::string name;
  CoreConfig core;
  ScalarConfig scalar;
  MxuConfig mxu;
  VectorConfig vector;
  VmemConfig vmem;
  CmemConfig cmem;
  HbmConfig hbm;
  DmaConfig dma;
  IciConfig ici;
  HostLinkConfig host_link;
  EnergyConfig energy;
  CompilerConfig compiler;
};

std::vector<Key> KeysOf(ChipConfig& chip);

}  // namespace tpuvp
