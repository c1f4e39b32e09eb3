#include "platform/system/ranks/split_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "platform/system/ranks/helper_rank.h"
#include "platform/system/ranks/split_pod.h"
#include "support/input_error.h"

namespace tpuvp {
namespace {

int Lead(const Ranks& ranks, const std::function<int(const SplitPodOver&)>& run) {
  int engaged = ranks.count();
  const auto dismiss_from = [&](int rank) {
    while (engaged > rank) ranks.Send(--engaged, {kLeave});
  };
  const auto make_pod = [&](const PodSetup& setup) {
    if (!setup.chip.mxu.rtl.empty()) {
      throw InputError("mxu.rtl", "needs one process; run without mpirun");
    }
    dismiss_from(setup.run.chip_count);
    return MakeSplitPod(ranks, engaged, setup);
  };
  const int status = run([&](SystemOptions& options) { options.make_pod = make_pod; });
  dismiss_from(1);
  return status;
}

}  // namespace

int RanksOnThisHost() {
  const char* count = std::getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
  return count != nullptr ? std::max(std::atoi(count), 1) : 1;
}

int RunOnRanks(const std::function<int(const SplitPodOver&)>& run, int error_status) {
  const Ranks ranks;
  if (ranks.count() == 1) return run({});
  try {
    if (ranks.own() == 0) return Lead(ranks, run);
    ServeFirstRank(ranks);
    return 0;
  } catch (const std::exception& error) {
    const std::string place = ranks.own() == 0 ? "" : fmt::format("rank {}: ", ranks.own());
    fmt::print(stderr, "{}{}\n", place, error.what());
    std::fflush(nullptr);
    ranks.Abort(error_status);
  }
}

}  // namespace tpuvp
