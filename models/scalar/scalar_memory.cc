#include "models/scalar/scalar_memory.h"

#include <algorithm>
#include <cstring>

#include "models/arch/arithmetic.h"

namespace tpuvp {
namespace {

// Calls visit(page index, offset in the page, bytes before this piece, bytes) for each page.
template <typename Visit>
void ForEachPiece(uint64_t address, uint64_t bytes, Visit visit) {
  for (uint64_t done = 0; done < bytes;) {
    const uint64_t offset = (address + done) % kPageBytes;
    const uint64_t piece = std::min(bytes - done, kPageBytes - offset);
    visit((address + done) / kPageBytes, offset, done, piece);
    done += piece;
  }
}

}  // namespace

ScalarMemory::ScalarMemory(ScalarImage& image)
    : image_(image),
      own_(CeilDiv(image.size_bytes(), kPageBytes)),
      guarded_(own_.size()),
      shortcuts_(image.size_bytes() / kPageBytes) {
  Restore();
}

void ScalarMemory::Restore() {
  for (uint64_t index = 0; index < own_.size(); ++index) {
    own_[index].reset();
    UpdateShortcut(index);
  }
}

void ScalarMemory::UpdateShortcut(uint64_t index) {
  if (index >= shortcuts_.size()) return;
  Page& page = PageAt(index);
  // A write to a page with code has to drop what was decoded.
  const bool writable = own_[index] && !page.decoded;
  shortcuts_[index] = guarded_[index]
                          ? Shortcut{}
                          : Shortcut{page.bytes.data(), writable ? page.bytes.data() : nullptr};
}

void ScalarMemory::Read(uint64_t address, void* data, uint64_t bytes) const {
  ForEachPiece(address, bytes, [&](uint64_t index, uint64_t offset, uint64_t done, uint64_t piece) {
    std::memcpy(static_cast<uint8_t*>(data) + done, &PageAt(index).bytes[offset], piece);
  });
}

bool ScalarMemory::Equals(uint64_t address, const void* data, uint64_t bytes) const {
  bool equal = true;
  ForEachPiece(address, bytes, [&](uint64_t index, uint64_t offset, uint64_t done, uint64_t piece) {
    equal = equal && std::memcmp(static_cast<const uint8_t*>(data) + done,
                                 &PageAt(index).bytes[offset], piece) == 0;
  });
  return equal;
}

uint32_t ScalarMemory::WordAt(uint64_t address) const {
  uint32_t word = 0;
  Read(address, &word, sizeof word);
  return word;
}

void ScalarMemory::Write(uint64_t address, const void* data, uint64_t bytes) {
  ForEachPiece(address, bytes, [&](uint64_t index, uint64_t offset, uint64_t done, uint64_t piece) {
    if (!own_[index]) {
      own_[index] = std::make_unique<Page>(Page{image_.PageAt(index).bytes});
      UpdateShortcut(index);
    }
    Page& page = *own_[index];
    std::memcpy(&page.bytes[offset], static_cast<const uint8_t*>(data) + done, piece);
    if (page.decoded) {
      std::fill(&page.decoded[offset / kInstructionBytes],
                &page.decoded[CeilDiv(offset + piece, kInstructionBytes)], Op{});
    }
  });
}

void ScalarMemory::Guard(uint64_t address, uint64_t bytes) {
  any_guarded_ = true;
  ForEachPiece(address, bytes, [&](uint64_t index, uint64_t, uint64_t, uint64_t) {
    guarded_[index] = true;
    UpdateShortcut(index);
  });
}

bool ScalarMemory::IsGuarded(uint64_t address, uint64_t bytes) const {
  if (!any_guarded_) return false;
  bool guarded = false;
  ForEachPiece(address, bytes, [&](uint64_t index, uint64_t, uint64_t, uint64_t) {
    guarded = guarded || guarded_[index];
  });
  return guarded;
}

Op* ScalarMemory::OpsOf(uint64_t page_index) {
  Page& page = PageAt(page_index);
  if (!page.decoded) {
    page.AllocateOps();
    UpdateShortcut(page_index);
  }
  return page.decoded.get();
}

}  // namespace tpuvp
