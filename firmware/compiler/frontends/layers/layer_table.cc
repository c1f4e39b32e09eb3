#include "firmware/compiler/frontends/layers/layer_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/table_file.h"

namespace tpuvp::compiler {
namespace {

constexpr int64_t kMaxSize = int64_t{1} << 31;
constexpr size_t kMaxLayers = 100'000;
constexpr size_t kMostListed = 32;

struct ColumnRule {
  int64_t Layer::*field;
  std::vector<std::string_view> names;
};

std::vector<ColumnRule> GemmColumns() {
  return {{&Layer::height, {"m"}}, {&Layer::filters, {"n"}}, {&Layer::channels, {"k"}}};
}

// In SCALE-Sim's order.
std::vector<ColumnRule> ConvolutionColumns() {
  return {{&Layer::height, {"ifmap height", "ifmap h", "input height"}},
          {&Layer::width, {"ifmap width", "ifmap w", "input width"}},
          {&Layer::filter_height, {"filter height", "filter h", "filt height", "kernel height"}},
          {&Layer::filter_width, {"filter width", "filter w", "filt width", "kernel width"}},
          {&Layer::channels, {"channels", "channel", "num channels", "input channels"}},
          {&Layer::filters, {"num filter", "num filters", "filters", "output channels"}},
          {&Layer::row_stride, {"strides", "stride", "stride height", "stride h", "strides h"}}};
}

size_t CountNamed(const TableRow& row, const std::vector<ColumnRule>& rules) {
  return std::count_if(rules.begin(), rules.end(),
                       [&](const ColumnRule& rule) { return row.Find(rule.names); });
}

bool IsGemmHeader(const TableRow& row) {
  return CountNamed(row, GemmColumns()) == GemmColumns().size();
}

// Near enough for a message that names the column which it lacks.
bool IsConvolutionHeader(const TableRow& row) {
  const std::vector<ColumnRule> rules = ConvolutionColumns();
  return row.cells.size() >= rules.size() && CountNamed(row, rules) + 2 >= rules.size();
}

// Tables in use repeat the heading of a height or a width over both; the height comes first.
TableRow WithPairsNamed(TableRow header) {
  constexpr std::pair<std::string_view, std::string_view> kPairs[] = {
      {"IFMAP Height", "IFMAP Width"},
      {"Filter Height", "Filter Width"},
      {"Strides", "Stride Width"},
      {"Stride", "Stride Width"}};
  for (const auto& [height, width] : kPairs) {
    const std::optional<size_t> first = header.Find({height, width});
    if (!first || PlainName(header.Cell(*first + 1)) != PlainName(header.Cell(*first))) continue;
    header.cells[*first] = height;
    header.cells[*first + 1] = width;
  }
  return header;
}

// "a, b, c and 4 more"
std::string SomeOf(const std::vector<std::string>& names) {
  const size_t listed = std::min(names.size(), kMostListed);
  return fmt::format(
      "{:.400}{}", fmt::to_string(fmt::join(names.begin(), names.begin() + listed, ", ")),
      listed < names.size() ? fmt::format(" and {} more", names.size() - listed) : "");
}

class LayerReader {
 public:
  explicit LayerReader(const TableFile& file)
      : file_(file), header_(WithPairsNamed(file.header())), is_gemm_(IsGemmHeader(header_)) {
    for (const ColumnRule& rule : is_gemm_ ? GemmColumns() : ConvolutionColumns()) {
      const std::optional<size_t> column = OnlyColumn(rule.names);
      if (!column) file.Fail(header_, fmt::format("found no column '{}'", rule.names[0]));
      sizes_.emplace_back(rule.field, *column);
      first_size_ = std::min(first_size_, *column);
      after_sizes_ = std::max(after_sizes_, *column + 1);
    }
    second_stride_column_ = OnlyColumn({"stride width", "stride w", "strides w"});
    batch_column_ = OnlyColumn({"batch", "batch size"});
    name_column_ = header_.Find({"layer", "layer name", "name"});
    if (!name_column_ && !IsRead(0)) name_column_ = 0;
    sparsity_column_ = header_.Find({"sparsity"});
    numbers_follow_sizes_ =
        header_.Find({"note", "notes", "comment", "comments", "description", "remarks", "type"}) !=
            after_sizes_ &&
        std::all_of(file.rows().begin(), file.rows().end(),
                    [this](const TableRow& row) { return ParseCell(row.Cell(after_sizes_)); });
  }

