// Hand-written tile IR goes through every pass of the back end, and runs on the platform.

#include <gtest/gtest.h>

#include <cstring>
#include <limits>

#include "firmware/assembler/assembler.h"
#include "firmware/compiler/backend/assembly.h"
#include "firmware/compiler/backend/buffers.h"
#include "firmware/compiler/backend/copies.h"
#include "firmware/compiler/backend/dead_assignments.h"
#include "firmware/compiler/backend/semaphores.h"
#include "firmware/compiler/ir/tile/tile_text.h"
#include "firmware/compiler/ir/tile/walk.h"
#include "firmware/elf/elf_reader.h"
#include "models/arch/chip/chip_loader.h"
#include "models/arch/chip/topology.h"
#include "platform/analysis/checks/checker.h"
#include "platform/system/system.h"
#include "tests/firmware/compiler/backend/sketch.h"

namespace tpuvp::compiler {
namespace {

class Firmware : public testing::Test, protected Sketch {
 protected:
  BufferId RandomConstant(int64_t bytes) {
    const BufferId id = Add(MemorySpace::kHbm, bytes);
    while (bytes-- > 0) program.buffers[id].contents += static_cast<char>(random());
    return id;
  }
  BufferId Result(int64_t bytes) {
    const BufferId id = Add(MemorySpace::kHbm, bytes);
    program.buffers[id].live_at_end = true;
    return id;
  }
  BufferId Loaded(BufferId constant) {
    const BufferId id = Add(MemorySpace::kVmem, program.buffers[constant].bytes);
    program.body.push_back(CopyOf(0, constant, id));
    return id;
  }
  static Statement Mark(BufferId result, const Expr& at, uint32_t byte) {
    return {Copy{0, 1, {}, {}, byte, View{result, at}}};
  }
  static Statement Check(const Expr& holds, BufferId result, int at) {
    return {If{holds, {Mark(result, at, 'y')}, {Mark(result, at, 'n')}}};
  }

  void Run(const std::vector<std::string>& settings = {}) {
    const ChipConfig chip = LoadChip("v5e", settings);
    FitCopies(program);
    ASSERT_FALSE(PlaceBuffers(program, {1 << 16, 1 << 20, 0, 1 << 20}));
    InsertSemaphores(program, 1, chip.mxu.count);
    homes_ = AllocateRegisters(program);
    image_ = ReadElf(WriteFirmware(program, homes_, chip).Assemble("test.s"), "test.elf");
    SystemOptions options;
    options.make_checker = MakeChecker;
    options.jitter = {1, 300};
    system_.emplace(chip, Topology(), image_, options);
    system_->Run();
    ASSERT_EQ(system_->outcome().failure_message, "");
    EXPECT_TRUE(system_->SemaphoresOf(0, 0).empty());
  }

  std::string BytesIn(BufferId id) {
    std::string bytes(program.buffers[id].bytes, '?');
    EXPECT_TRUE(
        system_->Read(0, 0, kHbmBase + program.buffers[id].offset, bytes.data(), bytes.size()));
    return bytes;
  }

  int64_t RandomNumber() {
    constexpr int64_t kEdges[] = {0,
                                  1,
                                  -1,
                                  2,
                                  8,
                                  -7,
                                  63,
                                  2047,
                                  2048,
                                  -2049,
                                  1 << 20,
                                  int64_t{1} << 40,
                                  std::numeric_limits<int64_t>::min()};
    return Pick(4) == 0 ? static_cast<int64_t>(random()) : kEdges[Pick(std::size(kEdges))];
  }

  // An expression of the variables, and the same of their values, which folds to a constant.
  std::pair<Expr, Expr> RandomExpr(int depth, const std::vector<Assign>& variables) {
    if (depth == 0 || Pick(5) == 0) {
      const Assign& leaf = variables[Pick(variables.size())];
      return {Pick(3) == 0 ? leaf.value : Expr(leaf.variable), leaf.value};
    }
    const auto op = static_cast<ScalarOp>(Pick(static_cast<int>(ScalarOp::kBelow) + 1));
    const auto left = RandomExpr(depth - 1, variables);
    const auto right = RandomExpr(depth - 1, variables);
    return {Expr::Apply(op, left.first, right.first), Expr::Apply(op, left.second, right.second)};
  }

