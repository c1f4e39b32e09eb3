#include "firmware/compiler/frontends/layers/layer_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/table_file.h"

namespace tpuvp::compiler {
namespace {

constexpr int64_t kMaxSize = int64_t{1} << 31;
constexpr size_t kMaxLayers = 100'000;

struct ColumnRule {
  int64_t Layer::*field;
  std::vector<std::string_view> names;
};

std::vector<ColumnRule> GemmColumns() {
  return {{&Layer::height, {"m"}}, {&Layer::filters, {"n"}}, {&Layer::channels, {"k"}}};
}

// In SCALE-Sim's order.
std::vector<ColumnRule> ConvolutionColumns() {
  return {{&Layer::height, {"ifmap height", "ifmap h"}},
          {&Layer::width, {"ifmap width", "ifmap w"}},
          {&Layer::filter_height, {"filter height", "filter h", "filt height"}},
          {&Layer::filter_width, {"filter width", "filter w", "filt width"}},
          {&Layer::channels, {"channels", "channel", "num channels"}},
          {&Layer::filters, {"num filter", "num filters", "filters"}},
          {&Layer::row_stride, {"strides", "stride", "stride height", "stride h", "strides h"}}};
}

size_t CountNamed(const TableRow& row, const std::vector<ColumnRule>& rules) {
  return std::count_if(rules.begin(), rules.end(),
                       [&](const ColumnRule& rule) { return row.Find(rule.names); });
}

bool IsGemmHeader(const TableRow& row) {
  return CountNamed(row, GemmColumns()) == GemmColumns().size();
}

// Tables in use misspell or repeat a name or two, which SCALE-Sim never reads.
bool IsConvolutionHeader(const TableRow& row) {
  const std::vector<ColumnRule> rules = ConvolutionColumns();
  return row.cells.size() >= rules.size() && CountNamed(row, rules) + 2 >= rules.size();
}

class LayerReader {
 public:
  explicit LayerReader(const TableFile& file) : file_(file), is_gemm_(IsGemmHeader(file.header())) {
    const TableRow& header = file.header();
    const std::vector<ColumnRule> rules = is_gemm_ ? GemmColumns() : ConvolutionColumns();
    for (const ColumnRule& rule : rules) {
      // A column without a known name is the one after the last, as in SCALE-Sim's order.
      const size_t column =
          header.Find(rule.names).value_or(columns_.empty() ? 1 : columns_.back().second + 1);
      if (IsRead(column)) file.Fail(header, fmt::format("found no column '{}'", rule.names[0]));
      columns_.emplace_back(rule.field, column);
    }
    after_sizes_ = columns_.back().second + 1;
    for (const ColumnRule& rule :
         std::vector<ColumnRule>{{&Layer::column_stride, {"stride width", "stride w", "strides w"}},
                                 {&Layer::batch, {"batch", "batch size"}}}) {
      if (const auto column = header.Find(rule.names)) columns_.emplace_back(rule.field, *column);
    }
    name_column_ = header.Find({"layer", "layer name", "name"});
    if (!name_column_ && !IsRead(0)) name_column_ = 0;
    sparsity_column_ = header.Find({"sparsity"});
  }

  Layer Read(const TableRow& row) const {
    Layer layer{name_column_ ? std::string(row.Cell(*name_column_)) : "",
                static_cast<int>(row.line)};
    if (layer.name.empty()) layer.name = fmt::format("line {}", row.line);
    layer.column_stride = 0;
    for (const auto& [field, column] : columns_)
      layer.*field = file_.Whole(row, column, 1, kMaxSize);
    RefuseSparsity(row);
    if (is_gemm_) file_.RefuseShiftedCells(row, file_.header().cells.size() - 1);
    if (layer.column_stride == 0) {
      layer.column_stride =
          HasSecondStride(row) ? file_.Whole(row, after_sizes_, 1, kMaxSize) : layer.row_stride;
    }
    layer.depthwise = !is_gemm_ && layer.name.find("DP") != std::string::npos;
    if (layer.filter_height > layer.height || layer.filter_width > layer.width) {
      file_.Fail(
          row,
          fmt::format(
              "the {}x{} filter is larger than the {}x{} input, which must include its padding",
              layer.filter_height, layer.filter_width, layer.height, layer.width));
    }
    return layer;
  }

  std::vector<std::string> UnreadColumns() const {
    std::vector<std::string> names;
    const std::vector<std::string>& cells = file_.header().cells;
    for (size_t column = 0; column < cells.size(); ++column) {
      if (!cells[column].empty() && !IsRead(column) && column != name_column_ &&
          column != sparsity_column_ && !IsSecondStrideColumn(column)) {
        names.push_back(cells[column]);
      }
    }
    return names;
  }

 private:
  bool IsRead(size_t column) const {
    return std::any_of(columns_.begin(), columns_.end(),
                       [column](const auto& read) { return read.second == column; });
  }

  // It follows the first, under the same name or none.
  bool IsSecondStrideColumn(size_t column) const {
    const std::string_view name = file_.header().Cell(column);
    return !is_gemm_ && column == after_sizes_ &&
           (name.empty() || name == file_.header().Cell(column - 1));
  }

  bool HasSecondStride(const TableRow& row) const {
    const std::string_view cell = row.Cell(after_sizes_);
    return IsSecondStrideColumn(after_sizes_) && !cell.empty() && cell.find(':') == cell.npos;
  }

  // N:M, in a column of that name or after the sizes.
  void RefuseSparsity(const TableRow& row) const {
    for (const size_t column :
         {sparsity_column_.value_or(after_sizes_), after_sizes_, after_sizes_ + 1}) {
      const std::string_view cell = row.Cell(column);
      const size_t colon = cell.find(':');
      const bool is_ratio =
          colon != cell.npos && cell.find_first_not_of("0123456789:") == cell.npos;
      const bool dense = is_ratio ? cell.substr(0, colon) == cell.substr(colon + 1)
                                  : cell.empty() || column != sparsity_column_;
      if (!dense) {
        file_.Fail(row, fmt::format("sparsity {} is not modelled, since these arrays are dense; "
                                    "write 1:1 or leave it out",
                                    cell));
      }
    }
  }

  const TableFile& file_;
  bool is_gemm_;
  std::vector<std::pair<int64_t Layer::*, size_t>> columns_;
  size_t after_sizes_ = 0;
  std::optional<size_t> name_column_;
  std::optional<size_t> sparsity_column_;
};

}  // namespace

LayerTable ReadLayerTable(const std::string& path) {
  const TableFile file(
      path, [](const TableRow& row) { return IsGemmHeader(row) || IsConvolutionHeader(row); },
      "'Layer, M, N, K' or 'Layer name, IFMAP Height, IFMAP Width, Filter Height, Filter Width, "
      "Channels, Num Filter, Strides'");
  if (file.rows().size() > kMaxLayers) {
    file.Fail(file.rows()[kMaxLayers],
              fmt::format("a table can have at most {} layers", kMaxLayers));
  }
  const LayerReader reader(file);
  LayerTable table{path, {}, {}};
  for (const TableRow& row : file.rows()) table.layers.push_back(reader.Read(row));
  if (const std::vector<std::string> unread = reader.UnreadColumns(); !unread.empty()) {
    table.notices.push_back(
        fmt::format("these columns of the table were not read: {}", fmt::join(unread, ", ")));
  }
  return table;
}

}  // namespace tpuvp::compiler