  Layer Read(const TableRow& row) const {
    Layer layer{std::string(NameIn(row)), static_cast<int>(row.line)};
    if (layer.name.empty()) layer.name = fmt::format("line {}", row.line);
    for (const auto& [field, column] : sizes_) layer.*field = file_.Whole(row, column, 1, kMaxSize);
    layer.column_stride = OptionalSize(row, second_stride_column_).value_or(layer.row_stride);
    layer.batch = OptionalSize(row, batch_column_).value_or(1);
    layer.depthwise = !is_gemm_ && layer.name.find("DP") != std::string::npos;
    RefuseSparsity(row);
    RefuseSplitNumber(row, layer);
    RefuseStrayNumbers(row, layer);
    if (layer.filter_height > layer.height || layer.filter_width > layer.width) {
      file_.Fail(
          row,
          fmt::format(
              "the {}x{} filter is larger than the {}x{} input, which must include its padding",
              layer.filter_height, layer.filter_width, layer.height, layer.width));
    }
    return layer;
  }

  // Whether the row holds the sums of the layers above it. Fails if it may or may not.
  bool IsTotal(const TableRow& row, const std::vector<Layer>& above) const {
    const std::string name = PlainName(NameIn(row));
    const bool is_unnamed = name.empty() && name_column_;
    const bool says_total = name == "total" || name == "totals" || name == "subtotal" ||
                            name == "grandtotal" || name == "average";
    const bool hints = name.find("total") != name.npos || name.rfind("sum", 0) == 0;
    const bool is_last = &row == &file_.rows().back();
    if (!says_total && !(is_last && above.size() > 1 && (hints || is_unnamed || !is_gemm_))) {
      return false;
    }
    const bool adds_up =
        is_last && std::all_of(sizes_.begin(), sizes_.end(), [&](const auto& size) {
          double sum = 0;
          for (const Layer& layer : above) sum += layer.*size.first;
          return ParseCell(row.Cell(size.second)) == sum;
        });
    if (says_total == adds_up) return adds_up;
    file_.Fail(
        row, "this looks like a row of totals; delete it, or give the layer another name or place");
  }

  std::vector<std::string> UnreadColumns() const {
    std::vector<std::string> names;
    for (size_t column = 0; column < header_.cells.size(); ++column) {
      if (!header_.cells[column].empty() && !IsRead(column) && column != name_column_ &&
          column != sparsity_column_) {
        names.push_back(header_.cells[column]);
      }
    }
    return names;
  }

 private:
  std::optional<size_t> OnlyColumn(const std::vector<std::string_view>& names) const {
    const std::optional<size_t> column = header_.Find(names);
    TableRow others = header_;
    if (column) others.cells[*column].clear();
    if (const std::optional<size_t> other = others.Find(names)) {
      file_.Fail(header_, fmt::format("columns {} and {} are both '{}'; rename one", *column + 1,
                                      *other + 1, names[0]));
    }
    return column;
  }

  bool IsRead(size_t column) const {
    return column == batch_column_ || column == second_stride_column_ ||
           std::any_of(sizes_.begin(), sizes_.end(),
                       [column](const auto& size) { return size.second == column; });
  }

  std::string_view NameIn(const TableRow& row) const {
    return name_column_ ? row.Cell(*name_column_) : "";
  }

