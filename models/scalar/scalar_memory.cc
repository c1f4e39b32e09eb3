#include "models/scalar/scalar_memory.h"

#include <algorithm>
#include <cstring>

#include "support/arithmetic.h"

namespace tpuvp {
namespace {

// Calls visit(page index, offset in the page, bytes before this piece, bytes) for each page.
// `position` counts from the base.
template <typename Visit>
void ForEachPiece(uint64_t position, uint64_t bytes, Visit visit) {
  for (uint64_t done = 0; done < bytes;) {
    const uint64_t offset = (position + done) % kPageBytes;
    const uint64_t piece = std::min(bytes - done, kPageBytes - offset);
    visit((position + done) / kPageBytes, offset, done, piece);
    done += piece;
  }
}

}  // namespace

void ScalarMemory::Restore() {
  own_.clear();
  guarded_.clear();
  EndUndo();
  read_cache_ = write_cache_ = {};
  code_cache_ = {};
}

ScalarMemory::OwnPage* ScalarMemory::FindOwn(uint64_t index) const {
  const uint64_t group = index / kPagesInAGroup;
  if (group >= own_.size() || !own_[group]) return nullptr;
  return (*own_[group])[index % kPagesInAGroup].get();
}

ScalarMemory::OwnPage& ScalarMemory::Own(uint64_t index) {
  if (OwnPage* page = FindOwn(index)) return *page;
  const uint64_t group = index / kPagesInAGroup;
  if (group >= own_.size()) own_.resize(group + 1);
  if (!own_[group]) own_[group] = std::make_unique<PageGroup>();
  std::unique_ptr<OwnPage>& page = (*own_[group])[index % kPagesInAGroup];
  page = std::make_unique<OwnPage>();
  page->bytes = image_.PageAt(index).bytes;
  Uncache(index);
  return *page;
}

Page& ScalarMemory::PageAt(uint64_t index) const {
  Page* own = FindOwn(index);
  return own != nullptr ? *own : image_.PageAt(index);
}

bool ScalarMemory::HasShortcut(uint64_t address, uint64_t bytes) const {
  const uint64_t offset = address % kPageBytes;
  return offset + bytes <= kPageBytes && Holds(address - offset, kPageBytes) &&
         address - offset >= null_bytes_ && !IsGuarded(address, bytes);
}

uint8_t* ScalarMemory::CacheForRead(uint64_t address, uint64_t bytes) {
  if (!HasShortcut(address, bytes)) return nullptr;
  uint8_t* page = PageAt(IndexOf(address)).bytes.data();
  read_cache_[(address >> kPageBits) % kCachedPages] = {address >> kPageBits, page};
  return page + address % kPageBytes;
}

uint8_t* ScalarMemory::CacheForWrite(uint64_t address, uint64_t bytes) {
  if (!HasShortcut(address, bytes)) return nullptr;
  const uint64_t index = IndexOf(address);
  const uint64_t offset = address % kPageBytes;
  // The interpreter may be running in this page, so its code has to stay as it is.
  const DecodedPage* code = PageAt(index).code.get();
  if (code != nullptr && (FindOwn(index) == nullptr || code->Covers(offset, bytes))) return nullptr;
  const std::optional<uint64_t> tohost = image_.tohost();
  if (tohost && address < *tohost + sizeof(uint64_t) && *tohost < address + bytes) return nullptr;

  OwnPage& page = Own(index);
  Save(index, page);
  if (code == nullptr && !(tohost && IndexOf(*tohost) == index)) {
    write_cache_[(address >> kPageBits) % kCachedPages] = {address >> kPageBits, page.bytes.data()};
  }
  return &page.bytes[offset];
}

Page& ScalarMemory::CodePage(uint64_t pc) {
  Page& page = PageAt(IndexOf(pc));
  if (!page.code) {
    page.code = std::make_unique<DecodedPage>();
    Uncache(IndexOf(pc));
  }
  return page;
}

Page* ScalarMemory::CacheCodePage(uint64_t pc) {
  if (!HasShortcut(pc, 1)) return nullptr;
  Page& page = CodePage(pc);
  code_cache_[(pc >> kPageBits) % kCachedCodePages] = {pc >> kPageBits, &page};
  return &page;
}

void ScalarMemory::Uncache(uint64_t index) {
  const uint64_t number = index + (base() >> kPageBits);
  read_cache_[number % kCachedPages] = write_cache_[number % kCachedPages] = {};
  code_cache_[number % kCachedCodePages] = {};
}

void ScalarMemory::DropCode(uint64_t index) {
  FindOwn(index)->code.reset();
  Uncache(index);
}

void ScalarMemory::Read(uint64_t address, void* data, uint64_t bytes) const {
  ForEachPiece(
      address - base(), bytes, [&](uint64_t index, uint64_t offset, uint64_t done, uint64_t piece) {
        // GCC makes a memcpy of at most a page a string instruction, which is slow to start.
        std::memmove(static_cast<uint8_t*>(data) + done, &PageAt(index).bytes[offset], piece);
      });
}

bool ScalarMemory::Equals(uint64_t address, const void* data, uint64_t bytes) const {
  bool equal = true;
  ForEachPiece(address - base(), bytes,
               [&](uint64_t index, uint64_t offset, uint64_t done, uint64_t piece) {
                 equal = equal && std::memcmp(static_cast<const uint8_t*>(data) + done,
                                              &PageAt(index).bytes[offset], piece) == 0;
               });
  return equal;
}

void ScalarMemory::Write(uint64_t address, const void* data, uint64_t bytes) {
  ForEachPiece(address - base(), bytes,
               [&](uint64_t index, uint64_t offset, uint64_t done, uint64_t piece) {
                 const uint8_t* source = static_cast<const uint8_t*>(data) + done;
                 OwnPage& page = Own(index);
                 if (undoing_ == Undoing::kAllWrites) {
                   Save(index, page);
                 } else if (SavedPage* saved = FindSaved(index)) {
                   std::memcpy(&saved->bytes[offset], source, piece);
                 }
                 std::memcpy(&page.bytes[offset], source, piece);
                 if (page.code && page.code->Covers(offset, piece)) DropCode(index);
               });
}

void ScalarMemory::Guard(uint64_t address, uint64_t bytes) {
  guarded_.resize(CeilDiv(size_bytes(), kPageBytes));
  ForEachPiece(address - base(), bytes, [&](uint64_t index, uint64_t, uint64_t, uint64_t) {
    guarded_[index] = true;
    Uncache(index);
  });
}

bool ScalarMemory::IsGuarded(uint64_t address, uint64_t bytes) const {
  if (guarded_.empty()) return false;
  bool guarded = false;
  ForEachPiece(address - base(), bytes, [&](uint64_t index, uint64_t, uint64_t, uint64_t) {
    guarded = guarded || guarded_[index];
  });
  return guarded;
}

ScalarMemory::SavedPage* ScalarMemory::FindSaved(uint64_t index) {
  if (!keeps_undo_) return nullptr;
  const size_t place = FindOwn(index)->saved_at;
  return place < saved_.size() && saved_[place].index == index ? &saved_[place] : nullptr;
}

void ScalarMemory::Save(uint64_t index, OwnPage& page) {
  if (!keeps_undo_ || FindSaved(index) != nullptr) return;
  page.saved_at = saved_.size();
  saved_.push_back({index, page.bytes});
}

void ScalarMemory::BeginUndo(Undoing undoing) {
  keeps_undo_ = true;
  undoing_ = undoing;
  saved_.clear();
  write_cache_ = {};
}

void ScalarMemory::Undo() {
  for (const SavedPage& saved : saved_) {
    FindOwn(saved.index)->bytes = saved.bytes;
    DropCode(saved.index);
  }
  EndUndo();
}

}  // namespace tpuvp
