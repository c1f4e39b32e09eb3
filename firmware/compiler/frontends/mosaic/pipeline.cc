#include "firmware/compiler/frontends/mosaic/pipeline.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/arithmetic.h"

namespace tpuvp::compiler::mosaic {
namespace {

// Values that vary get variables of their own.
std::vector<Expr> Held(std::vector<Expr> values, KernelWriter& writer) {
  for (Expr& value : values) {
    if (!value.constant()) value = writer.NewVariable(value);
  }
  return values;
}

void SetAll(const std::vector<Expr>& held, const std::vector<Expr>& values, KernelWriter& writer) {
  for (size_t i = 0; i < held.size(); ++i) {
    if (held[i].variable()) writer.Set(*held[i].variable(), values[i]);
  }
}

// Counts up from a dimension outward. Clears `has_next` at the end of the grid.
void CountUp(const std::vector<Expr>& position, const std::vector<Expr>& begin,
             const std::vector<Expr>& end, size_t rank, Variable has_next, KernelWriter& writer) {
  while (rank > 0 && position[rank - 1].constant()) --rank;
  if (rank == 0) return writer.Set(has_next, 0);
  const Variable index = *position[rank - 1].variable();
  writer.Set(index, Expr(index) + 1);
  writer.When(Equal(index, end[rank - 1]), [&] {
    writer.Set(index, begin[rank - 1]);
    CountUp(position, begin, end, rank - 1, has_next, writer);
  });
}

}  // namespace

GridPipeline::GridPipeline(KernelWriter& writer, Interpreter& interpreter,
                           std::vector<Window> windows, std::vector<Ref> tables)
    : writer_(writer), interpreter_(interpreter), tables_(std::move(tables)) {
  for (Window& window : windows) {
    Stream& stream = streams_.emplace_back(Stream{std::move(window)});
    const Window& own = stream.window;
    if (!own.space) continue;
    stream.buffer = writer.Allocate("blocks", *own.space,
                                    own.slots * TensorType{own.array.element, own.block}.bytes());
    stream.first_semaphore = writer.NewSemaphores({own.slots}).offset;
  }
}

void GridPipeline::Write(const Grid& grid, const Op& body, const std::vector<Ref>& scratch) {
  std::vector<Expr> begin(grid.bounds.size());
  std::vector<Expr> end = grid.bounds;
  Expr has_work = 1;
  if (const std::optional<size_t> split = grid.split_dimension) {
    const Expr half = (end[*split] + 1) / 2;
    begin[*split] = writer_.Keep(half * kCoreIndex);
    end[*split] = writer_.Keep(Min(begin[*split] + half, end[*split]));
  } else if (writer_.site().builder.limits().cores > 1) {
    has_work = Not(kCoreIndex);
  }
  for (size_t i = 0; i < end.size(); ++i) has_work = Both(has_work, Less(begin[i], end[i]));
  interpreter_.SetGrid(grid.bounds);
  writer_.When(has_work, [&] { WriteSteps(begin, end, body, scratch); });
}

void GridPipeline::WriteSteps(const std::vector<Expr>& begin, const std::vector<Expr>& end,
                              const Op& body, const std::vector<Ref>& scratch) {
  std::vector<Expr> position;
  for (size_t i = 0; i < end.size(); ++i)
    position.push_back(end[i].Is(1) ? Expr(0) : writer_.NewVariable(begin[i]));
  for (Stream& stream : streams_) Start(stream, position);
  SpoilUnwritten(body, scratch);
  const Variable has_next = writer_.NewVariable(1);
  Block step = writer_.Capture([&] {
    const std::vector<Expr> next_position = Held(position, writer_);
    CountUp(next_position, begin, end, end.size(), has_next, writer_);
    LookAhead(next_position, has_next);
    FetchNextBlocks(2);
    std::vector<Ref> refs = tables_;
    for (const Stream& stream : streams_) {
      refs.push_back(stream.window.space ? SlotOf(stream, stream.slot) : stream.window.array);
      refs.back().offset = writer_.Keep(refs.back().offset);
      if (stream.window.is_output || !stream.window.space) continue;
      AtOriginOf(stream,
                 [&] { writer_.Await(stream.first_semaphore + stream.slot, stream.is_pending); });
    }
    refs.insert(refs.end(), scratch.begin(), scratch.end());
    writer_.Require(interpreter_.Call(body, position, refs).empty(),
                    "the kernel's body must return nothing");
    for (Stream& stream : streams_) StoreFinishedBlock(stream, has_next);
    FetchNextBlocks(1);
    for (Stream& stream : streams_) Advance(stream);
    SetAll(position, next_position, writer_);
  });
  writer_.Append({While{{}, has_next, std::move(step)}});
  for (const Stream& stream : streams_) {
    if (!stream.window.is_output || !stream.window.space) continue;
    const Expr last_slot = stream.slot.constant() ? 0 : stream.slot ^ 1;
    AtOriginOf(stream,
               [&] { writer_.Await(stream.first_semaphore + last_slot, stream.is_pending); });
  }
}

void GridPipeline::Start(Stream& stream, const std::vector<Expr>& position) {
  if (!stream.window.space) return;
  stream.index = Held(IndexAt(stream.window, position), writer_);
  const bool varies = std::any_of(stream.index.begin(), stream.index.end(),
                                  [](const Expr& index) { return !index.constant(); });
  if (varies && stream.window.slots > 1) stream.slot = writer_.NewVariable(0);
  stream.is_pending = writer_.NewVariable(stream.window.is_output ? 0 : 1);
  if (!stream.window.is_output) CopyBlock(stream, stream.index, 0, Direction::kLoad);
  if (stream.window.is_reloaded) Reload(stream, stream.index);
}

// The vector unit is idle while the first blocks load.
void GridPipeline::SpoilUnwritten(const Op& body, const std::vector<Ref>& scratch) {
  auto argument = body.regions[0].arguments.end() - streams_.size() - scratch.size();
  for (const Stream& stream : streams_) {
    const ValueId id = argument++->id;
    if (stream.window.is_output && stream.window.space && !stream.window.is_reloaded)
      interpreter_.SpoilIfReadEarly(id, SlotOf(stream, 0));
  }
  for (const Ref& ref : scratch) interpreter_.SpoilIfReadEarly(argument++->id, ref);
}

void GridPipeline::LookAhead(const std::vector<Expr>& next_position, const Expr& has_next) {
  // After the last step, the position is the first again, so the maps stay inside their tables.
  for (Stream& stream : streams_) {
    if (!stream.window.space) continue;
    stream.next_index = IndexAt(stream.window, next_position);
    Expr stays = 1;
    for (size_t i = 0; i < stream.index.size(); ++i)
      stays = Both(stays, Equal(stream.index[i], stream.next_index[i]));
    stream.changes = writer_.Keep(Not(stays) & has_next);
  }
}

// With two slots this comes before the body, and with one after it.
void GridPipeline::FetchNextBlocks(int slots) {
  for (const Stream& stream : streams_) {
    if (stream.window.is_output || stream.changes.Is(0) || stream.window.slots != slots) continue;
    AtOriginOf(stream, [&] { writer_.FenceCopiesTo(SlotOf(stream, 0)); });
    writer_.When(stream.changes, [&] {
      CopyBlock(stream, stream.next_index, stream.slot ^ (slots - 1), Direction::kLoad);
    });
  }
}

void GridPipeline::StoreFinishedBlock(Stream& stream, const Expr& has_next) {
  if (!stream.window.is_output || !stream.window.space) return;
  writer_.When(Both(stream.window.is_stored, stream.changes | Not(has_next)), [&] {
    CopyBlock(stream, stream.index, stream.slot, Direction::kStore);
    // The next step needs the other slot, or this one if there is no other.
    const std::optional<Variable> slot = stream.slot.variable();
    if (slot) writer_.Set(*slot, stream.slot ^ 1);
    const Expr must_wait = slot ? Expr(stream.is_pending) : stream.changes;
    AtOriginOf(stream, [&] { writer_.Await(stream.first_semaphore + stream.slot, must_wait); });
    writer_.Set(stream.is_pending, slot ? 1 : Not(stream.changes));
    if (stream.window.is_reloaded)
      writer_.When(stream.changes, [&] { Reload(stream, stream.next_index); });
  });
}

void GridPipeline::Reload(const Stream& stream, const std::vector<Expr>& index) {
  CopyBlock(stream, index, 0, Direction::kLoad);
  AtOriginOf(stream, [&] { writer_.Await(stream.first_semaphore, 1); });
}

void GridPipeline::Advance(Stream& stream) {
  if (!stream.window.space) return;
  SetAll(stream.index, stream.next_index, writer_);
  if (stream.window.is_output) return;
  writer_.Set(stream.is_pending, stream.changes);
  SetAll({stream.slot}, {stream.slot ^ stream.changes}, writer_);
}

std::vector<Expr> GridPipeline::IndexAt(const Window& window, const std::vector<Expr>& position) {
  if (window.index_map == nullptr) return std::vector<Expr>(window.block.size());
  std::vector<Expr> index = interpreter_.Call(*window.index_map, position, tables_);
  writer_.Require(index.size() == window.block.size(),
                  "an index map must give an index for each dimension");
  return index;
}

Ref GridPipeline::SlotOf(const Stream& stream, const Expr& slot) const {
  const Window& window = stream.window;
  return Ref::Dense(stream.buffer, {window.array.element, window.block},
                    slot * ElementCount(window.block));
}

void GridPipeline::CopyBlock(const Stream& stream, const std::vector<Expr>& index, const Expr& slot,
                             Direction direction) {
  const Window& window = stream.window;
  std::vector<Expr> starts;
  std::vector<Expr> skipped(index.size());
  std::vector<Expr> sizes(window.block.begin(), window.block.end());
  Expr is_inside = 1;
  for (size_t i = 0; i < index.size(); ++i) {
    const int64_t size = *window.array.extents[i].constant();
    const int64_t block = window.block[i];
    if (window.low_padding) {
      is_inside = Both(is_inside, Not(Less(index[i], 0)));
      const Expr first = index[i] - (*window.low_padding)[i];
      starts.push_back(writer_.Keep(Max(first, 0)));
      skipped[i] = starts[i] - first;
      sizes[i] = writer_.Keep(Max(Min(first + block, size) - starts[i], 0));
    } else {
      starts.push_back(index[i] * block);
      is_inside = Both(is_inside, Below(index[i], CeilDiv(size, block)));
      if (size % block != 0) sizes[i] = writer_.Keep(Min(size - starts[i], block));
    }
  }
  const Ref part = window.array.Sliced(starts, sizes);
  const Ref own = SlotOf(stream, slot).Sliced(skipped, sizes);
  AtOriginOf(stream, [&] {
    writer_.Assert(is_inside, "an index map gives a block outside its array");
    const bool stores = direction == Direction::kStore;
    writer_.StartCopy(stores ? own : part, stores ? part : own, {stream.first_semaphore + slot});
  });
}

void GridPipeline::AtOriginOf(const Stream& stream, const std::function<void()>& write) {
  const auto is_like = [&](const Stream& other) {
    return other.window.is_output == stream.window.is_output;
  };
  const Origin kernel = writer_.origin();
  const std::string name =
      fmt::format("{}/{} {}", kernel.name, stream.window.is_output ? "output" : "input",
                  std::count_if(&std::as_const(streams_)[0], &stream, is_like));
  writer_.SetOrigin({name, "pipeline", kernel.source, kernel.line});
  write();
  writer_.SetOrigin(kernel);
}

}  // namespace tpuvp::compiler::mosaic
