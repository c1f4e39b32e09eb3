#include "firmware/compiler/passes/order/order.h"

#include <gtest/gtest.h>

#include "models/arch/chip/chip_loader.h"
#include "tests/firmware/compiler/backend/sketch.h"

namespace tpuvp::compiler {
namespace {

// A v5e copies this in about 4,000 cycles.
constexpr int64_t kMib = 1 << 20;

class Order : public testing::Test, public Sketch {
 protected:
  Order() { program.reserved_semaphores = 1; }

  BufferId Tensor(int64_t bytes = kMib) { return Add(MemorySpace::kHbm, bytes); }
  void Compute(const char* name, BufferId from, BufferId to) {
    program.body.push_back({Kernel{name, {CopyOf(0, from, to)}}});
  }
  void Send(const char* name, BufferId from, BufferId to, double cycles, int queue = 4) {
    program.body.push_back(
        {Kernel{name, {{Exchange{DmaQueue(queue), {from}, {to}, {{0, cycles}}}}}}});
  }
  // A collective with work beside it is named where it starts and where it ends.
  std::string Names(OrderGoal goal = OrderGoal::kOverlap) {
    OrderStatements(program, goal, Machine(LoadChip("v5e")));
    std::string names;
    for (const Statement& statement : program.body) {
      const auto* kernel = std::get_if<Kernel>(&statement.what);
      if (kernel && kernel->comment.size() == 1 &&
          (names.empty() || names.back() != kernel->comment[0]))
        names += kernel->comment;
    }
    return names;
  }
};

TEST_F(Order, AnExchangeStartsEarlyAndIndependentWorkFillsItsFlight) {
  const BufferId x = Tensor(), y = Tensor(), sum = Tensor();
  Compute("a", Tensor(), Tensor());
  Compute("b", x, y);
  Send("X", y, sum, 1e6);
  Compute("c", sum, Tensor());
  Compute("d", x, Tensor());
  EXPECT_EQ(Names(), "bXadXc");
}

TEST_F(Order, OnlyAsMuchWorkAsTheFlightHidesIsMoved) {
  const BufferId sum = Tensor();
  Send("X", Tensor(), sum, 100);
  Compute("a", sum, Tensor());
  Compute("b", Tensor(), Tensor());
  Compute("c", Tensor(), Tensor());
  EXPECT_EQ(Names(), "XbXac");
}

TEST_F(Order, AnExchangeDoesNotOverwriteWhatIsStillToBeRead) {
  const BufferId x = Tensor();
  Compute("a", x, Tensor());
  Send("X", Tensor(), x, 1e6);
  EXPECT_EQ(Names(), "aX");
}

TEST_F(Order, ExchangesOnOtherQueuesFlyTogether) {
  Send("X", Tensor(), Tensor(), 1e4);
  Send("Y", Tensor(), Tensor(), 1e4);
  Send("Z", Tensor(), Tensor(), 3e4, /*queue=*/6);
  EXPECT_EQ(Names(), "XZXYZ");
}

TEST_F(Order, AGatherStartsJustInTime) {
  const BufferId whole = Tensor();
  for (const char* name : {"a", "b", "c"}) Compute(name, Tensor(), Tensor());
  Send("X", Tensor(kMib / 8), whole, 1000);
  Compute("d", whole, Tensor());
  EXPECT_EQ(Names(), "abXcXd");
}

TEST_F(Order, ForLeastMemoryEachLargeTensorEndsBeforeTheNextBegins) {
  const BufferId x = Tensor(64 * kMib), y = Tensor(64 * kMib);
  Compute("a", Tensor(), x);
  Compute("b", Tensor(), y);
  Compute("c", x, Tensor());
  Compute("d", y, Tensor());
  EXPECT_EQ(Names(OrderGoal::kLeastMemory), "acbd");
}

}  // namespace
}  // namespace tpuvp::compiler
