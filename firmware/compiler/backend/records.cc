#include "firmware/compiler/backend/records.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "firmware/compiler/backend/expr_code.h"
#include "firmware/compiler/ir/tile/tile_text.h"
#include "models/arch/isa/commands/dma.h"
#include "models/arch/isa/commands/indexed_copy.h"
#include "models/arch/isa/commands/matmul_repeat.h"
#include "models/arch/isa/commands/vector.h"
#include "support/spelling.h"

namespace tpuvp::compiler {
namespace {

constexpr int kWordBytes = 4;

// Appends descriptors and words to a record.
class RecordBuilder {
 public:
  explicit RecordBuilder(const Program& program) : program_(program) {}

  void Begin(const DescriptorLayout& layout) {
    layout_ = &layout;
    start_ = std::exchange(bytes_, bytes_ + layout.bytes);
    record_.directives += fmt::format("{}  .tpu.{}", start_ == 0 ? "" : "\n", layout.name);
    separator_ = " ";
  }

  void SetText(std::string_view field, std::string_view text) {
    record_.directives += fmt::format("{}{}={}", std::exchange(separator_, ", "), field, text);
  }

  void Set(std::string_view field, const Expr& number) {
    if (!number.constant()) {
      StoreLater(field, 0, {number});
    } else if (!number.Is(0)) {
      SetText(field, ToString(number));
    }
  }

  void SetAddress(std::string_view field, const View& view) {
    if (const std::optional<int64_t> offset = view.offset.constant()) {
      SetText(field, SymbolPlus(SymbolOf(view.buffer, program_), *offset));
    } else {
      StoreLater(field, 0, {view.offset, view.buffer});
    }
  }

  // From the given element of `numbers` on.
  template <typename Number>
  void SetList(std::string_view field, const std::vector<Number>& numbers, size_t first = 0) {
    std::vector<int64_t> fixed;
    for (size_t i = first; i < numbers.size(); ++i) {
      const Expr number = numbers[i];
      if (!number.constant()) StoreLater(field, fixed.size(), {number});
      fixed.push_back(number.constant().value_or(0));
    }
    if (!fixed.empty()) SetText(field, fmt::format("[{}]", fmt::join(fixed, ", ")));
  }

  void AddWords(const std::vector<Expr>& words, std::string_view comment) {
    std::vector<int32_t> fixed;
    for (const Expr& word : words) {
      if (!word.constant()) record_.stores.push_back({std::to_string(bytes_), kWordBytes, {word}});
      fixed.push_back(static_cast<int32_t>(word.constant().value_or(0)));
      bytes_ += kWordBytes;
    }
    if (fixed.empty()) return;
    record_.directives += fmt::format("\n  .word {}  # {}", fmt::join(fixed, ", "), comment);
  }

  Record Finish() {
    record_.directives += '\n';
    return std::move(record_);
  }

 private:
  void StoreLater(std::string_view name, size_t index, FieldValue value) {
    const DescriptorField* field = std::find_if(
        layout_->begin(), layout_->end(), [name](const auto& row) { return row.name == name; });
    if (field == layout_->end()) throw std::logic_error("no such field of a descriptor");
    const std::string symbol = UpperCase(fmt::format("{}_{}", layout_->name, name));
    record_.stores.push_back({SymbolPlus(symbol, start_ + index * field->element_bytes),
                              field->element_bytes, std::move(value)});
  }

