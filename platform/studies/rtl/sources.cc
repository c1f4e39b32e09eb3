#include "platform/studies/rtl/sources.h"

#include <fmt/core.h>

#include <stdexcept>

#include "platform/studies/rtl/random_bytes.h"
#include "support/embedded_file.h"

namespace tpuvp {

std::vector<EmbeddedFile> SystemVerilogFiles();

namespace {

constexpr int kVectorFormat = 1;
constexpr int kBeatsATile = 16;

// Of a tile and the activations that meet it.
enum class Operands { kRandom, kCorners, kLargest };
constexpr Operands kTiles[] = {Operands::kRandom, Operands::kLargest, Operands::kCorners,
                               Operands::kRandom};

// A file of sv/, whose first module can be given other defaults.
class SourceText {
 public:
  explicit SourceText(std::string_view name) {
    for (const EmbeddedFile& file : SystemVerilogFiles()) {
      if (file.name == name) text_ = file.text;
    }
  }

  void Set(std::string_view parameter, int value) { Replace(parameter, std::to_string(value)); }
  void Set(const std::string& parameter, const UnitChoice& unit) {
    Replace(parameter, '"' + unit.kind + '"');
    Set(parameter + "_BITS", unit.bits);
  }
  void SetPorts(const ArraySpec& spec) {
    Set("ROWS", spec.rows);
    Set("COLS", spec.cols);
    Set("LANES", spec.lanes);
    Set("WEIGHT_LANES", spec.weight_lanes);
    Set("LHS_SIGNED", spec.lhs_signed);
    Set("RHS_SIGNED", spec.rhs_signed);
  }

  const std::string& text() const { return text_; }

 private:
  void Replace(std::string_view parameter, const std::string& value) {
    const std::string declaration = fmt::format(" {} = ", parameter);
    const size_t found = text_.find(declaration);
    if (found == std::string::npos) throw std::logic_error("no parameter" + declaration);
    const size_t start = found + declaration.size();
    text_.replace(start, text_.find_first_of(",\n", start) - start, value);
  }

  std::string text_;
};

std::vector<int> MakeOperands(Operands kind, int count, bool is_signed, RandomBytes& random) {
  const int lowest = is_signed ? -128 : 0;
  const int corners[] = {lowest,       lowest + 1,   lowest + 127,
                         lowest + 128, lowest + 129, lowest + 255};
  std::vector<int> values(count, is_signed ? -128 : 255);
  for (int& value : values) {
    if (kind == Operands::kRandom) value = random.Next(is_signed);
    if (kind == Operands::kCorners)
      value = corners[random.Next(/*is_signed=*/false) % std::size(corners)];
  }
  return values;
}

std::vector<int> SumsOf(const ArraySpec& spec, const std::vector<int>& activations,
                        const std::vector<int>& weights) {
  const Multiplier multiplier(spec.multiplier);
  const Adder adder(spec.adder);
  std::vector<int> sums;
  for (size_t first = 0; first < activations.size(); first += spec.rows) {
    for (int col = 0; col < spec.cols; ++col) {
      uint32_t sum = 0;
      for (int row = 0; row < spec.rows; ++row) {
        sum = adder.Add(
            sum, multiplier.Multiply(activations[first + row], weights[row * spec.cols + col]));
      }
      sums.push_back(static_cast<int32_t>(sum));
    }
  }
  return sums;
}

std::string HexLines(const std::vector<int>& values, size_t width, int digits) {
  std::string text;
  for (size_t i = 0; i < values.size(); ++i) {
    const uint32_t bits = static_cast<uint32_t>(values[i]) & ~0U >> (32 - 4 * digits);
    text += fmt::format("{:0{}x}{}", bits, digits, (i + 1) % width == 0 ? '\n' : ' ');
  }
  return text;
}

std::string Vectors(const ArraySpec& spec) {
  RandomBytes random;
  std::string all_weights = "// Weights\n";
  std::string all_activations = "// Activations\n";
  std::string all_sums = "// Sums\n";
  for (const Operands kind : kTiles) {
    const std::vector<int> weights = MakeOperands(
        kind, spec.WeightBeats() * spec.weight_lanes * spec.cols, spec.rhs_signed, random);
    const std::vector<int> activations =
        MakeOperands(kind, kBeatsATile * spec.lanes * spec.rows, spec.lhs_signed, random);
    all_weights += HexLines(weights, spec.cols, 2);
    all_activations += HexLines(activations, spec.rows, 2);
    all_sums += HexLines(SumsOf(spec, activations, weights), spec.cols, 8);
  }
  return fmt::format("{}{}{}// Format\n{}\n", all_weights, all_activations, all_sums,
                     kVectorFormat);
}

}  // namespace

std::string ArraySource(const ArraySpec& spec) {
  SourceText array("array.sv");
  array.SetPorts(spec);
  array.Set("CELLS_PER_STAGE", spec.cells_per_stage);
  array.Set("MULTIPLIER", spec.multiplier);
  array.Set("ADDER", spec.adder);
  return array.text() + '\n' + SourceText("parts.sv").text() + '\n' +
         SourceText("arithmetic.sv").text();
}

Testbench TestbenchFor(const ArraySpec& spec) {
  SourceText testbench("testbench.sv");
  testbench.SetPorts(spec);
  testbench.Set("TILES", static_cast<int>(std::size(kTiles)));
  testbench.Set("BEATS_A_TILE", kBeatsATile);
  return {testbench.text(), Vectors(spec)};
}

}  // namespace tpuvp
