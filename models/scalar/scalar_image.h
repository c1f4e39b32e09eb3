#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "models/arch/isa/command_info.h"
#include "models/arch/program/code_map.h"
#include "models/arch/program/program_image.h"
#include "models/scalar/decoded_page.h"

namespace tpuvp {

struct Page {
  PageBytes bytes{};
  // Null until code in it is executed.
  std::unique_ptr<DecodedPage> code;
};

// Scalar memory as loaded. All cores share it, with its decoded code, until they write to it.
class ScalarImage {
 public:
  // Takes the segments that lie in scalar memory, which must fit. Keeps the program.
  ScalarImage(const ProgramImage& program, uint64_t size_bytes);

  uint64_t base() const { return base_; }
  uint64_t size_bytes() const { return size_bytes_; }
  uint64_t entry() const { return entry_; }
  // The addresses of these symbols, for a program that talks to the host through them.
  std::optional<uint64_t> tohost() const { return tohost_; }
  std::optional<uint64_t> fromhost() const { return fromhost_; }
  const CodeMap& code_map() {
    if (!code_map_) code_map_ = std::make_unique<CodeMap>(*program_);
    return *code_map_;
  }
  // Pages count from the base.
  Page& PageAt(uint64_t index) { return pages_[index] ? *pages_[index] : zeros_; }

  // The vector program last seen at an address. It is only a cache: compare it with memory.
  std::shared_ptr<const VectorProgramWords>& VectorProgramAt(uint64_t address) {
    return vector_programs_[address];
  }

 private:
  void Load(const Segment& segment);

  const ProgramImage* program_;
  std::unique_ptr<CodeMap> code_map_;  // Only a waveform needs it.
  uint64_t base_;
  uint64_t size_bytes_;
  uint64_t entry_;
  std::optional<uint64_t> tohost_;
  std::optional<uint64_t> fromhost_;
  std::vector<std::unique_ptr<Page>> pages_;
  Page zeros_;
  std::unordered_map<uint64_t, std::shared_ptr<const VectorProgramWords>> vector_programs_;
};

}  // namespace tpuvp
