#include "traces/change_spool.h"

#include <zlib.h>

#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>
#include <queue>
#include <stdexcept>
#include <string>

namespace tpuvp {
namespace {

// Each run that overlaps the cycle being replayed holds one block in memory.
constexpr size_t kBlockBytes = 1 << 16;

struct BlockHead {
  uLongf bytes;
  uLongf packed_bytes;
};

}  // namespace

class ChangeSpool::Reader {
 public:
  explicit Reader(const Run& run) : run_(run), cycle_(run.first_cycle) {}

  bool at_end() const { return used_ == block_.size() && run_.offset == run_.end_offset; }
  // Of the next change.
  uint64_t cycle() const { return cycle_; }

  void Take(OutputFile& file, const std::vector<WaveSignal*>& signals, Change& change) {
    if (used_ == block_.size()) ReadBlock(file);
    change.cycle = cycle_;
    const uint64_t code_and_flag = TakeNumber();
    change.signal = signals[code_and_flag / 2];
    change.is_delta = code_and_flag % 2 != 0;
    change.value = TakeNumber();
    const uint64_t text_bytes = TakeNumber();
    change.text.assign(block_, used_, text_bytes);
    used_ += text_bytes;
    cycle_ += TakeNumber();
    if (!at_end()) return;
    std::string().swap(block_);
    used_ = 0;
  }

 private:
  uint64_t TakeNumber() {
    const char* next = block_.data() + used_;
    const uint64_t number = protozero::decode_varint(&next, block_.data() + block_.size());
    used_ = next - block_.data();
    return number;
  }

  void ReadBlock(OutputFile& file) {
    BlockHead head{};
    file.Read(run_.offset, &head, sizeof head);
    std::vector<Bytef> packed(head.packed_bytes);
    file.Read(run_.offset + sizeof head, packed.data(), packed.size());
    run_.offset += sizeof head + packed.size();
    block_.resize(head.bytes);
    used_ = 0;
    auto* to = reinterpret_cast<Bytef*>(block_.data());
    if (uncompress(to, &head.bytes, packed.data(), packed.size()) != Z_OK) {
      throw std::runtime_error("the waveform's scratch file is damaged");
    }
  }

  Run run_;  // What is left of it after this block.
  uint64_t cycle_;
  std::string block_;
  size_t used_ = 0;
};

void ChangeSpool::Add(const std::vector<const Change*>& changes) {
  if (changes.empty()) return;
  const uint64_t offset = file_bytes_;
  std::string block;
  for (size_t i = 0; i < changes.size(); ++i) {
    const Change& change = *changes[i];
    const bool is_last = i + 1 == changes.size();
    protozero::add_varint_to_buffer(&block, change.signal->code * 2 + change.is_delta);
    protozero::add_varint_to_buffer(&block, change.value);
    protozero::add_varint_to_buffer(&block, change.text.size());
    block += change.text;
    protozero::add_varint_to_buffer(&block, is_last ? 0 : changes[i + 1]->cycle - change.cycle);
    if (block.size() < kBlockBytes && !is_last) continue;
    WriteBlock(block);
    block.clear();
  }
  runs_.push_back({changes.front()->cycle, offset, file_bytes_});
}

void ChangeSpool::WriteBlock(const std::string& bytes) {
  BlockHead head{bytes.size(), compressBound(bytes.size())};
  std::string packed(head.packed_bytes, '\0');
  if (compress2(reinterpret_cast<Bytef*>(packed.data()), &head.packed_bytes,
                reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(), Z_BEST_SPEED) != Z_OK) {
    throw std::bad_alloc();
  }
  if (!file_) file_.emplace(path_);
  file_->Write({reinterpret_cast<const char*>(&head), sizeof head});
  file_->Write({packed.data(), head.packed_bytes});
  file_bytes_ += sizeof head + head.packed_bytes;
}

void ChangeSpool::Replay(const std::vector<WaveSignal*>& signals,
                         const std::function<void(const Change&)>& visit) {
  std::vector<Reader> readers(runs_.begin(), runs_.end());
  using Turn = std::pair<uint64_t, Reader*>;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  for (Reader& reader : readers) turns.emplace(reader.cycle(), &reader);
  Change change{};
  while (!turns.empty()) {
    const auto [cycle, reader] = turns.top();
    turns.pop();
    while (!reader->at_end() && reader->cycle() == cycle) {
      reader->Take(*file_, signals, change);
      visit(change);
    }
    if (!reader->at_end()) turns.emplace(reader->cycle(), reader);
  }
}

}  // namespace tpuvp
