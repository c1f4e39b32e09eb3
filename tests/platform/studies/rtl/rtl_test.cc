#include <fmt/core.h>
#include <gmock/gmock.h>

#include <boost/json/parse.hpp>
#include <cstdlib>
#include <random>

#include "models/mxu/rtl/verilator.h"
#include "platform/studies/rtl/sources.h"
#include "platform/studies/rtl/synthesis.h"
#include "support/external_tool.h"
#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {
namespace {

using ::testing::HasSubstr;
using Words = std::vector<std::string>;

Words Joined(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Words Set(const Words& settings) {
  Words words;
  for (const std::string& setting : settings) words = Joined(words, {"--set", setting});
  return words;
}

std::string Replaced(std::string text, const std::string& old_part, const std::string& new_part) {
  return text.replace(text.find(old_part), old_part.size(), new_part);
}

class Rtl : public ::testing::Test {
 protected:
  Rtl() { setenv("XDG_CACHE_HOME", (BuildFolder() / "test-cache").c_str(), 1); }

  std::string PathOf(const std::string& name) const { return scratch_.path() / name; }

  double NumberIn(const std::string& file, const std::string& pointer) const {
    return boost::json::parse(ContentsOf(PathOf(file))).at_pointer(pointer).to_number<double>();
  }

  // Gives the option that puts the array in the loop.
  Words Generate(const Words& options) const {
    const ToolResult result = RunTpuvp(Joined({"rtl", PathOf("array")}, options));
    EXPECT_EQ(result.status, 0) << result.err;
    return Set({"mxu.rtl=" + PathOf("array/tpuvp_array.sv")});
  }

  // Writes a scenario of c = a b, with the given lines.
  void WriteProduct(int m, int k, int n, const std::string& lines, const char* lhs = "i8") const {
    const std::string a = fmt::format("tensor<{}x{}x{}>", m, k, lhs);
    const std::string b = fmt::format("tensor<{}x{}xi8>", k, n);
    const std::string c = fmt::format("tensor<{}x{}xi32>", m, n);
    scratch_.Write("product.mlir", fmt::format(R"mlir(
func.func @main(%a: {0} loc("a"), %b: {1} loc("b")) -> {2} {{
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : ({0}, {1}) -> {2}
  return %c : {2}
}})mlir",
                                               a, b, c));
    scratch_.Write("product.toml", "program = 'product.mlir'\n" + lines);
  }

  ToolResult RunProduct(const Words& options, const std::string& out = "out") const {
    return RunTpuvp(Joined({"run", PathOf("product.toml"), "--out", PathOf(out)}, options));
  }

  void ExpectAsTheModel(const Words& chip, const Words& rtl) const {
    for (const auto& [options, out] : {std::pair(chip, "model"), {Joined(chip, rtl), "rtl"}}) {
      const ToolResult result = RunProduct(options, out);
      ASSERT_EQ(result.status, 0) << result.err;
    }
    EXPECT_TRUE(ContentsOf(PathOf("rtl/result0.npy")) == ContentsOf(PathOf("model/result0.npy")));
    for (const char* figure : {"/cycles", "/units/mxu/busy_cycles", "/energy_uj"}) {
      EXPECT_EQ(NumberIn("rtl/report.json", figure), NumberIn("model/report.json", figure))
          << figure;
    }
  }

  void ExpectFailure(const Words& options, int status, const std::string& cause) const {
    const ToolResult result = RunProduct(options);
    EXPECT_EQ(result.status, status);
    EXPECT_THAT(result.err, HasSubstr(cause));
  }

  const ScratchFolder scratch_;
};

constexpr char kExact[] = "[expect.results]\nresult0 = { reference = 'matmul(a, b)' }\n";
constexpr char kAnyBytes[] =
    "[inputs]\na = { integers = [-128, 127] }\nb = { integers = [-128, 127] }\n";

TEST_F(Rtl, ApproximateModelGivesASumWorkedByHandAndItsError) {
  // DRUM gives 18 x 3, -7 x 5 and 9 x 1. HEAA makes 54 - 35 into 19, and 19 + 9 into 27.
  WriteProduct(1, 3, 1, "inputs = { a = [16, -7, 9], b = [3, 5, 1] }\nexpect.results.result0 = 27");
  const ToolResult result = RunProduct(
      Set({"mxu.multiplier=drum", "mxu.multiplier_bits=4", "mxu.adder=heaa", "mxu.adder_bits=3"}));
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(NumberIn("out/report.json", "/arithmetic_error/mean"), 27 - 22);
  EXPECT_DOUBLE_EQ(NumberIn("out/report.json", "/arithmetic_error/relative"), 5.0 / 22);
}

struct Unit {
  UnitChoice choice;
  bool lhs_signed;
  bool rhs_signed;
};

// Its results are a word from each multiplier, and then one from each adder.
std::string AllUnitsSource(const std::vector<Unit>& multipliers) {
  std::string body;
  int word = 0;
  for (const auto& [choice, lhs_signed, rhs_signed] : multipliers) {
    body += fmt::format(
        "wire [16:0] p{0}; assign results[{0}*32+:32] = 32'($signed(p{0}));\n"
        "tpuvp_multiplier #(\"{1}\", {2}, {3:d}, {4:d}) m{0} (a[7:0], b[7:0], p{0});\n",
        word++, choice.kind, choice.bits, lhs_signed, rhs_signed);
  }
  for (const auto& [kind, bits] : AllAdders()) {
    body += fmt::format("tpuvp_adder #(\"{1}\", {2}) a{0} (a, b, results[{0}*32+:32]);\n", word++,
                        kind, bits);
  }
  return fmt::format("{}module units(input [31:0] a, b, output [{}:0] results);\n{}endmodule\n",
                     ArraySource({}), 32 * word - 1, body);
}

TEST_F(Rtl, EveryUnitEqualsItsModelOnEveryPairOfBytes) {
  std::vector<Unit> units = {
      {{}, false, true}, {{}, true, false}, {{"drum", 2}, false, true}, {{"roba"}, true, false}};
  for (const UnitChoice& choice : AllMultipliers()) {
    for (const bool is_signed : {false, true}) units.push_back({choice, is_signed, is_signed});
  }
  const auto evaluate = reinterpret_cast<const uint32_t* (*)(uint32_t, uint32_t)>(
      LoadVerilated({scratch_.Write("units.sv", AllUnitsSource(units)), "units", {}, R"(
#include "Vtop.h"
extern "C" const uint32_t* tpuvp_entry(uint32_t a, uint32_t b) {
  static Vtop& top = *new Vtop;
  top.a = a, top.b = b, top.eval();
  return top.results.data();
})"}));
  std::vector<Multiplier> multipliers;
  for (const Unit& unit : units) multipliers.emplace_back(unit.choice);
  const std::vector<UnitChoice> choices = AllAdders();
  const std::vector<Adder> adders(choices.begin(), choices.end());

  std::mt19937 random;
  for (uint32_t pair = 0; pair < 1 << 16; ++pair) {
    // The adders see random bits above the bytes.
    const uint32_t a = random() << 8 | pair >> 8, b = random() << 8 | (pair & 0xff);
    const uint32_t* result = evaluate(a, b);
    for (size_t i = 0; i < units.size(); ++i) {
      const int lhs = units[i].lhs_signed ? static_cast<int8_t>(a) : static_cast<uint8_t>(a);
      const int rhs = units[i].rhs_signed ? static_cast<int8_t>(b) : static_cast<uint8_t>(b);
      if (static_cast<int32_t>(*result++) == multipliers[i].Multiply(lhs, rhs)) continue;
      FAIL() << units[i].choice.kind << units[i].choice.bits << " of " << lhs << ", " << rhs;
    }
    for (size_t i = 0; i < adders.size(); ++i) {
      if (*result++ == adders[i].Add(a, b)) continue;
      FAIL() << choices[i].kind << choices[i].bits << " of " << a << ", " << b;
    }
  }
}

TEST_F(Rtl, AnExactArrayMatchesTheModelInCyclesAndValues) {
  const Words chip = Set({"mxu.rows=8", "mxu.cols=8", "mxu.count=1"});
  const Words rtl = Generate(Joined(chip, {"--no-synthesis"}));
  // Long enough for commands to queue up, and so to overlap in the array.
  WriteProduct(149, 29, 19, std::string(kAnyBytes) + kExact);
  ExpectAsTheModel(chip, rtl);
  ExpectAsTheModel(Joined(chip, Set({"mxu.weight_double_buffering=false"})), rtl);
  ExpectAsTheModel(Joined(chip, Set({"mxu.latch_cycles=3", "mxu.granule_rows=1"})), rtl);
  for (const int weight : {-128, 127}) {
    WriteProduct(1, 64, 8, fmt::format("inputs = {{ a = -128, b = {} }}\n{}", weight, kExact));
    ExpectAsTheModel(Joined(chip, Set({"mxu.granule_rows=1"})), rtl);
  }
  ExpectFailure(Joined(rtl, Set({"mxu.rows=8", "mxu.cols=16"})), 2, "is an array of 8 x 8, but");
  WriteProduct(8, 8, 8, "", "ui8");
  ExpectFailure(Joined(chip, rtl), 1, "was built for i8 by i8");
}

TEST_F(Rtl, AnApproximateArrayMatchesTheModelInCyclesAndValues) {
  const Words chip =
      Joined({"--chip", "edge"}, Set({"mxu.rows=5", "mxu.cols=3", "mxu.multiplier=mitchell",
                                      "mxu.adder=loa", "mxu.adder_bits=6"}));
  WriteProduct(20, 12, 7, "[inputs]\na = { integers = [0, 255] }\nb = { integers = [-128, 127] }",
               "ui8");
  ExpectAsTheModel(chip, Generate(Joined(chip, {"--no-synthesis", "--lhs", "u8"})));
  const double error = NumberIn("model/report.json", "/arithmetic_error/relative");
  EXPECT_GT(error, 0.01);
  EXPECT_EQ(NumberIn("rtl/report.json", "/arithmetic_error/relative"), error);
}

TEST_F(Rtl, AUsersArraySetsItsOwnPace) {
  const std::string name = "my $HOME 'array'; x.sv";
  scratch_.Write("body.svh",
                 ContentsOf(SourceFolder() / "tests/platform/studies/rtl/users_array.sv"));
  scratch_.Write(name, "`include \"body.svh\"\n");
  scratch_.Write(
      "chip.toml",
      fmt::format("extends = 'edge'\nmxu = {{ rows = 2, cols = 2, rtl = \"{}\" }}", name));
  const Words chip = {"--chip", PathOf("chip.toml")};
  const auto use_activations = [&](int value) {
    WriteProduct(6, 2, 2,
                 fmt::format("inputs = {{ a = {}, b = [1, -2, 3, 4] }}\n{}", value, kExact));
  };
  const auto cycles = [&](const Words& options) {
    const ToolResult result = RunProduct(options);
    EXPECT_EQ(result.status, 0) << result.err;
    return NumberIn("out/report.json", "/units/mxu/busy_cycles");
  };
  use_activations(-3);
  const double model = cycles(Joined(chip, Set({"mxu.rtl="})));
  EXPECT_EQ(cycles(chip), model + 10);
  EXPECT_EQ(cycles(Joined(chip, {"--timing-only"})), model + 10);
  use_activations(55);
  EXPECT_EQ(cycles(chip), model + 10 + 5);
  use_activations(66);
  ExpectFailure(chip, 1, PathOf("body.svh") + ":29: $stop");
  use_activations(77);
  ExpectFailure(chip, 1, "out_valid has not come in 16384 cycles");

  scratch_.Write(name, "module tpuvp_array(input clk);\n  assign = 1;\nendmodule\n");
  ExpectFailure(chip, 2, PathOf(name) + ":2:10: syntax error");
  scratch_.Write(name, "module tpuvp_array(input clk);\nendmodule\n");
  ExpectFailure(chip, 2, "needs a port 'reset'");
}

TEST_F(Rtl, AMissingToolIsNamed) {
  WriteProduct(8, 8, 8, "");
  const std::string path = std::getenv("PATH");
  setenv("PATH", scratch_.path().c_str(), 1);
  ExpectFailure(Generate({"--no-synthesis"}), 2, "Debian has it in the package verilator");
  const ToolResult result = RunTpuvp({"rtl", PathOf("array")});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("Debian has it in the package yosys"));
  setenv("PATH", path.c_str(), 1);
}

// Icarus starts at once, and its unknown values show a register that is used before it is set.
ToolResult RunTestbench(const ArraySpec& spec, const std::string& array) {
  const TemporaryFolder folder;
  const Testbench testbench = TestbenchFor(spec);
  folder.Write("array.sv", array);
  folder.Write("testbench.sv", testbench.source);
  folder.Write("tpuvp_array_tb.hex", testbench.vectors);
  const ToolResult built =
      RunTool({"iverilog", "-g2012", "array.sv", "testbench.sv"}, folder.path());
  EXPECT_TRUE(built.succeeded()) << built.err;
  return RunTool({"vvp", "a.out"}, folder.path());
}

TEST(RtlTestbench, PassesItsArray) {
  for (const ArraySpec& spec :
       {ArraySpec{}, ArraySpec{8, 8},
        ArraySpec{5, 3, 2, 2, 3, false, true, {"drum", 3}, {"heaa", 5}},
        ArraySpec{2, 7, 1, 2, 20, false, false, {"roba"}, {"truncated", 2}}}) {
    const ToolResult result = RunTestbench(spec, ArraySource(spec));
    EXPECT_TRUE(result.succeeded()) << result.out;
    EXPECT_THAT(result.out, HasSubstr("PASS"));
  }
}

TEST(RtlTestbench, FailsABrokenArray) {
  const ArraySpec spec = {3, 3};
  for (const auto& [right, wrong] : {std::pair("sum = a + b;", "sum = a ^ b;"),
                                     {"weight = latch ? staged : held", "weight = staged"},
                                     {"out_valid = under_way[LATENCY-1]", "out_valid = 0"}}) {
    const ToolResult result = RunTestbench(spec, Replaced(ArraySource(spec), right, wrong));
    EXPECT_FALSE(result.succeeded()) << wrong;
    EXPECT_THAT(result.out, HasSubstr("FAIL"));
  }
}

TEST(RtlSynthesis, AgreesWithYosysOnAWholeArray) {
  const ArraySpec spec = {4, 3, 2, 2, 2, true, true, {"drum", 3}, {"loa", 8}};
  const TemporaryFolder folder;
  folder.Write("array.sv", ArraySource(spec));
  const ToolResult result = RunTool(
      {"yosys", "-q", "-p",
       "read_verilog -sv array.sv; synth -top tpuvp_array; flatten; tee -o all select -count t:*; "
       "tee -o flip_flops select -count t:*DFF*; tee -o path ltp -noff"},
      folder.path());
  ASSERT_TRUE(result.succeeded()) << result.err;
  const std::string path = folder.Read("path");
  const Synthesis synthesis = Synthesise(spec);
  EXPECT_EQ(synthesis.flip_flops, std::stoll(folder.Read("flip_flops")));
  // Yosys maps a module a little differently in other company.
  EXPECT_NEAR(synthesis.cells() / std::stod(folder.Read("all")), 1, 0.03);
  EXPECT_NEAR(synthesis.logic_depth, std::stod(path.substr(path.find('=') + 1)), 3);
}

TEST_F(Rtl, TheSearchTakesTheSmallestWithinTheBudget) {
  Generate({"--chip", "edge", "--error-budget", "0.05%"});
  const boost::json::value report = boost::json::parse(ContentsOf(PathOf("array/rtl.json")));
  const double gates = NumberIn("array/rtl.json", "/synthesis/multiplier_gates") +
                       NumberIn("array/rtl.json", "/synthesis/adder_gates");
  const double error = NumberIn("array/rtl.json", "/relative_error");
  EXPECT_TRUE(error > 0 && error <= 5e-4) << error;
  for (const boost::json::value& variant : report.at("variants").as_array()) {
    EXPECT_LE(variant.at("relative_error").to_number<double>(), 5e-4);
    EXPECT_GE(variant.at("gates").to_number<double>(), gates);
  }
  EXPECT_THAT(ContentsOf(PathOf("array/tpuvp_array.sv")),
              HasSubstr(fmt::format("ADDER_BITS = {}\n", report.at("adder_bits").as_int64())));
  EXPECT_THAT(RunTpuvp({"rtl", PathOf("array"), "--error-budget", "0.02"}).err,
              HasSubstr("such as 2.5%"));
}

}  // namespace
}  // namespace tpuvp
