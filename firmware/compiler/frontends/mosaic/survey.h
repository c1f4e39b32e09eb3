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

// The operands in each of the `count` segments that operandSegmentSizes gives. Nothing if it does
// not.
std::optional<std::vector<std::vector<ValueId>>> SegmentsOf(const Op& op, size_t count);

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
  // Those that signal one array of semaphores.
  struct Copies {
    // With kDynamicSize for one whose size varies.
    std::set<int64_t> bytes;
    bool are_local = true;
  };

  explicit Survey(const Op& kernel);

  // Operations are numbered in the order of the text.
  int PositionOf(const Op& op) const { return positions_.at(&op); }
  int LastUseOf(ValueId value) const;
  // Null for a value that the kernel does not define.
  const Type* TypeOf(ValueId value) const;
  // These concern all the memory that the ref is a part of.
  bool IsWritten(ValueId ref) const { return written_.count(RootOf(ref)) != 0; }
  Copies CopiesThatSignal(ValueId semaphore) const;

 private:
  void Walk(const Op& op);
  void NoteCopy(const Op& op);
  ValueId RootOf(ValueId ref) const;

  std::map<const Op*, int> positions_;
  std::map<ValueId, int> last_uses_;
  std::map<ValueId, const Type*> types_;
  std::map<ValueId, ValueId> roots_;
  std::set<ValueId> written_;
  std::map<ValueId, Copies> copies_;
};

}  // namespace tpuvp::compiler::mosaic
