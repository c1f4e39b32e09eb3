#pragma once

#include <vector>

#include "firmware/compiler/ir/graph/graph.h"
#include "firmware/compiler/kernels/collectives/member.h"
#include "firmware/compiler/kernels/collectives/plan.h"

namespace tpuvp::compiler {

// One strand's phase, with its data in HBM.
struct PhaseWork {
  Phase phase;
  // What a scatter or a reduce reads, or what a gather fills in around this chip's part.
  Piece whole;
  // Where a scatter or a reduce puts its result.
  Piece result;

  bool gathers() const { return phase.kind == Phase::Kind::kGather; }
};

struct PhaseContext {
  const Node& collective;
  const Member& member;
  ExchangeWriter& writer;
};

// Writes phases that run side by side. They start once the send queue has ended its earlier
// entries, and have ended when it has ended these.
void WriteStage(const std::vector<PhaseWork>& works, const PhaseContext& context);

}  // namespace tpuvp::compiler
