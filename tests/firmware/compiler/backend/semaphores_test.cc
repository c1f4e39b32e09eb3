#include "firmware/compiler/backend/semaphores.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bitset>
#include <deque>
#include <map>

#include "firmware/compiler/ir/tile/dma_queues.h"
#include "firmware/compiler/ir/tile/tile_text.h"
#include "firmware/compiler/ir/tile/walk.h"
#include "tests/firmware/compiler/backend/sketch.h"

namespace tpuvp::compiler {
namespace {

constexpr int kMxus = 2;
// A bit for each command of a run.
using Commands = std::bitset<4096>;

// Runs a program as the hardware promises to and no better, noting what each command is sure to
// come after. The cores go in step, since both run the same statements.
class Trace {
 public:
  struct Command {
    int core;
    QueueId queue;
    int statement;  // Counts the commands of the tile IR as they run.
    int kernel;
    std::vector<BufferUse> uses;
    Commands after;
  };

  Trace(const Program& program, int cores) : program_(program), cores_(cores) { Run(program.body); }

  const std::vector<Command>& commands() const { return commands_; }

  bool Balances() const {
    return std::all_of(signals_.begin(), signals_.end(), [](auto& s) { return s.second.empty(); });
  }

  // Of the first pair of commands that conflict and are not ordered.
  std::string Race() const {
    for (size_t later = 0; later < commands_.size(); ++later) {
      for (size_t earlier = 0; earlier < later; ++earlier) {
        if (commands_[later].after[earlier] || !Conflict(commands_[earlier], commands_[later]))
          continue;
        return std::to_string(earlier) + " and " + std::to_string(later);
      }
    }
    return "";
  }

 private:
  struct Queue {
    Commands awaited;
    Commands issued;
  };

  bool Conflict(const Command& a, const Command& b) const {
    if (a.statement == b.statement) return false;
    for (const BufferUse& x : a.uses) {
      for (const BufferUse& y : b.uses) {
        const Buffer& p = program_.buffers[x.buffer];
        const Buffer& q = program_.buffers[y.buffer];
        const bool visible =
            a.core == b.core || (p.space == MemorySpace::kHbm && a.kernel != b.kernel);
        if (visible && (x.writes || y.writes) && p.space == q.space &&
            p.offset < q.offset + q.bytes && q.offset < p.offset + p.bytes) {
          return true;
        }
      }
    }
    return false;
  }

  int64_t Evaluate(const Expr& expr) {
    if (const auto* b = expr.binary())
      return *Expr::Apply(b->op, Evaluate(b->left), Evaluate(b->right)).constant();
    return expr.variable() ? values_[expr.variable()->id] : *expr.constant();
  }

  Queue& QueueOf(int core, QueueId id) {
    const Queue& scalar = queues_[{core, kScalarQueue}];
    Queue& queue = queues_[{core, id}];
    queue.awaited |= scalar.awaited | scalar.issued;
    return queue;
  }

  void Issue(const Statement& statement, int core) {
    if (const auto* signal = std::get_if<Signal>(&statement.what)) {
      const Queue& queue = QueueOf(core, signal->queue);
      const int target = signal->peer.Is(kThisCore) ? core : 1 - core;
      const std::pair semaphore(target, Evaluate(signal->semaphore));
      const std::pair producer(core, signal->queue);
      EXPECT_EQ(producers_.try_emplace(semaphore, producer).first->second, producer);
      signals_[semaphore].push_back(queue.awaited | queue.issued);
    } else if (const auto* wait = std::get_if<Wait>(&statement.what)) {
      std::deque<Commands>& sent = signals_[{core, Evaluate(wait->semaphore)}];
      ASSERT_FALSE(sent.empty()) << "a wait before its signal";
      QueueOf(core, wait->queue).awaited |= sent.front();
      sent.pop_front();
    } else {
      const std::vector<BufferUse> uses = BufferUsesOf(statement);
      for (int i = 0; i < (IsMxuQueue(uses[0].unit) ? kMxus : 1); ++i) {
        const QueueId id = uses[0].unit + i;
        Queue& queue = QueueOf(core, id);
        commands_.push_back({core, id, statements_, kernels_, uses,
                             IsDmaQueue(id) ? queue.awaited : queue.awaited | queue.issued});
        queue.issued.set(commands_.size() - 1);
      }
    }
  }