  const Program& program_;
  Record record_;
  const DescriptorLayout* layout_ = nullptr;
  int start_ = 0;
  int bytes_ = 0;
  const char* separator_ = "";
};

uint32_t RepeatedFill(const Copy& copy) {
  if (copy.element_bytes == 1) return (copy.fill & 0xff) * 0x01010101;
  return copy.element_bytes == 2 ? (copy.fill & 0xffff) * 0x00010001 : copy.fill;
}

void SetPadding(const Copy& copy, RecordBuilder& record) {
  const auto is_empty = [](const Copy::Padding& padding) { return padding.empty(); };
  if (std::all_of(copy.padding.begin(), copy.padding.end(), is_empty)) return;
  std::vector<Expr> before;
  std::vector<Expr> after;
  for (const Copy::Padding& padding : copy.padding) {
    before.push_back(padding.before);
    after.push_back(padding.after);
  }
  record.SetText("fill", fmt::format("{:#x}", RepeatedFill(copy)));
  record.SetList("pad_before", before, 1);
  record.SetList("pad_after", after, 1);
}

}  // namespace

Record RecordOf(const Copy& copy, const Program& program) {
  std::vector<Expr> extents = copy.extents;
  // A fill is all padding, which takes an axis.
  if (!copy.source && extents.size() == 1) extents.emplace_back(1);
  RecordBuilder record(program);
  record.Begin(kDmaCommand.layout);
  if (copy.source) record.SetAddress("source", *copy.source);
  record.SetAddress("destination", copy.destination);
  record.Set("row_bytes", extents[0] * copy.element_bytes);
  record.Set("peer", copy.peer);
  record.Set("done_semaphore", copy.done_semaphore);
  record.Set("arrival_semaphore", copy.arrival_semaphore);
  record.Set("rank", extents.size() - 1);
  record.SetList("count", extents, 1);
  if (copy.source) {
    record.SetList("source_stride", copy.source->strides, 1);
    SetPadding(copy, record);
  } else {
    record.SetText("fill", fmt::format("{:#x}", RepeatedFill(copy)));
    record.SetList("pad_before", std::vector{extents[1]});
  }
  record.SetList("destination_stride", copy.destination.strides, 1);
  return record.Finish();
}

Record RecordOf(const IndexedCopy& copy, const Program& program) {
  RecordBuilder record(program);
  record.Begin(copy.gathers() ? kGatherCommand.layout : kScatterCommand.layout);
  record.SetAddress("table", copy.table);
  record.SetAddress("list", copy.list);
  record.Set("row_bytes", copy.row_bytes);
  record.Set("index_stride", copy.table.strides[0]);
  record.Set("list_stride", copy.list.strides[0]);
  record.Set("index_count", copy.index_count);
  record.SetAddress("indices", copy.indices);
  record.Set("count", copy.count);
  record.SetText("index_type", NameOf(copy.index_type));
  return record.Finish();
}

Record RecordOf(const Vector& vector, const std::string& program_label, const Program& program) {
  RecordBuilder record(program);
  record.Begin(kVectorCommand.layout);
  record.SetText("program", program_label);
  record.Set("rank", vector.extents.size());
  record.SetList("extent", vector.extents);
  record.Set("operand_count", vector.operands.size());
  record.Set("parameter_count", vector.parameters.size());
  record.Set("keep_bits", 1);
  for (const Vector::Operand& operand : vector.operands) {
    record.Begin(kOperandLayout);
    record.SetAddress("address", operand.view);
    record.SetText("type", NameOf(operand.type));
    record.SetList("stride", operand.view.strides);
    if (operand.index_stride == 0) continue;
    record.Set("index_stride", operand.index_stride);
    record.Set("index_count", operand.index_count);
  }
  record.AddWords(vector.parameters, "parameters");
  return record.Finish();
}

bool IsOneCommand(const Matmul& matmul) {
  return matmul.batch.Is(1) && Less(matmul.block_m, matmul.m).Is(0) &&
         Less(matmul.block_n, matmul.n).Is(0) && Less(matmul.block_k, matmul.k).Is(0);
}

Record RecordOf(const Matmul& matmul, const Program& program) {
  constexpr int kRow = 1;
  constexpr int kColumn = 2;
  const std::vector<int64_t>& acc = matmul.acc.strides;
  const std::vector<int64_t>& lhs = matmul.lhs.strides;
  const std::vector<int64_t>& rhs = matmul.rhs.strides;
  const bool transpose_lhs = lhs[kColumn] != BytesOf(matmul.lhs_type);
  const bool transpose_rhs = rhs[kColumn] != BytesOf(matmul.rhs_type);
  RecordBuilder record(program);
  record.Begin(kMatmulCommand.layout);
  record.SetAddress("acc", matmul.acc);
  record.SetAddress("lhs", matmul.lhs);
  record.SetAddress("rhs", matmul.rhs);
  record.Set("m", matmul.m);
  record.Set("k", matmul.k);
  record.Set("n", matmul.n);
  record.Set("acc_pitch", acc[kRow]);
  record.Set("lhs_pitch", lhs[transpose_lhs ? kColumn : kRow]);
  record.Set("rhs_pitch", rhs[transpose_rhs ? kColumn : kRow]);
  record.SetText("lhs_type", NameOf(matmul.lhs_type));
  record.SetText("rhs_type", NameOf(matmul.rhs_type));
  record.Set("accumulate", matmul.accumulate);
  record.Set("transpose_lhs", transpose_lhs);
  record.Set("transpose_rhs", transpose_rhs);
  if (matmul.f32_passes > 1) record.Set("f32_passes", matmul.f32_passes);
  return record.Finish();
}

Record RepeatRecordOf(const Matmul& matmul, const std::string& whole_label, int mxus,
                      const Program& program) {
  RecordBuilder record(program);
  record.Begin(kMatmulRepeatCommand.layout);
  record.SetText("matmul", whole_label);
  record.Set("mxus", mxus);
  record.Set("block_m", matmul.block_m);
  record.Set("block_k", matmul.block_k);
  record.Set("block_n", matmul.block_n);
  record.Set("batch", matmul.batch);
  record.Set("acc_batch_stride", matmul.acc.strides[0]);
  record.Set("lhs_batch_stride", matmul.lhs.strides[0]);
  record.Set("rhs_batch_stride", matmul.rhs.strides[0]);
  return record.Finish();
}

}  // namespace tpuvp::compiler
