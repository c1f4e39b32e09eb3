#include "models/scalar/scalar_image.h"

#include <algorithm>

#include "models/arch/isa/memory_map.h"
#include "support/arithmetic.h"

namespace tpuvp {

Op DecodeOp(uint32_t word) {
  const std::optional<ScalarInstruction> in = DecodeScalarInstruction(word);
  if (!in) return {kIllegalCode};
  const bool is_tpu = (word & kOpcodeMask) == kTpuOpcode;
  return {in->code, in->rd == 0 ? kDiscardRegister : in->rd, in->rs1, in->rs2,
          is_tpu ? in->rs3 : in->immediate};
}

void Page::AllocateOps() {
  decoded = std::make_unique<Op[]>(kPageInstructions + 1);
  decoded[kPageInstructions].code = kPageEndCode;
}

ScalarImage::ScalarImage(const ProgramImage& program, uint64_t size_bytes)
    : size_bytes_(size_bytes), entry_(program.entry), pages_(CeilDiv(size_bytes, kPageBytes)) {
  for (const Segment& segment : program.segments) {
    if (SpaceOf(segment.address) != MemorySpace::kScalar) continue;
    for (uint64_t done = 0; done < segment.bytes.size();) {
      const uint64_t address = segment.address + done;
      const uint64_t offset = address % kPageBytes;
      const uint64_t bytes = std::min(segment.bytes.size() - done, kPageBytes - offset);
      std::unique_ptr<Page>& page = pages_.at(address / kPageBytes);
      if (!page) page = std::make_unique<Page>();
      std::copy_n(&segment.bytes[done], bytes, &page->bytes[offset]);
      done += bytes;
    }
  }
}

}  // namespace tpuvp
