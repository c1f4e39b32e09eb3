#include "firmware/compiler/backend/statement_code.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <unordered_map>

#include "firmware/compiler/backend/expr_code.h"
#include "firmware/compiler/backend/records.h"
#include "firmware/compiler/ir/tile/tile_text.h"
#include "firmware/compiler/ir/tile/walk.h"
#include "firmware/elf/manifest_text.h"
#include "models/arch/isa/instruction_text.h"

namespace tpuvp::compiler {
namespace {

// After the model itself.
constexpr size_t kFirstSourceFile = 2;

// Labelled pieces of text, of which equal ones are kept once.
class Pool {
 public:
  explicit Pool(std::string_view heading) : text_(heading) {}

  const std::string& text() const { return text_; }

  // `variant` keeps equal pieces apart.
  std::string LabelOf(std::string_view prefix, const std::string& piece,
                      const std::string& variant = "") {
    const auto [entry, is_new] = labels_.try_emplace(piece + variant);
    if (is_new) {
      entry->second = fmt::format("{}_{}", prefix, labels_.size());
      text_ += fmt::format("  .balign 8\n{}:\n{}", entry->second, piece);
    }
    return entry->second;
  }

 private:
  std::unordered_map<std::string, std::string> labels_;
  std::string text_;
};

// What the statements of a program have in common.
struct Shared {
  const Program& program;
  const Homes& homes;
  int mxu_count;
  std::map<uint64_t, const RegionDeclaration*> regions;
  Pool routines{"\n  .text\n"};
  Pool descriptors{"\n  .data\n"};
  Pool constants{"\n  .section .rodata\n"};
  // As .file has numbered them.
  std::map<std::string, size_t> source_files;
};

std::string QueueSymbol(QueueId queue) {
  if (IsDmaQueue(queue)) return SymbolPlus("QUEUE_DMA0", queue - kFirstDmaQueue);
  if (IsMxuQueue(queue)) return SymbolPlus("QUEUE_MXU0", queue - kFirstMxuQueue);
  return queue == kVectorQueue ? "QUEUE_VECTOR" : "QUEUE_SCALAR";
}

std::string LineMark(int line) { return fmt::format("{}{}", kLineMark, line); }

std::string Comment(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' '; }, ' ');
  return "# " + text;
}

// For a Wait or a Signal that reads no variable of the program's own.
std::optional<int64_t> FixedSemaphoreOf(const Statement& statement) {
  bool fixed = true;
  for (const Expr* expr : ExprsOf(statement)) {
    ForEachVariable(*expr, [&fixed](Variable used) { fixed &= used.id < kFirstFreeVariable; });
  }
  if (const auto* wait = std::get_if<Wait>(&statement.what); wait && fixed)
    return wait->semaphore.constant();
  const auto* signal = std::get_if<Signal>(&statement.what);
  return signal && fixed ? signal->semaphore.constant() : std::nullopt;
}

// The end of the signals, or the waits, of one channel. Its semaphores are consecutive.
Block::const_iterator ChannelEnd(Block::const_iterator first, Block::const_iterator end) {
  const std::optional<int64_t> semaphore = FixedSemaphoreOf(*first);
  auto next = first + 1;
  while (semaphore && next != end && next->what.index() == first->what.index() &&
         FixedSemaphoreOf(*next) == *semaphore + (next - first)) {
    ++next;
  }
  return next;
}

class StatementCode {
 public:
  explicit StatementCode(Shared& shared) : shared_(shared), exprs_(code_, shared.homes) {}

  std::string Text() const { return code_.Text(); }

  void Write(const Block& block) {
    for (auto first = block.begin(); first != block.end();) {
      const auto end = ChannelEnd(first, block.end());
      const auto* signal = std::get_if<Signal>(&first->what);
      if (end - first > 1 || (signal && !signal->peer.constant() && FixedSemaphoreOf(*first))) {
        CallRoutineOf(first, end);
      } else {
        std::visit(*this, first->what);
      }
      first = end;
    }
  }

  void operator()(const Copy& copy) {
    Fill("copy", RecordOf(copy, shared_.program));
    const Register queue = exprs_.SmallSymbol(QueueSymbol(DmaQueue(copy.dma_queue)), 0);
    code_.Op("tpu.dma {}, {}", queue, kDescriptorRegister);
  }

  void operator()(const IndexedCopy& copy) {
    Fill("rows", RecordOf(copy, shared_.program));
    const Register queue = exprs_.SmallSymbol(QueueSymbol(DmaQueue(copy.dma_queue)), 0);
    code_.Op("{} {}, {}", copy.gathers() ? "tpu.gather" : "tpu.scatter", queue,
             kDescriptorRegister);
  }

