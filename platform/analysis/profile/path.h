#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "models/arch/isa/queues.h"
#include "models/arch/isa/units.h"
#include "models/kernel/cycle.h"

namespace tpuvp {

// What a stretch of the critical path was spent on.
enum class Cause : uint8_t {
  kStreaming,
  kFillAndDrain,
  kHbmCopy,
  kOnChipCopy,
  kCopyLatency,
  kRemoteCopy,
  kRemoteSignal,
  kInstructions,
  kLaunch,
  kSemaphore,
  kQueue,
  kOtherCore,
  kHost,
  kUnfinished,
  kComputing,  // And those after it: by UnitKind, for a unit that has none of the causes above.
};
inline constexpr size_t kCauses = static_cast<size_t>(Cause::kComputing) + std::size(kUnits);

constexpr Cause ComputingOn(UnitKind unit) {
  return static_cast<Cause>(static_cast<size_t>(Cause::kComputing) + static_cast<size_t>(unit));
}

struct CauseName {
  std::string_view unit;
  std::string_view cause;
};

constexpr CauseName NameOf(Cause cause) {
  constexpr CauseName kNames[] = {
      {"mxu", "streaming"},  {"mxu", "fill_and_drain"},  {"dma", "hbm"},
      {"dma", "on_chip"},    {"dma", "latency"},         {"links", "copy"},
      {"links", "signal"},   {"scalar", "instructions"}, {"scalar", "launch"},
      {"sync", "semaphore"}, {"sync", "queue"},          {"sync", "other_core"},
      {"other", "host"},     {"other", "unfinished"}};
  static_assert(std::size(kNames) == static_cast<size_t>(Cause::kComputing));
  const auto index = static_cast<size_t>(cause);
  if (cause < Cause::kComputing) return kNames[index];
  return {kUnits[index - std::size(kNames)].name, "computing"};
}

// It starts where the one before it ended, or at cycle 0.
struct PathStep {
  Cycle end = 0;
  uint64_t region = 0;
  Peer core = 0;
  Cause cause = Cause::kUnfinished;
};

// The chain of causes from the launch to some event. Copies are cheap, since paths share the steps
// that they have in common, and a step is freed with the last path that goes through it.
class Path {
 public:
  Path() = default;
  Path(const Path&) = default;
  Path(Path&&) = default;
  Path& operator=(Path other);
  ~Path();

  Cycle end() const;
  Cause last_cause() const;
  // This path and one more step, unless that would take no time.
  Path Then(const PathStep& step) const;
  // In the order of time.
  std::vector<PathStep> Steps() const;

 private:
  struct Node;
  std::shared_ptr<Node> last_;
};

// The first, if they end together.
inline const Path& Later(const Path& a, const Path& b) { return b.end() > a.end() ? b : a; }

}  // namespace tpuvp