  Homes homes_;
  ProgramImage image_;
  std::optional<System> system_;
};

TEST_F(Firmware, ComputesExpressionsOfMoreVariablesThanRegisters) {
  constexpr int kExprs = 1500;
  const BufferId result = Result(2 * kExprs);
  std::vector<Assign> variables;
  while (variables.size() < 40) {
    program.body.push_back({variables.emplace_back(Assign{NewVariable(), RandomNumber()})});
  }
  for (int i = 0; i < kExprs; ++i) {
    const auto [expr, value] = RandomExpr(1 + Pick(4), variables);
    program.body.push_back(Check(value.Is(0) ? Not(expr) : expr, result, 2 * i));
    Assign& target = variables[Pick(variables.size())];
    program.body.push_back({Assign{target.variable, expr}});
    program.body.push_back(Check(Equal(target.variable, value), result, 2 * i + 1));
    target.value = RandomNumber();
    program.body.push_back({target});
  }
  Run();
  EXPECT_GT(homes_.slot_count, 20);
  EXPECT_EQ(BytesIn(result).find_first_not_of('y'), std::string::npos);
}

TEST_F(Firmware, DividesTowardZeroOnBothSidesOfAGuard) {
  constexpr int kFirst = -6;
  constexpr int kCount = 16;
  const BufferId result = Result(2 * kCount);
  const Variable i = NewVariable();
  const Variable late = NewVariable();
  const Expr at = (Expr(i) - kFirst) * 2;
  // A fill can only write a constant.
  const auto mark = [&](const Expr& value, const Expr& place) {
    Block marks;
    for (int byte = -9; byte <= 9; ++byte)
      marks.push_back({If{Equal(value, byte), {Mark(result, place, byte)}}});
    return marks;
  };
  const Block quotient = mark((Expr(i) - 3) / 4, at);
  Block body = mark(Expr(late) % 4, at + 1);
  Append({{If{Not(Less(Expr(i) - 3, 0)), quotient, quotient}}, {Assign{late, Expr(late) - 1}}},
         body);
  program.body = {{Assign{late, 5}}, {For{For::Kind::kSerial, i, kFirst, kFirst + kCount, body}}};
  Run();
  std::string expected;
  for (int step = 0; step < kCount; ++step) {
    expected += {static_cast<char>((kFirst + step - 3) / 4), static_cast<char>((5 - step) % 4)};
  }
  EXPECT_EQ(BytesIn(result), expected);
  const std::string text = ToString(program);
  EXPECT_NE(text.find("((i2 + -3) >> 2)"), std::string::npos) << text;
}

TEST_F(Firmware, KeepsOnlyAssignmentsThatAreRead) {
  const Variable unread = NewVariable();
  const Variable carried = NewVariable();
  const Statement use = Mark(Result(8), carried, 0);
  program.body = {{Assign{carried, 7}},
                  {Assign{carried, 0}},
                  Loop(3, {use, {If{carried, {{Assign{unread, 1}}}}}, {Assign{carried, 2}}}),
                  {Assign{carried, 3}}};
  DropDeadAssignments(program);
  EXPECT_EQ(ToString(program.body, program), R"(i3 = 0
serial for i4 from 0 to 3:
  dma0 copy [] x 1 bytes to b.0 + i3 [] from 0x0
  i3 = 2
)");
}

TEST_F(Firmware, LoopsOverMoreCodeThanAJumpReaches) {
  const BufferId result = Result(1);
  const Variable sum = NewVariable();
  const Variable left = NewVariable();
  constexpr int64_t kTerm = 0x123456789abcdef;
  constexpr int64_t kTerms = 32000;
  While loop{{}, left, Block(kTerms, {Assign{sum, (Expr(sum) ^ kTerm ^ kTerm) + 1}})};
  loop.body.push_back({Assign{left, Expr(left) - 1}});
  program.body = {
      {Assign{sum, 0}}, {Assign{left, 2}}, {loop}, Check(Equal(sum, 2 * kTerms), result, 0)};
  Run();
  EXPECT_GT(image_.segments.at(0).size_bytes, 1U << 20);
  EXPECT_EQ(BytesIn(result), "y");
}

TEST_F(Firmware, LoadsIndicesAndEvaluatesBoundsOnce) {
  const BufferId result = Result(5);
  const BufferId table = Add(MemorySpace::kScalar, 4);
  program.buffers[table].contents = {'\x03', '\xfe', '\xff', '\xff'};
  const Variable count = NewVariable();
  const Variable negative = NewVariable();
  const Variable i = NewVariable();
  program.body = {
      {Load{count, View{table}, ElementType::kU8}},
      {Load{negative, View{table, count - Expr(2)}, ElementType::kI8}},
      {Copy{0, 1, {5}, {}, '.', View{result, 0, {1}}}},
      {For{For::Kind::kIndependent, i, 0, count, {Mark(result, i, 'x'), {Assign{count, 0}}}}},
      Check(Equal(negative, -2), result, 4)};
  Run();
  EXPECT_EQ(BytesIn(result), "xxx.y");
}

TEST_F(Firmware, CopiesAlongSevenAxes) {
  const std::vector<int64_t> extents = {2, 3, 2, 4, 2, 3, 5};
  constexpr int64_t kElements = 1440;
  const BufferId source = RandomConstant(2 * kElements);
  const BufferId result = Result(2 * kElements);
  // Row-major to column-major.
  Copy copy{1, 2, {extents.begin(), extents.end()}, View{source}, 0, View{result}};
  int64_t below = 1;
  for (const int64_t extent : extents) {
    copy.destination.strides.push_back(2 * below);
    copy.source->strides.push_back(2 * kElements / (below *= extent));
  }
  program.body = {{copy}};
  Run();
  std::string expected;
  for (int64_t element = 0; element < kElements; ++element) {
    int64_t from = 0;
    int64_t rest = element;
    for (size_t axis = 0; axis < extents.size(); rest /= extents[axis++]) {
      from += rest % extents[axis] * copy.source->strides[axis];
    }
    expected += program.buffers[source].contents.substr(from, 2);
  }
  EXPECT_EQ(BytesIn(result), expected);
}

TEST_F(Firmware, JoinsContiguousAxesIntoOneRow) {
  const View view{Add(MemorySpace::kHbm, 4096), 0, {4, 1024, 24}};
  program.body = {{Copy{0, 4, {6, 3, 5}, view, 0, view}}};
  FitCopies(program);
  const Copy& fitted = std::get<Copy>(program.body[0].what);
  EXPECT_TRUE(fitted.extents.at(0).Is(30));
  EXPECT_EQ(fitted.destination.strides, (std::vector<int64_t>{4, 1024}));
}

TEST_F(Firmware, DealsProductsOfAnyShapeOverTheMxus) {
  std::vector<std::pair<BufferId, std::vector<int32_t>>> expected;
  for (int trial = 0; trial < 60; ++trial) {
    const int64_t batch = 1 + Pick(3);
    const int64_t m = 1 + Pick(12);
    const int64_t n = 1 + Pick(40);
    const int64_t k = 1 + Pick(30);
    const BufferId lhs = RandomConstant(batch * m * k);
    const BufferId rhs = RandomConstant(batch * k * n);
    const auto matrices = [&](BufferId buffer, int64_t rows, int64_t columns) {
      const bool transposed = Pick(2) == 0;
      return View{
          Loaded(buffer), 0, {rows * columns, transposed ? 1 : columns, transposed ? rows : 1}};
    };
    const BufferId acc = Add(MemorySpace::kVmem, 4 * batch * m * n);
    const Variable pass = NewVariable();
    const Matmul matmul{View{acc, 0, {4 * m * n, 4 * n, 4}},
                        matrices(lhs, m, k),
                        matrices(rhs, k, n),
                        ElementType::kI8,
                        ElementType::kI8,
                        1,
                        batch,
                        m,
                        n,
                        k,
                        pass,
                        2 + Pick(12),
                        16,
                        8};
    auto& [result, sums] = expected.emplace_back(Result(4 * batch * m * n), batch * m * n);
    Append({{For{For::Kind::kSerial, pass, 0, 2, {{matmul}}}}, CopyOf(1, acc, result)},
           program.body);

    const auto at = [&](BufferId id, const View& view, int64_t b, int64_t row, int64_t column) {
      return static_cast<int8_t>(
          program.buffers[id]
              .contents[b * view.strides[0] + row * view.strides[1] + column * view.strides[2]]);
    };
    for (int64_t i = 0; i < batch * m * n * k; ++i) {
      const int64_t cell = i / k;
      const int64_t b = cell / n / m;
      sums[cell] +=
          2 * at(lhs, matmul.lhs, b, cell / n % m, i % k) * at(rhs, matmul.rhs, b, i % k, cell % n);
    }
  }
  Run({"mxu.count=3", "mxu.rows=8", "mxu.cols=16", "core.queue_depth=2"});
  for (const auto& [result, sums] : expected) {
    std::vector<int32_t> found(sums.size());
    std::memcpy(found.data(), BytesIn(result).data(), 4 * found.size());
    EXPECT_EQ(found, sums);
  }
}

}  // namespace
}  // namespace tpuvp::compiler
