#include "platform/run/scenario/scenario.h"

#include <gmock/gmock.h>

#include <cmath>

#include "platform/run/scenario/result_check.h"
#include "support/input_error.h"
#include "tests/harness/files.h"

namespace tpuvp {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

template <typename Function>
std::string ComplaintOf(Function function) {
  try {
    function();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TensorDeclaration Declared(const Shape& shape) {
  return {TensorRole::kResult, "y", ElementType::kF32, shape};
}

Tensor F32(const Shape& shape, const std::vector<Number>& values) {
  return TensorSource{TensorSource::Literal{shape, values}}.Load(Declared(shape),
                                                                 ElementType::kF32);
}

NamedTensors Operands() {
  return {{"a", F32({2, 3}, {1, 2, 3, 4, 5, 6})},
          {"v", F32({3}, {1, 0, -1})},
          {"image", F32({3, 3, 1}, {1, 2, 3, 4, 5, 6, 7, 8, 9})},
          {"filter", F32({2, 2, 1, 1}, {1, 10, 100, 1000})}};
}

std::vector<double> Evaluate(std::string_view expression) {
  const NamedTensors operands = Operands();
  const LazyTensor tensor = ParseReference(expression, operands);
  std::vector<double> values;
  for (int64_t index = 0; index < tensor.row_count(); ++index) {
    for (const double value : tensor.row(index)) values.push_back(value);
  }
  return values;
}

TEST(Reference, DoesArithmeticWithBroadcasting) {
  EXPECT_THAT(Evaluate("1 - 2 - -3 * (4 + 2) / 4"), ElementsAre(3.5));
  EXPECT_THAT(Evaluate("a * v + reshape(sum(a, -1), -1, 1)"), ElementsAre(7, 6, 3, 19, 15, 9));
  EXPECT_THAT(Evaluate("clip(round(a / 2), 0, 2)"), ElementsAre(0, 1, 2, 2, 2, 2));
  EXPECT_THAT(Evaluate("bf16(256 + a)"), ElementsAre(256, 258, 260, 260, 260, 262));
  EXPECT_THAT(Evaluate("requantise(a * 100, 0.25, -3)"), ElementsAre(22, 47, 72, 97, 122, 127));
}

TEST(Reference, MovesAndReducesAxes) {
  EXPECT_THAT(Evaluate("transpose(a)"), ElementsAre(1, 4, 2, 5, 3, 6));
  EXPECT_THAT(Evaluate("tile(v, 2)"), ElementsAre(1, 0, -1, 1, 0, -1));
  EXPECT_THAT(Evaluate("sum(a, 0)"), ElementsAre(5, 7, 9));
  EXPECT_THAT(Evaluate("sum(image, 1)"), ElementsAre(6, 15, 24));
  EXPECT_THAT(Evaluate("max(image, 0)"), ElementsAre(7, 8, 9));
}

TEST(Reference, MultipliesConvolvesAndAttends) {
  EXPECT_THAT(Evaluate("matmul(a, transpose(a))"), ElementsAre(14, 32, 32, 77));
  EXPECT_THAT(Evaluate("matmul(reshape(a, 2, 1, 3), reshape(a, 2, 3, 1))"), ElementsAre(14, 77));
  EXPECT_THAT(Evaluate("conv2d(image, filter, 1, 0)"), ElementsAre(5421, 6532, 8754, 9865));
  EXPECT_THAT(Evaluate("conv2d(image, filter, 2, 1)"), ElementsAre(1000, 3200, 7040, 9865));
  const auto near = [](double value) { return DoubleNear(value, 1e-12); };
  EXPECT_THAT(Evaluate("softmax(log(v + 2) + 1000)"),
              ElementsAre(near(1 / 2.), near(1 / 3.), near(1 / 6.)));
  // The scores 4 and 10, so scaled, weigh the rows of `a` 1 to 2.
  EXPECT_THAT(Evaluate("attention(reshape(abs(v), 1, 3), a, a, log(2) / 6)"),
              ElementsAre(near(3), near(4), near(5)));
}

TEST(Reference, NamesWhatIsWrong) {
  const auto complaint = [](const std::string& text) {
    return ComplaintOf([&] { Evaluate(text); });
  };
  EXPECT_THAT(complaint("matmul(a, a)"), HasSubstr("[2, 3] and [2, 3] cannot be multiplied"));
  EXPECT_THAT(complaint("a + transpose(a)"), HasSubstr("does not broadcast"));
  EXPECT_THAT(complaint("sofmax(a)"), HasSubstr("did you mean 'softmax'?"));
  EXPECT_THAT(complaint("imag"), HasSubstr("did you mean 'image'?"));
  EXPECT_THAT(complaint("sum(a)"), HasSubstr("takes 2 arguments"));
  EXPECT_THAT(complaint("sum(a, 2)"), HasSubstr("axis"));
  EXPECT_THAT(complaint("reshape(a, 4)"), HasSubstr("cannot become"));
  EXPECT_THAT(complaint("(a + 1"), HasSubstr("expected ')'"));
  EXPECT_THAT(complaint("a @ a"), HasSubstr("at '@ a'"));
  EXPECT_THAT(complaint(std::string(100'000, '(')), HasSubstr("at most"));
}

TEST(ResultCheck, ShowsTheFirstElementOutsideTheTolerance) {
  const NamedTensors operands = Operands();
  const ResultCheck check({"y", "s.toml:3", {}, "a", 0.1, 0.25}, Declared({2, 3}), operands);
  EXPECT_TRUE(check.Judge(F32({2, 3}, {1.25, 2, 3, 4, 5, 6.75})).holds);
  const Verdict verdict = check.Judge(F32({2, 3}, {1, 2, 3, 4.75, NAN, 6}));
  EXPECT_FALSE(verdict.holds);
  EXPECT_THAT(verdict.text, HasSubstr("y[1, 0] is 4.75, expected 4 "));
  EXPECT_THAT(verdict.text, HasSubstr("2 of 6"));
}

TEST(ResultCheck, OnlyAnEqualValueMatchesInfinityOrNan) {
  const TensorSource values = {TensorSource::Literal{{2}, {INFINITY, NAN}}};
  const ResultCheck check({"y", "", values, "", 0.5}, Declared({2}), {});
  EXPECT_TRUE(check.Judge(F32({2}, {INFINITY, NAN})).holds);
  EXPECT_FALSE(check.Judge(F32({2}, {1e30, NAN})).holds);
  EXPECT_FALSE(check.Judge(F32({2}, {INFINITY, 0})).holds);
}

TEST(ResultCheck, ASampleOfALargeReferenceHasItsLastRow) {
  const NamedTensors zeros = {{"a", Tensor(ElementType::kF32, {1000, 1000})}};
  const ResultCheck check({"y", "", {}, "matmul(a, a)"}, Declared({1000, 1000}), zeros);
  Tensor result = zeros.at("a");
  ASSERT_TRUE(result.Set(result.size() - 1, 1));
  EXPECT_THAT(check.Judge(result).text,
              HasSubstr("y[999, 999] is 1, expected 0 exactly; 1 of 499000"));
}

TEST(Scenario, ReadsEveryKindOfKey) {
  const ScratchFolder folder;
  const Scenario scenario = ReadScenario(folder.Write("s.toml", R"(
format = 1
chip = "mine.toml"
topology = "2x2"
program = "a/../k.s"
max_cycles = 1e6
set = { mxu.rows = 8, "ici.wrap" = "never" }
defines = { M = 3, SCALE = 0.5, FAST = true }
inputs = { x = [[1, 2], [3, 4]], y = "y.npy", z = { integers = [5, 5] } }
[expect]
results.r = { reference = "x", atol = 1 }
report.units.mxu.utilisation = { min = 0.5 }
report."links.count" = { max = 8 }
)"));
  EXPECT_EQ(scenario.program, folder.path() / "k.s");
  EXPECT_EQ(scenario.chip.text, folder.path() / "mine.toml");
  EXPECT_EQ(scenario.max_cycles, 1'000'000);
  EXPECT_THAT(scenario.settings,
              ElementsAre(testing::FieldsAre("ici.wrap", "never", testing::EndsWith("s.toml:7")),
                          testing::FieldsAre("mxu.rows", "8", testing::_)));
  EXPECT_THAT(scenario.defines,
              ElementsAre(Pair("FAST", "1"), Pair("M", "3"), Pair("SCALE", "0.5")));
  EXPECT_EQ(scenario.inputs.at("x").Load(Declared({2, 2}), ElementType::kI8).At(2), 3);
  EXPECT_EQ(scenario.inputs.at("y").Origin(), folder.path() / "y.npy");
  EXPECT_EQ(scenario.inputs.at("z").Load({}, ElementType::kI8).At(0), 5);
  EXPECT_EQ(scenario.expect.results.at(0).atol, 1);
  EXPECT_EQ(scenario.expect.report.at(0).path, "links.count");
  EXPECT_EQ(scenario.expect.report.at(1).path, "units.mxu.utilisation");
}

TEST(Scenario, NamesTheLineOfAMistake) {
  const auto complaint = [](const std::string& line) {
    const ScratchFolder folder;
    return ComplaintOf([&] { ReadScenario(folder.Write("s.toml", "program = 'k.s'\n" + line)); });
  };
  EXPECT_THAT(complaint("topolgy = '2x2'"),
              HasSubstr("s.toml:2: unknown key 'topolgy'; did you mean 'topology'?"));
  EXPECT_THAT(complaint("chip = 4"), HasSubstr("s.toml:2: chip must be text"));
  EXPECT_THAT(complaint("format = 9"), HasSubstr("s.toml:2: has format 9"));
  EXPECT_THAT(complaint("inputs.x = [[1, 2], [3]]"), HasSubstr("lists of 2"));
  EXPECT_THAT(complaint("inputs.x = { uniform = [1, 0] }"), HasSubstr("[low, high]"));
  EXPECT_THAT(complaint("expect.results.y = { rtol = 0.1 }"), HasSubstr("values and reference"));
  EXPECT_THAT(complaint("expect.report.cycles = {}"), HasSubstr("needs a min or a max"));
  EXPECT_THAT(complaint("expect.report.cycles = {min = 5, max = 1}"),
              HasSubstr("s.toml:2: cycles has a min above"));
  EXPECT_THAT(complaint("expect.failure = ''"),
              HasSubstr("s.toml:2: expect.failure must be some text"));
  EXPECT_THAT(complaint("timing_only = true\nexpect.results.y = 1"),
              HasSubstr("s.toml:3: a scenario that is timing_only"));
  EXPECT_THAT(complaint("set = { mxu.rows = 8, 'MXU.rows' = 4 }"), HasSubstr("is given twice"));
  EXPECT_THAT(complaint("[pod]"), HasSubstr("`tpuvp fleet`"));
  EXPECT_THAT(complaint("host.requests = 2"), HasSubstr("host.doorbell is missing"));
}

}  // namespace
}  // namespace tpuvp
