#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "platform/run/scenario/reference.h"
#include "platform/run/tensors/npy.h"
#include "support/input_error.h"
#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

struct Field {
  uint64_t modulus;
  uint64_t generator;
};

constexpr Field kField31 = {2013265921, 31};
constexpr Field kField28 = {167772161, 3};

// The transform as it is defined, a point at a time.
class DirectTransform {
 public:
  DirectTransform(Field field, int64_t points) : modulus_(field.modulus), powers_(points, 1) {
    uint64_t root = 1;
    for (uint64_t i = 0; i < field.modulus / points; ++i) root = root * field.generator % modulus_;
    for (int64_t i = 1; i < points; ++i) powers_[i] = powers_[i - 1] * root % modulus_;
  }

  uint64_t At(const std::vector<uint64_t>& x, size_t point) const {
    uint64_t sum = 0;
    for (size_t i = 0; i < x.size(); ++i) sum += x[i] * powers_[i * point % x.size()] % modulus_;
    return sum % modulus_;
  }

 private:
  uint64_t modulus_;
  std::vector<uint64_t> powers_;
};

std::vector<uint64_t> RowOf(const Tensor& x, int64_t row) {
  std::vector<uint64_t> values(x.shape[1]);
  for (int64_t i = 0; i < x.shape[1]; ++i) {
    values[i] = static_cast<uint64_t>(x.At(row * x.shape[1] + i));
  }
  return values;
}

// Any 32 bits will do. The first row has the largest sums that there can be.
Tensor Inputs(int64_t batch, int64_t points) {
  Tensor x(ElementType::kU32, {batch, points});
  std::mt19937 engine(points);
  for (size_t i = 0; i < x.bytes.size(); ++i) {
    x.bytes[i] = static_cast<int64_t>(i) < 4 * points ? 0xff : engine() & 0xff;
  }
  return x;
}

// Checks `samples` points of each row, and all of the last row if it is short.
void ExpectTransform(const Tensor& x, const Tensor& y, Field field, int samples) {
  const int64_t points = x.shape[1];
  const DirectTransform direct(field, points);
  std::mt19937 engine(samples);
  for (int64_t row = 0; row < x.shape[0]; ++row) {
    const std::vector<uint64_t> inputs = RowOf(x, row);
    const std::vector<uint64_t> outputs = RowOf(y, row);
    const bool is_whole = row + 1 == x.shape[0] && points <= 4096;
    for (int64_t i = 0; i < (is_whole ? points : samples); ++i) {
      const size_t point = is_whole || i == 0 ? i : engine() % points;
      ASSERT_EQ(outputs[point], direct.At(inputs, point))
          << "point " << point << " of " << points << " in row " << row;
    }
  }
}

class NttFirmware : public testing::Test {
 protected:
  ToolResult Run(const std::string& file, const std::vector<std::string>& options) {
    std::vector<std::string> arguments = {"run", SourceFolder() / "scenarios/ntt" / file, "--out",
                                          folder_.path()};
    arguments.insert(arguments.end(), options.begin(), options.end());
    return RunTpuvp(arguments);
  }

  void Check(const std::string& file, const Tensor& x, Field field, int samples,
             std::vector<std::string> options) {
    const std::string input = folder_.path() / "input.npy";
    WriteNpy(input, x);
    options.insert(options.end(), {"--input", input, fmt::format("-DBATCH={}", x.shape[0]),
                                   fmt::format("-DMODULUS={}", field.modulus),
                                   fmt::format("-DGENERATOR={}", field.generator)});
    const ToolResult run = Run(file, options);
    ASSERT_EQ(run.status, 0) << run.err;
    ExpectTransform(x, ReadNpy(folder_.path() / "result0.npy", x.type, x.shape, "y"), field,
                    samples);
  }

  void CheckEverySize(const std::string& scenario) {
    for (int log_points = 12; log_points <= 16; ++log_points) {
      Check(scenario, Inputs(2, 1 << log_points), kField31, 32,
            {fmt::format("-DLOG_POINTS={}", log_points)});
    }
  }

  ScratchFolder folder_;
};

TEST_F(NttFirmware, EqualsTheDefinitionOnTheStockArray) { CheckEverySize("stock.toml"); }

TEST_F(NttFirmware, EqualsTheDefinitionOnTheMultiPrecisionArray) {
  CheckEverySize("multi_precision.toml");
}

// More blocks than slots, the last one short, with another prime on another array.
TEST_F(NttFirmware, ALongBatchReusesItsBuffers) {
  Check("ntt.c", Inputs(21, 1 << 15), kField28, 4,
        {"-DLOG_POINTS=15", "--set=mxu.rows=48", "--set=mxu.count=3"});
}

TEST_F(NttFirmware, SmallTransformsAreExactWhereverTheyReduce) {
  for (const char* terms : {"-DTERMS=32", "-DTERMS=64", "-DTERMS=256"}) {
    Check("small.c", Inputs(3, 256), kField31, 32, {terms});
  }
}

TEST_F(NttFirmware, AStockArrayFaultsOnWideOperands) {
  const ToolResult run = Run("ntt.c", {"-DMULTI_PRECISION=1"});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("lhs_type is u32"));
  EXPECT_THAT(run.err, HasSubstr("if mxu.design is multi_precision"));
}

std::vector<double> FirstRow(const std::string& expression, const Tensor& x) {
  const NamedTensors tensors = {{"x", x}};
  return ParseReference(expression, tensors).row(0);
}

TEST(NttReference, EqualsTheDefinition) {
  constexpr Field kField32 = {4293918721, 19};
  const Tensor x = Inputs(2, 1024);
  const NamedTensors tensors = {{"x", x}};
  const std::vector<double> y = ParseReference("ntt(x, 4293918721, 19)", tensors).row(1);
  const DirectTransform direct(kField32, 1024);
  const std::vector<uint64_t> inputs = RowOf(x, 1);
  for (size_t point = 0; point < 1024; ++point) ASSERT_EQ(y[point], direct.At(inputs, point));
}

TEST(NttReference, TakesNegativeNumbersButNoFractions) {
  Tensor x(ElementType::kI8, {4});
  x.bytes = {1, 2, 3, 4};
  // The root is 2: the second point is 1 + 2 x 2 + 3 x 4 + 4 x 8 = 49.
  EXPECT_THAT(FirstRow("ntt(x, 5, 2)", x), ElementsAre(0, 4, 3, 2));
  EXPECT_THAT(FirstRow("ntt(-x, 5, -3)", x), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(FirstRow("ntt(x / 2, 5, 2)", x), Each(testing::IsNan()));
  EXPECT_THAT(FirstRow("ntt(x / 0, 5, 2)", x), Each(testing::IsNan()));
}

TEST(NttReference, NamesWhatIsWrong) {
  const auto complaint = [](const std::string& expression, int64_t points) -> std::string {
    try {
      FirstRow(expression, Tensor(ElementType::kI8, {points}));
    } catch (const InputError& error) {
      return error.what();
    }
    return "accepted";
  };
  EXPECT_THAT(complaint("ntt(x, 7, 3)", 6), HasSubstr("elements, not 6"));
  EXPECT_THAT(complaint("ntt(x, 7, 3)", 4), HasSubstr("multiple of 4"));
  EXPECT_THAT(complaint("ntt(x, 0, 3)", 4), HasSubstr("multiple of 4"));
  EXPECT_THAT(complaint("ntt(x, 5, 4)", 4), HasSubstr("no root of unity of order 4"));
  EXPECT_THAT(complaint("ntt(x, 4294967297, 3)", 4), HasSubstr("below 2^32"));
}

}  // namespace
}  // namespace tpuvp
