#include "models/scalar/scalar_image.h"

#include <algorithm>

#include "models/arch/isa/memory_map.h"
#include "support/arithmetic.h"

namespace tpuvp {

ScalarImage::ScalarImage(const ProgramImage& program, uint64_t size_bytes)
    : program_(&program),
      base_(program.ScalarBase()),
      size_bytes_(size_bytes),
      entry_(program.entry),
      pages_(CeilDiv(size_bytes, kPageBytes)) {
  for (const Segment& segment : program.segments) {
    if (SpaceOf(segment.address) == MemorySpace::kScalar) Load(segment);
  }
  for (const Symbol& symbol : program.symbols) {
    if (symbol.address - base_ > size_bytes - sizeof(uint64_t)) continue;
    if (symbol.name == "tohost") tohost_ = symbol.address;
    if (symbol.name == "fromhost") fromhost_ = symbol.address;
  }
}

void ScalarImage::Load(const Segment& segment) {
  for (uint64_t done = 0; done < segment.bytes.size();) {
    const uint64_t position = segment.address - base_ + done;
    const uint64_t offset = position % kPageBytes;
    const uint64_t bytes = std::min(segment.bytes.size() - done, kPageBytes - offset);
    std::unique_ptr<Page>& page = pages_.at(position / kPageBytes);
    if (!page) page = std::make_unique<Page>();
    std::copy_n(&segment.bytes[done], bytes, &page->bytes[offset]);
    done += bytes;
  }
}

}  // namespace tpuvp