  void Run(const Block& block) {
    for (const Statement& statement : block) {
      std::visit(
          Overloaded{
              [&](const Assign& a) { values_[a.variable.id] = Evaluate(a.value); },
              [&](const If& i) { Run(Evaluate(i.condition) != 0 ? i.then_body : i.else_body); },
              [&](const Kernel& kernel) {
                ++kernels_;
                Run(kernel.body);
              },
              [&](const For& loop) {
                int64_t& i = values_[loop.variable.id];
                for (i = Evaluate(loop.begin); i < Evaluate(loop.end); ++i) Run(loop.body);
              },
              [&](const While& loop) {
                for (Run(loop.head); Evaluate(loop.condition) != 0; Run(loop.head)) Run(loop.body);
              },
              [&](const auto&) {
                ++statements_;
                for (int core = 0; core < cores_; ++core) Issue(statement, core);
              },
          },
          statement.what);
    }
  }

  const Program& program_;
  int cores_;
  int statements_ = 0;
  int kernels_ = 0;
  std::map<int, int64_t> values_;
  std::map<std::pair<int, QueueId>, Queue> queues_;
  std::map<std::pair<int, int64_t>, std::deque<Commands>> signals_;
  std::map<std::pair<int, int64_t>, std::pair<int, QueueId>> producers_;
  std::vector<Command> commands_;
};

class Semaphores : public testing::Test, protected Sketch {
 protected:
  BufferId At(MemorySpace space, int64_t offset, int64_t bytes = 1) {
    const BufferId id = Add(space, bytes);
    program.buffers[id].offset = offset;
    return id;
  }
  BufferId Anywhere(MemorySpace space) { return At(space, Pick(8), 1 + Pick(3)); }

  Statement RandomCommand() {
    const BufferId vmem = Anywhere(MemorySpace::kVmem);
    switch (Pick(6)) {
      case 0:
        return VectorOf(vmem, Anywhere(MemorySpace::kVmem));
      case 1:
        return MatmulOf(vmem, Anywhere(MemorySpace::kVmem));
      case 2:
        return CopyOf(Pick(3), vmem,
                      Anywhere(Pick(3) == 0 ? MemorySpace::kScalar : MemorySpace::kHbm));
      case 3:
        return {Load{NewVariable(), View{Anywhere(MemorySpace::kScalar)}}};
      default:
        return CopyOf(Pick(3), Anywhere(MemorySpace::kHbm), vmem);
    }
  }

  Block RandomBlock(int depth, bool in_kernel) {
    Block block;
    for (int count = 1 + Pick(3); count > 0; --count) {
      const auto inner = [&] { return RandomBlock(depth - 1, in_kernel); };
      const Variable counter = NewVariable();
      const int kind = depth > 0 ? Pick(6) : -1;
      if (kind == 0) {
        block.push_back(Loop(Pick(3), inner()));
      } else if (kind == 1) {
        block.push_back({Assign{coin_, (Expr(coin_) * 5 + Pick(7)) % 11}});
        block.push_back({If{Expr(coin_) & 1, inner(), inner()}});
      } else if (kind == 2) {
        While loop{inner(), counter, inner()};
        loop.body.push_back({Assign{counter, Expr(counter) - 1}});
        Append({{Assign{counter, Pick(3)}}, {loop}}, block);
      } else {
        block.push_back(in_kernel ? RandomCommand() : KernelOf(RandomBlock(depth - 1, true)));
      }
    }
    return block;
  }

