#pragma once

#include <memory>

#include "platform/system/ranks/protocol.h"
#include "platform/system/ranks/ranks.h"

namespace tpuvp {

// For the first rank: a pod whose chips are spread over the first `rank_count` ranks. The setup's
// watcher and trace see all of them, though up to a link's latency after the event.
std::unique_ptr<Pod> MakeSplitPod(const Ranks& ranks, int rank_count, const PodSetup& setup);

}  // namespace tpuvp
