#include "models/scalar/scalar_memory.h"

#include <algorithm>
#include <cstring>

#include "support/arithmetic.h"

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

void ScalarMemory::Restore() {
  own_.clear();
  guarded_.clear();
  caches_ = {};
  code_index_ = UINT64_MAX;
}

Page& ScalarMemory::PageAt(uint64_t index) const {
  const auto own = own_.find(index);
  return own != own_.end() ? *own->second : image_.PageAt(index);
}

uint8_t* ScalarMemory::CachePage(uint64_t address, uint64_t bytes, bool is_write) {
  const uint64_t index = address >> kPageBits;
  const uint64_t offset = address % kPageBytes;
  if (offset + bytes > kPageBytes || !Holds(address - offset, kPageBytes) ||
      IsGuarded(address, bytes)) {
    return nullptr;
  }
  Page& page = PageAt(index);
  // A write has to copy a shared page, and to drop what was decoded from a page with code.
  if (is_write && (&page == &image_.PageAt(index) || page.decoded)) return nullptr;
  caches_[is_write][index % kCachedPages] = {index, page.bytes.data()};
  return &page.bytes[offset];
}

void ScalarMemory::Uncache(uint64_t index) {
  for (auto& cache : caches_) cache[index % kCachedPages] = {};
  code_index_ = UINT64_MAX;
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
    std::unique_ptr<Page>& own = own_[index];
    if (!own) {
      own = std::make_unique<Page>(Page{image_.PageAt(index).bytes});
      Uncache(index);
    }
    Page& page = *own;
    std::memcpy(&page.bytes[offset], static_cast<const uint8_t*>(data) + done, piece);
    if (page.decoded) {
      std::fill(&page.decoded[offset / kInstructionBytes],
                &page.decoded[CeilDiv(offset + piece, kInstructionBytes)], Op{});
    }
  });
}

void ScalarMemory::Guard(uint64_t address, uint64_t bytes) {
  guarded_.resize(CeilDiv(size_bytes(), kPageBytes));
  ForEachPiece(address, bytes, [&](uint64_t index, uint64_t, uint64_t, uint64_t) {
    guarded_[index] = true;
    Uncache(index);
  });
}

bool ScalarMemory::IsGuarded(uint64_t address, uint64_t bytes) const {
  if (guarded_.empty()) return false;
  bool guarded = false;
  ForEachPiece(address, bytes, [&](uint64_t index, uint64_t, uint64_t, uint64_t) {
    guarded = guarded || guarded_[index];
  });
  return guarded;
}

Op* ScalarMemory::OpsOf(uint64_t page_index) {
  if (page_index == code_index_) return code_;
  Page& page = PageAt(page_index);
  if (!page.decoded) {
    page.AllocateOps();
    Uncache(page_index);
  }
  code_index_ = page_index;
  return code_ = page.decoded.get();
}

}  // namespace tpuvp
