#pragma once

#include <deque>
#include <map>
#include <vector>

#include "models/arch/isa/commands/dma.h"
#include "models/arch/isa/commands/matmul.h"
#include "models/arch/isa/commands/vector.h"
#include "models/kernel/queue_unit.h"

namespace tpuvp {

// Stands in for the scalar core and the semaphores of one unit.
//
//   RunContext run(1000);
//   Mxu mxu("mxu", {&run}, ...);
//   UnitBench bench("bench", mxu);
//   const Command& command = bench.Matmul(MxuQueue(0), descriptor);  // Arrives in cycle 1.
//   sc_core::sc_start();
//   EXPECT_EQ(command.end_cycle, ...);
class UnitBench : public Block {
 public:
  struct Landed {
    SyncRequest signal;
    Cycle cycle;
  };

  UnitBench(const sc_core::sc_module_name& name, QueueUnit& unit);

  // Entries are issued in cycle 0 until this says otherwise, and later if their queue is full.
  void IssueFrom(Cycle cycle) { issue_cycle_ = cycle; }

  template <typename Descriptor>
  const Command& Queue(const CommandInfo& info, QueueId queue, const Descriptor& descriptor) {
    Command& command = Add(info.kind, queue);
    Append(command, descriptor);
    return command;
  }
  const Command& Matmul(QueueId queue, const MatmulDescriptor& descriptor) {
    return Queue(kMatmulCommand, queue, descriptor);
  }
  const Command& Dma(QueueId queue, const DmaDescriptor& descriptor) {
    return Queue(kDmaCommand, queue, descriptor);
  }
  // Sets the descriptor's two counts.
  const Command& Vector(VectorDescriptor descriptor, VectorProgramWords program,
                        const std::vector<VectorOperand>& operands,
                        const std::vector<uint32_t>& parameters = {});
  void Wait(QueueId queue, SemaphoreId semaphore, uint32_t count = 1);
  void Signal(QueueId queue, SemaphoreId semaphore, uint32_t count = 1);
  // A signal from the scalar core, which lands in this cycle.
  void SignalAt(Cycle cycle, SemaphoreId semaphore, uint32_t count = 1);

  // Every signal, whatever its peer.
  const std::vector<Landed>& signals() const { return signals_; }
  // Whether every entry has ended.
  bool done() const { return credited_ == entries_.size(); }

 private:
  template <typename Part>
  static void Append(Command& command, const Part& part) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(&part);
    command.descriptor.insert(command.descriptor.end(), bytes, bytes + sizeof part);
  }
  Command& Add(EntryKind kind, QueueId queue);
  Cycle Step(Cycle now) override;
  void Synchronise(Cycle now);

  Initiator<Issue, Credit> commands_{"commands", *this};
  Target<SyncRequest, Grant> semaphores_{"semaphores", *this};
  std::deque<Command> entries_;
  Cycle issue_cycle_ = 0;
  size_t issued_ = 0;
  size_t credited_ = 0;
  std::map<QueueId, int> depths_;
  std::map<SemaphoreId, uint64_t> values_;
  std::map<QueueId, SyncRequest> waits_;
  std::vector<Landed> signals_;
};

}  // namespace tpuvp