  std::optional<int64_t> OptionalSize(const TableRow& row, std::optional<size_t> column) const {
    if (!column || row.Cell(*column).empty()) return std::nullopt;
    return file_.Whole(row, *column, 1, kMaxSize);
  }

  // A bare comma in a size moves the last size under the next heading.
  void RefuseSplitNumber(const TableRow& row, const Layer& layer) const {
    if (!row.may_split_a_number || !ParseCell(row.Cell(after_sizes_))) return;
    const bool is_longer =
        row.cells.size() > header_.cells.size() ||
        row.written_cells > std::max(header_.written_cells, file_.rows()[0].written_cells);
    const bool strides_past_input = layer.row_stride > std::max(layer.height, layer.width);
    if (is_longer || strides_past_input || !numbers_follow_sizes_) {
      file_.Fail(row,
                 "a comma in this row may part thousands, which would move the later sizes "
                 "along; write numbers without commas, and put a space after each separator");
    }
  }

  void RefuseStrayNumbers(const TableRow& row, const Layer& layer) const {
    for (size_t column = first_size_; column < row.cells.size(); ++column) {
      const std::optional<double> number = ParseCell(row.cells[column]);
      if (!number || IsRead(column)) continue;
      const std::string heading = PlainName(header_.Cell(column));
      const bool repeats_stride = !is_gemm_ && column == after_sizes_ && number == layer.row_stride;
      if (header_.Cell(column).empty() && !repeats_stride) {
        file_.Fail(row,
                   fmt::format("{} in column {} is under no heading; write numbers without commas, "
                               "and name every column, such as 'Batch' or 'Stride Width'",
                               *number, column + 1));
      }
      if (number != 1 && (heading == "groups" || heading == "dilation")) {
        file_.Fail(row,
                   fmt::format("'{}' is {}, but a layer table can have only 1", heading, *number));
      }
    }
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
  TableRow header_;
  bool is_gemm_;
  std::vector<std::pair<int64_t Layer::*, size_t>> sizes_;
  size_t first_size_ = SIZE_MAX;
  size_t after_sizes_ = 0;
  // The column after the sizes is meant for numbers, and every row has one.
  bool numbers_follow_sizes_ = false;
  std::optional<size_t> second_stride_column_;
  std::optional<size_t> batch_column_;
  std::optional<size_t> name_column_;
  std::optional<size_t> sparsity_column_;
};

// Fails at a title or a note that may as well be a layer.
std::vector<std::string> LinesLeftOut(const TableFile& file) {
  std::vector<std::string> lines;
  for (const TableRow& row : file.left_out()) {
    const std::string& text = row.cells[0];
    if (text[0] == '#' && std::isdigit(static_cast<unsigned char>(text[1])) != 0) {
      file.Fail(row,
                "this may be a note or a layer; put a space after the '#', or the name in quotes");
    }
    if (row.written_cells > 2) {
      file.Fail(row, fmt::format("'{:.40}' has no sizes; fill them in, or begin a title with '# '",
                                 text));
    }
    lines.push_back(std::to_string(row.line));
  }
  return lines;
}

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
  std::vector<std::string> left_out = LinesLeftOut(file);
  std::vector<std::string> depthwise;
  for (const TableRow& row : file.rows()) {
    if (reader.IsTotal(row, table.layers)) {
      left_out.push_back(std::to_string(row.line));
    } else if (table.layers.emplace_back(reader.Read(row)).depthwise) {
      depthwise.push_back(table.layers.back().name);
    }
  }
  const auto note = [&](const char* what, const std::vector<std::string>& names) {
    if (!names.empty()) table.notices.push_back(what + SomeOf(names));
  };
  note("these columns of the table were not read: ", reader.UnreadColumns());
  note("these lines of the table were left out, as titles, notes or totals: ", left_out);
  note("these layers have DP in their names, so they are depthwise: ", depthwise);
  return table;
}

}  // namespace tpuvp::compiler
