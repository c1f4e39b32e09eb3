#pragma once

#include <memory>
#include <string>

#include "models/arch/chip/tables/mxu.h"
#include "models/mxu/rtl/shim/clocked_array.h"

namespace tpuvp {

// The array of mxu.rtl, built and loaded.
class RtlLibrary {
 public:
  // Throws InputError unless it builds and has the chip's size.
  explicit RtlLibrary(const MxuConfig& mxu);

  const ClockedArray::Info& info() const { return info_; }
  // One that has been reset. Throws as ClockedArray::Clock does.
  std::unique_ptr<ClockedArray> MakeArray() const;

 private:
  ClockedArray* (*make_)();
  ClockedArray::Info info_{};
};

// Null if the chip names no RTL.
std::shared_ptr<const RtlLibrary> LoadRtl(const MxuConfig& mxu);

}  // namespace tpuvp
