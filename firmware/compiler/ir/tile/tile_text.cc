#include "firmware/compiler/ir/tile/tile_text.h"

#include <fmt/format.h>

#include <cctype>

#include "models/arch/isa/instruction_text.h"

namespace tpuvp::compiler {
namespace {

std::string ListText(const std::vector<Expr>& exprs) {
  std::vector<std::string> texts;
  texts.reserve(exprs.size());
  for (const Expr& expr : exprs) texts.push_back(ToString(expr));
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

std::string QueueText(QueueId queue) {
  if (IsDmaQueue(queue)) return fmt::format("dma{}", queue - kFirstDmaQueue);
  if (IsMxuQueue(queue)) return fmt::format("mxu{}", queue - kFirstMxuQueue);
  return queue == kVectorQueue ? "vector" : "scalar";
}

class Printer {
 public:
  explicit Printer(const Program& program) : program_(program) {}

  std::string Print(const Block& block) {
    PrintBlock(block);
    return std::move(text_);
  }

  void operator()(const Copy& copy) {
    Line(fmt::format("dma{} copy {} x {} bytes to {} from {}", copy.dma_queue,
                     ListText(copy.extents), copy.element_bytes, ViewText(copy.destination),
                     copy.source ? ViewText(*copy.source) : fmt::format("{:#x}", copy.fill)));
    for (size_t axis = 0; axis < copy.padding.size(); ++axis) {
      if (copy.padding[axis].empty()) continue;
      Line(fmt::format("  pad axis {} by {} with {:#x}", axis,
                       ListText({copy.padding[axis].before, copy.padding[axis].after}), copy.fill));
    }
    if (copy.done_semaphore.Is(kNoSemaphore) && copy.arrival_semaphore.Is(kNoSemaphore)) return;
    Line(fmt::format("  done s{}, arrival s{} of peer {}", ToString(copy.done_semaphore),
                     ToString(copy.arrival_semaphore), ToString(copy.peer)));
  }
  void operator()(const IndexedCopy& copy) {
    Line(fmt::format("dma{} {} {} rows of {} bytes", copy.dma_queue,
                     copy.gathers() ? "gather" : "scatter", ToString(copy.count),
                     ToString(copy.row_bytes)));
    Line(fmt::format("  table {} of {} rows", ViewText(copy.table), copy.index_count));
    Line("  list " + ViewText(copy.list));
    Line(fmt::format("  indices {} {}", NameOf(copy.index_type), ViewText(copy.indices)));
  }
  void operator()(const Matmul& matmul) {
    Line(fmt::format("matmul {} in blocks of [{}, {}, {}], accumulate {}",
                     ListText({matmul.batch, matmul.m, matmul.n, matmul.k}), matmul.block_m,
                     matmul.block_n, matmul.block_k, ToString(matmul.accumulate)));
    Line("  acc " + ViewText(matmul.acc));
    Line(fmt::format("  lhs {} {}", NameOf(matmul.lhs_type), ViewText(matmul.lhs)));
    Line(fmt::format("  rhs {} {}", NameOf(matmul.rhs_type), ViewText(matmul.rhs)));
  }
  void operator()(const Vector& vector) {
    Line("vector " + ListText(vector.extents));
    for (const Vector::Operand& operand : vector.operands) {
      Line(fmt::format("  {} {} {}", operand.written ? "out" : "in", NameOf(operand.type),
                       ViewText(operand.view)));
    }
    if (!vector.parameters.empty()) Line("  parameters " + ListText(vector.parameters));
    for (const VectorInstruction& instruction : vector.program) {
      Line("  " + VectorInstructionText(Encode(instruction)));
    }
  }
  void operator()(const Assign& assign) {
    Line(ToString(assign.variable) + " = " + ToString(assign.value));
  }
  void operator()(const Load& load) {
    Line(fmt::format("{} = load {} {}", ToString(load.variable), NameOf(load.type),
                     ViewText(load.source)));
  }
  void operator()(const Store& store) {
    Line(fmt::format("store {} {} = {}", NameOf(store.type), ViewText(store.destination),
                     ToString(store.value)));
  }
  void operator()(const Abort& abort) { Line("abort: " + abort.message); }
  void operator()(const For& loop) {
    constexpr const char* kKinds[] = {"serial", "independent", "pipelined"};
    Nest(fmt::format("{} for {} from {} to {}", kKinds[static_cast<int>(loop.kind)],
                     ToString(loop.variable), ToString(loop.begin), ToString(loop.end)),
         loop.body);
  }
  void operator()(const If& choice) {
    Nest("if " + ToString(choice.condition), choice.then_body);
    if (!choice.else_body.empty()) Nest("else", choice.else_body);
  }
  void operator()(const While& loop) {
    Nest("repeat", loop.head);
    Nest("while " + ToString(loop.condition) + (loop.sharing_cores > 1 ? ", split" : ""),
         loop.body);
  }
  void operator()(const Kernel& kernel) {
    Nest(fmt::format("kernel of region {}{}{} ({})", kernel.region_id,
                     kernel.sharing_cores > 1 ? ", split" : "",
                     kernel.after_all ? ", after all" : "", kernel.comment),
         kernel.body);
  }
  void operator()(const Exchange& exchange) {
    Nest("exchange behind " + QueueText(exchange.gate), exchange.body);
  }
  void operator()(const Wait& wait) {
    Line(fmt::format("{} wait s{}{}", QueueText(wait.queue), ToString(wait.semaphore),
                     wait.count.Is(1) ? "" : " for " + ToString(wait.count)));
  }
  void operator()(const Signal& signal) {
    Line(fmt::format("{} signal s{}{}{}", QueueText(signal.queue), ToString(signal.semaphore),
                     signal.peer.Is(kThisCore) ? "" : " of peer " + ToString(signal.peer),
                     signal.count.Is(1) ? "" : " by " + ToString(signal.count)));
  }

 private:
  std::string ViewText(const View& view) const {
    return fmt::format("{}{} [{}]", SymbolOf(view.buffer, program_),
                       view.offset.Is(0) ? "" : " + " + ToString(view.offset),
                       fmt::join(view.strides, ", "));
  }

  void Line(const std::string& line) { text_.append(2 * depth_, ' ').append(line) += '\n'; }

  void Nest(const std::string& heading, const Block& block) {
    Line(heading + ":");
    ++depth_;
    PrintBlock(block);
    --depth_;
  }

  void PrintBlock(const Block& block) {
    for (const Statement& statement : block) std::visit(*this, statement.what);
  }

  const Program& program_;
  std::string text_;
  size_t depth_ = 0;
};

}  // namespace

std::string SymbolOf(BufferId buffer, const Program& program) {
  std::string symbol;
  for (const unsigned char c : program.buffers[buffer].name) {
    if (std::isalpha(c) || (!symbol.empty() && (std::isdigit(c) || c == '_'))) symbol += c;
  }
  return fmt::format("{}.{}", symbol.empty() ? "buffer" : symbol, buffer);
}

std::string ToString(const Block& block, const Program& program) {
  return Printer(program).Print(block);
}

std::string ToString(const Program& program) {
  std::string text;
  for (size_t id = 0; id < program.buffers.size(); ++id) {
    const Buffer& buffer = program.buffers[id];
    text += fmt::format("buffer {}: {} bytes of {} at {:#x}{}{}\n", SymbolOf(id, program),
                        buffer.bytes, WindowOf(buffer.space).name, buffer.offset,
                        buffer.live_at_start ? ", given" : "", buffer.live_at_end ? ", kept" : "");
  }
  return text + ToString(program.body, program);
}

}  // namespace tpuvp::compiler