  void operator()(const Matmul& matmul) {
    const std::string whole = Fill("matmul", RecordOf(matmul, shared_.program));
    const bool repeats = !IsOneCommand(matmul);
    if (repeats) Fill("blocks", RepeatRecordOf(matmul, whole, shared_.mxu_count, shared_.program));
    const Register queue = exprs_.SmallSymbol(QueueSymbol(kFirstMxuQueue), 0);
    code_.Op("{} {}, {}", repeats ? "tpu.matmul_repeat" : "tpu.matmul", queue, kDescriptorRegister);
  }

  void operator()(const Vector& vector) {
    std::string text;
    for (const VectorInstruction& instruction : vector.program) {
      text += "  " + VectorInstructionText(Encode(instruction)) + '\n';
    }
    const std::string label = shared_.constants.LabelOf("program", text);
    Fill("tile", RecordOf(vector, label, shared_.program));
    code_.Op("tpu.vector {}", kDescriptorRegister);
  }

  void operator()(const Assign& assign) { exprs_.Assign(assign.variable, assign.value); }

  void operator()(const Load& load) {
    const int bytes = BytesOf(load.type);
    const std::string mnemonic =
        fmt::format("l{}{}", WidthLetter(bytes), bytes < 4 && !IsSigned(load.type) ? "u" : "");
    exprs_.Load(load.variable, mnemonic, ValueOf({load.source.offset, load.source.buffer}));
  }

  void operator()(const Store& store) {
    const Register address = ValueOf({store.destination.offset, store.destination.buffer});
    code_.Op("s{} {}, 0({})", WidthLetter(BytesOf(store.type)), exprs_.Value(store.value, 1),
             address);
  }

  void operator()(const Abort& abort) {
    const std::string line = abort.message + '\n';
    const std::string text = fmt::format("  .ascii {}\n", StringLiteral(line));
    code_.Op("li a0, 2");
    code_.Add("la a1, " + shared_.constants.LabelOf("message", text), 2);
    code_.Add(fmt::format("li a2, {}", line.size()), 2);
    code_.Op("li a7, 64  # write");
    code_.Op("ecall");
    code_.Op("ebreak");
  }

  void operator()(const For& loop) {
    const Code::Label top = code_.NewLabel();
    const Code::Label done = code_.NewLabel();
    const Expr goes_on = Less(loop.variable, loop.end);
    exprs_.Assign(loop.variable, loop.begin);
    if (!Less(loop.begin, loop.end).Is(1)) exprs_.Branch(goes_on, /*when=*/false, done);
    code_.Place(top);
    Write(loop.body);
    exprs_.Assign(loop.variable, Expr(loop.variable) + 1);
    exprs_.Branch(goes_on, /*when=*/true, top);
    code_.Place(done);
  }

  void operator()(const If& choice) {
    const Code::Label otherwise = code_.NewLabel();
    exprs_.Branch(choice.condition, /*when=*/false, otherwise);
    Write(choice.then_body);
    if (choice.else_body.empty()) return code_.Place(otherwise);
    const Code::Label done = code_.NewLabel();
    code_.Jump(done);
    code_.Place(otherwise);
    Write(choice.else_body);
    code_.Place(done);
  }

  void operator()(const While& loop) {
    const Code::Label top = code_.NewLabel();
    const Code::Label done = code_.NewLabel();
    code_.Verbatim("\n" + Comment("while"));
    code_.Place(top);
    Write(loop.head);
    exprs_.Branch(loop.condition, /*when=*/false, done);
    Write(loop.body);
    code_.Jump(top);
    code_.Place(done);
  }

  void operator()(const Kernel& kernel) {
    code_.Verbatim("");
    if (const auto found = shared_.regions.find(kernel.region_id); found != shared_.regions.end()) {
      const RegionDeclaration& region = *found->second;
      code_.Verbatim(Comment(fmt::format("{} ({}, {})", region.name, region.kind, region.source)));
    }
    code_.Verbatim(Comment(kernel.comment));
    const auto line = shared_.program.lines.find(kernel.region_id);
    code_.Verbatim(LineMark(line == shared_.program.lines.end() ? 0 : line->second));
    in_pallas_ |= kernel.is_pallas();
    if (in_pallas_) MarkSource(shared_.regions.at(kernel.region_id)->source);
    code_.Op("csrw region, {}", exprs_.Value(region_id_ = kernel.region_id));
    Write(kernel.body);
    if (!kernel.is_pallas()) return;
    in_pallas_ = false;
    if (!shared_.source_files.empty()) code_.Verbatim(fmt::format("  .loc {} 0", kFirstSourceFile));
  }

