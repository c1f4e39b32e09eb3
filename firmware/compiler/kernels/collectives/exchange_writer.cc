#include "firmware/compiler/kernels/collectives/exchange_writer.h"

#include <algorithm>

#include "firmware/compiler/ir/tile/walk.h"

namespace tpuvp::compiler {
namespace {

std::vector<Expr> ExtentsOf(const Piece& piece) {
  std::vector<Expr> extents;
  for (const Piece::Digit& digit : piece.digits) extents.emplace_back(digit.extent);
  extents.push_back(piece.columns);
  return extents;
}

}  // namespace

Piece ExchangeWriter::NewScratch(MemorySpace space, const Piece& like, int64_t count) {
  exchange_.writes.push_back(emitter_.NewBuffer("exchange", space, count * like.max_bytes()));
  return like.PackedIn(exchange_.writes.back());
}

Expr ExchangeWriter::NewSemaphores(QueueId waiting_queue, int count) {
  std::vector<SemaphoreId>& runs = resources_.tracks[track_].semaphore_runs[{waiting_queue, count}];
  const size_t index = runs_taken_[{waiting_queue, count}]++;
  if (index == runs.size()) {
    runs.push_back(resources_.semaphore_count + 1);
    resources_.semaphore_count += count;
  }
  return runs[index];
}

Expr ExchangeWriter::MeetingSemaphore(std::vector<int> who) {
  SemaphoreId& semaphore = resources_.tracks[track_].meetings[std::move(who)];
  if (semaphore == kNoSemaphore) semaphore = ++resources_.semaphore_count;
  return semaphore;
}

Piece ExchangeWriter::Keep(Piece piece) {
  piece.offset = Keep(piece.offset);
  piece.columns = Keep(piece.columns);
  return piece;
}

Expr ExchangeWriter::LookUp(const std::vector<int>& table, const Expr& index) {
  int expected = 0;
  if (std::all_of(table.begin(), table.end(), [&](int entry) { return entry == expected++; })) {
    return Keep(index);
  }
  constexpr int64_t kEntryBytes = 2;
  const auto [known, is_new] = resources_.tables.try_emplace(table);
  if (is_new) {
    known->second = emitter_.NewBuffer("chips", MemorySpace::kScalar, table.size() * kEntryBytes);
    Buffer& buffer = emitter_.buffer(known->second);
    buffer.live_at_start = true;
    for (const int entry : table) {
      buffer.contents += {static_cast<char>(entry & 0xff), static_cast<char>(entry >> 8)};
    }
  }
  const Variable entry = emitter_.NewVariable();
  block_->push_back({Load{entry, {known->second, index * kEntryBytes, {}}, ElementType::kU16}});
  return entry;
}

void ExchangeWriter::Move(QueueId queue, const Piece& from, const Piece& to, const Route& route) {
  Copy copy = {OnTrack(queue) - kFirstDmaQueue,
               from.element_bytes,
               ExtentsOf(from),
               from.view(),
               0,
               to.view()};
  copy.peer = route.peer;
  copy.arrival_semaphore = route.arrival;
  copy.done_semaphore = route.done;
  block_->push_back({std::move(copy)});
}

void ExchangeWriter::Clear(const Piece& piece) {
  const int queue = OnTrack(kSendQueue) - kFirstDmaQueue;
  block_->push_back({Copy{queue, piece.element_bytes, ExtentsOf(piece), {}, 0, piece.view()}});
}

void ExchangeWriter::Await(QueueId queue, const Expr& semaphore, const Expr& count) {
  if (!count.Is(0)) block_->push_back({Wait{OnTrack(queue), semaphore, count}});
}

void ExchangeWriter::Post(QueueId queue, const Expr& semaphore, const Expr& peer) {
  block_->push_back({Signal{OnTrack(queue), semaphore, peer}});
}

void ExchangeWriter::Append(Block statements) { compiler::Append(std::move(statements), *block_); }

Block ExchangeWriter::Capture(const std::function<void()>& write) {
  Block body;
  Block* const outer = std::exchange(block_, &body);
  write();
  block_ = outer;
  return body;
}

void ExchangeWriter::When(const Expr& condition, const std::function<void()>& write) {
  if (condition.Is(0)) return;
  if (condition.constant()) return write();
  Block body = Capture(write);
  AppendIf(condition, std::move(body), *block_);
}

void ExchangeWriter::Repeat(int64_t begin, int64_t end,
                            const std::function<void(const Expr&)>& write) {
  if (end <= begin) return;
  if (end == begin + 1) return write(begin);
  const Variable counter = emitter_.NewVariable();
  Block body = Capture([&] { write(counter); });
  block_->push_back({For{For::Kind::kSerial, counter, begin, end, std::move(body)}});
}

void ExchangeWriter::Pause() {
  std::vector<Exchange::Leg>& legs = exchange_.legs;
  if (block_ != &exchange_.body) return;
  if (legs.empty() || legs.back().end < block_->size()) legs.push_back({block_->size()});
  legs.back().cycles += std::exchange(flight_cycles_, 0);
}

void ExchangeWriter::RepeatWithPauses(int64_t begin, int64_t end, double cycles,
                                      const std::function<void(const Expr&)>& write) {
  Pause();
  Repeat(begin, end, write);
  Fly(cycles);
  if (end - begin <= 1 || block_ != &exchange_.body) return;
  Pause();
  exchange_.legs.back().has_turns = true;
}

Exchange ExchangeWriter::Finish(BufferId input, BufferId output) {
  Pause();
  if (!may_overlap_) exchange_.legs.clear();
  exchange_.gate = OnTrack(kSendQueue);
  exchange_.reads = {input};
  exchange_.writes.push_back(output);
  return std::move(exchange_);
}

}  // namespace tpuvp::compiler
