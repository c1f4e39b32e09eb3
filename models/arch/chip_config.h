#pragma once

#include <string>
#include <vector>

#include "models/arch/config/cmem.h"
#include "models/arch/config/compiler.h"
#include "models/arch/config/core.h"
#include "models/arch/config/dma.h"
#include "models/arch/config/energy.h"
#include "models/arch/config/hbm.h"
#include "models/arch/config/host_link.h"
#include "models/arch/config/ici.h"
#include "models/arch/config/mxu.h"
#include "models/arch/config/scalar.h"
#include "models/arch/config/vector.h"
#include "models/arch/config/vmem.h"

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