  // Waits that follow belong to other kernels, and must not count as time spent communicating.
  void operator()(const Exchange& exchange) {
    if (exchange.region_id != 0) code_.Op("csrw region, {}", exprs_.Value(exchange.region_id));
    Write(exchange.body);
    code_.Op("csrw region, {}", exprs_.Value(exchange.region_id != 0 ? region_id_ : 0));
  }

  void operator()(const Wait& wait) {
    Synchronise("tpu.wait", wait.queue, wait.semaphore, wait.count);
  }

  void operator()(const Signal& signal) {
    Synchronise("tpu.signal", signal.queue, signal.peer * (1 << kPeerShift) + signal.semaphore,
                signal.count);
  }

 private:
  static char WidthLetter(int bytes) { return "bhwd"[__builtin_ctz(bytes)]; }

  // A Pallas kernel's races and faults are its author's, so they are reported at its Python lines.
  void MarkSource(const std::string& source) {
    const size_t colon = source.rfind(':');
    int line = 0;
    if (colon == 0 || colon == std::string::npos || source.find('\0') != std::string::npos) return;
    std::from_chars(source.data() + colon + 1, source.data() + source.size(), line);
    std::map<std::string, size_t>& files = shared_.source_files;
    const auto [file, is_new] =
        files.try_emplace(source.substr(0, colon), files.size() + kFirstSourceFile);
    if (is_new)
      code_.Verbatim(fmt::format("  .file {} {}", file->second, StringLiteral(file->first)));
    code_.Verbatim(fmt::format("  .loc {} {}", file->second, std::max(line, 0)));
  }

  // Kernel after kernel uses the same few channels.
  void CallRoutineOf(Block::const_iterator first, Block::const_iterator end) {
    StatementCode routine(shared_);
    for (auto statement = first; statement != end; ++statement)
      std::visit(routine, statement->what);
    const std::string_view prefix = std::holds_alternative<Wait>(first->what) ? "wait" : "signal";
    code_.Add("call " + shared_.routines.LabelOf(prefix, routine.Text() + "  ret\n"), 2);
  }

  void Synchronise(std::string_view mnemonic, QueueId queue, const Expr& semaphore,
                   const Expr& count) {
    const Register queue_register = exprs_.SmallSymbol(QueueSymbol(queue), 0);
    const Register semaphore_register = exprs_.Value(semaphore, 1);
    code_.Op("{} {}, {}, {}", mnemonic, queue_register, semaphore_register, exprs_.Value(count, 2));
  }

  Register ValueOf(const FieldValue& value) {
    if (!value.buffer) return exprs_.Value(value.number);
    const bool is_label = shared_.program.buffers[*value.buffer].space == MemorySpace::kScalar;
    return exprs_.Address(SymbolOf(*value.buffer, shared_.program), is_label, value.number);
  }

  // Gives the record's label, and leaves its address in kDescriptorRegister. Commands copy their
  // descriptor as they issue, so all those that store the same fields can share one.
  std::string Fill(std::string_view prefix, const Record& record) {
    std::string stored;
    for (const Record::Store& store : record.stores) stored += store.offset + ' ';
    std::string label = shared_.descriptors.LabelOf(prefix, record.directives, stored);
    code_.Add(fmt::format("la {}, {}", kDescriptorRegister, label), 2);
    for (const auto& [offset, bytes, value] : record.stores) {
      code_.Op("s{} {}, {}({})", WidthLetter(bytes), ValueOf(value), offset, kDescriptorRegister);
    }
    return label;
  }

  Shared& shared_;
  Code code_;
  ExprCode exprs_;
  bool in_pallas_ = false;
  // Of the latest kernel.
  uint64_t region_id_ = 0;
};

}  // namespace

std::string CodeText(const Program& program, const Homes& homes, int mxu_count) {
  Shared shared{program, homes, mxu_count};
  for (const RegionDeclaration& region : program.manifest.regions) {
    shared.regions[region.id] = &region;
  }
  StatementCode body(shared);
  body.Write(program.body);

  std::string text = fmt::format("\n  .text\n  .globl _start\n_start:\n  li {}, 1\n", kOneRegister);
  text += body.Text() + LineMark(0) + "\n\n  li a0, 0\n  li a7, 93  # exit\n  ecall\n";
  text += shared.routines.text();
  text += shared.descriptors.text() + shared.constants.text();
  if (homes.slot_count > 0) {
    text +=
        fmt::format("\n  .bss\n  .balign 8\n{}:\n  .zero 8 * {}\n", kSlotsSymbol, homes.slot_count);
  }
  return text;
}

}  // namespace tpuvp::compiler
