#include "firmware/compiler/passes/order/overlap.h"

#include <gtest/gtest.h>

#include "models/arch/chip/chip_loader.h"
#include "tests/firmware/compiler/backend/sketch.h"

namespace tpuvp::compiler {
namespace {

class Overlap : public testing::Test, public Sketch {
 protected:
  Overlap() { program.reserved_semaphores = 1; }

  BufferId Tensor() { return Add(MemorySpace::kHbm, 1024); }
  void Compute(const char* name, BufferId from, BufferId to) {
    program.body.push_back({Kernel{name, {CopyOf(0, from, to)}}});
  }
  void Send(const char* name, BufferId from, BufferId to, double flight_cycles) {
    program.body.push_back(
        {Kernel{name, {{Exchange{kFirstDmaQueue, {from}, {to}, flight_cycles}}}}});
  }
  std::string Order() {
    OverlapExchanges(program, Machine(LoadChip("v5e")));
    std::string names;
    for (const Statement& statement : program.body)
      names += std::get<Kernel>(statement.what).comment;
    return names;
  }
};

TEST_F(Overlap, AnExchangeStartsEarlyAndIndependentWorkFillsItsFlight) {
  const BufferId x = Tensor(), y = Tensor(), sum = Tensor();
  Compute("a", Tensor(), Tensor());
  Compute("b", x, y);
  Send("X", y, sum, 1e6);
  Compute("c", sum, Tensor());
  Compute("d", x, Tensor());
  EXPECT_EQ(Order(), "bXadc");
}

TEST_F(Overlap, OnlyAsMuchWorkAsTheFlightHidesIsMoved) {
  const BufferId sum = Tensor();
  Send("X", Tensor(), sum, 1);
  Compute("a", sum, Tensor());
  Compute("b", Tensor(), Tensor());
  Compute("c", Tensor(), Tensor());
  EXPECT_EQ(Order(), "Xbac");
}

TEST_F(Overlap, AnExchangeDoesNotOverwriteWhatIsStillToBeRead) {
  const BufferId x = Tensor();
  Compute("a", x, Tensor());
  Send("X", Tensor(), x, 1e6);
  EXPECT_EQ(Order(), "aX");
}

}  // namespace
}  // namespace tpuvp::compiler