  // Weights go through two slots into the MXUs.
  Statement PipelinedKernel(BufferId weights, int64_t vmem_offset, int tiles) {
    const BufferId ring = At(MemorySpace::kVmem, vmem_offset);
    const Variable i = NewVariable();
    const Statement product = MatmulOf(ring, At(MemorySpace::kVmem, vmem_offset + 1));
    const Block stages = {{If{Less(i, tiles), {CopyOf(0, weights, ring)}}},
                          {If{Less(0, i), {product}}}};
    return KernelOf({{For{For::Kind::kPipelined, i, 0, tiles + 1, stages}}});
  }

  const Variable coin_ = NewVariable();
};

TEST_F(Semaphores, OrderEveryConflictOfRandomPrograms) {
  int racy_without = 0;
  for (int seed = 0; seed < 150; ++seed) {
    const int cores = 1 + seed % 2;
    program.body = RandomBlock(3, false);
    racy_without += Trace(program, cores).Race().empty() ? 0 : 1;
    InsertSemaphores(program, cores, kMxus);
    const Trace trace(program, cores);
    ASSERT_EQ(trace.Race(), "") << ToString(program.body, program);
    ASSERT_TRUE(trace.Balances()) << ToString(program.body, program);
  }
  EXPECT_GT(racy_without, 100);
}

TEST_F(Semaphores, LeaveOutWhatIsImplied) {
  const BufferId hbm = At(MemorySpace::kHbm, 0);
  const BufferId in = At(MemorySpace::kVmem, 0);
  const BufferId out = At(MemorySpace::kVmem, 1);
  // The store overwrites what the load read, and the core waits for all three.
  program.body = {CopyOf(0, hbm, in), VectorOf(in, out), CopyOf(1, out, hbm)};
  EXPECT_EQ(InsertSemaphores(program, 1, kMxus), 3);
  EXPECT_EQ(Trace(program, 1).Race(), "");
}

TEST_F(Semaphores, PipelinesOverlapStagesAndKernels) {
  const BufferId weights = At(MemorySpace::kHbm, 0);
  program.body = {PipelinedKernel(weights, 0, 3), PipelinedKernel(weights, 2, 3)};
  InsertSemaphores(program, 1, kMxus);
  const Trace trace(program, 1);
  EXPECT_TRUE(trace.Balances());
  std::vector<size_t> loads;
  std::vector<size_t> products;
  for (size_t i = 0; i < trace.commands().size(); ++i) {
    if (trace.commands()[i].queue == DmaQueue(0)) loads.push_back(i);
    if (trace.commands()[i].queue == MxuQueue(1)) products.push_back(i);
  }
  ASSERT_EQ(loads.size(), 6U);
  const auto follows = [&](size_t later, size_t earlier) {
    return trace.commands()[later].after[earlier];
  };
  for (size_t tile = 0; tile < 6; ++tile) EXPECT_TRUE(follows(products[tile], loads[tile]));
  EXPECT_TRUE(follows(loads[2], products[0]));
  EXPECT_TRUE(follows(loads[5], products[3]));
  EXPECT_FALSE(follows(products[0], loads[1]));
  EXPECT_FALSE(follows(loads[2], products[1]));
  // Both slots of the second kernel fill while the first still computes.
  EXPECT_FALSE(follows(loads[4], products[1]));
}

TEST_F(Semaphores, AKernelCanStartAfterBothCoresKernelsWhileWeightsStillArrive) {
  const BufferId hbm = At(MemorySpace::kHbm, 0);
  for (const int queue : {kLoadQueue, kWeightQueue, kStoreQueue})
    program.body.push_back(KernelOf({CopyOf(queue, hbm, At(MemorySpace::kVmem, queue))}));
  std::get<Kernel>(program.body[2].what).after_all = true;
  InsertSemaphores(program, 2, kMxus);
  EXPECT_EQ(Trace(program, 2).commands().back().after, Commands(0b11));
}

}  // namespace
}  // namespace tpuvp::compiler
