#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "firmware/compiler/frontends/stablehlo/syntax.h"

namespace tpuvp::compiler::mosaic {

using stablehlo::Op;
using stablehlo::Type;
using stablehlo::ValueId;
using Segments = std::vector<std::vector<ValueId>>;

// The operands in each of the `count` segments that operandSegmentSizes gives. Nothing if it does
// not.
std::optional<Segments> SegmentsOf(const Op& op, size_t count);

// The segments of tpu.enqueue_dma.
enum DmaSegment : uint8_t {
  kSource,
  kSourceSemaphore,
  kTarget,
  kTargetSemaphore,
  kDevice,
  kCore,
  kSubcore,
  kDmaSegments
};

// What must be known of a kernel's later operations while its earlier ones are compiled.
class Survey {
 public:
  explicit Survey(const Op& kernel);

  // Operations are numbered in the order of the text.
  int PositionOf(const Op& op) const { return positions_.at(&op); }
  int LastUseOf(ValueId value) const;
  // Null for a value that the kernel does not define.
  const Type* TypeOf(ValueId value) const;
  // These concern all the memory that the ref is a part of.
  bool IsWritten(ValueId ref) const { return written_.count(RootOf(ref)) != 0; }
  // A load that is sure to come before every store, if no copy fills the memory either; or null.
  const Op* EarlyLoadOf(ValueId ref) const;
  // The most bytes that divide each copy that signals the semaphore, and each wait of a fixed size.
  // Nothing if it counts copies instead: remote ones of fixed sizes, which the waits have too.
  std::optional<int64_t> UnitBytesOf(ValueId semaphore) const;

 private:
  // In bytes. Of one whose size varies, a divisor.
  struct Sizes {
    std::set<int64_t> fixed;
    int64_t varying = 0;
  };
  struct SemaphoreUses {
    Sizes copies;
    Sizes waits;
    bool is_remote = false;
  };

  void Walk(const Op& op, bool is_conditional);
  void NoteCopy(const Op& op);
  void NoteSize(ValueId data, Sizes& sizes) const;
  ValueId RootOf(ValueId ref) const;

  std::map<const Op*, int> positions_;
  std::map<ValueId, int> last_uses_;
  std::map<ValueId, const Type*> types_;
  std::map<ValueId, ValueId> roots_;
  std::set<ValueId> written_;
  std::set<ValueId> copy_targets_;
  std::multimap<ValueId, const Op*> early_loads_;
  std::map<ValueId, SemaphoreUses> semaphores_;
};

}  // namespace tpuvp::compiler::mosaic
