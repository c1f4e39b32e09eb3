#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <vector>

#include "firmware/compiler/ir/tile/tile_ir.h"
#include "firmware/compiler/kernels/machine.h"

namespace tpuvp::compiler::order {

int64_t FlightCycles(const Exchange& exchange);

// Writes a block in which collectives are in flight while other statements run.
//
// One core issues everything, to short queues that keep their order, so a collective cannot be
// issued at once and left to itself. Each of its steps is due at a time on a clock of estimated
// cycles, and is issued when the work beside it has come that far: between kernels, or between the
// turns of their loops. Two empty exchanges, before the first step and after the last, claim its
// buffers.
class Flights {
 public:
  Flights(Program& program, const Machine& machine) : program_(program), machine_(machine) {}

  bool empty() const { return flights_.empty(); }
  // Whether its queues will be free within so many cycles, and its scratch fits.
  bool CanLaunch(const Exchange& exchange, int64_t cycles) const;
  // It must have a FlightOf.
  void Launch(int name, Statement collective);
  // Any other statement, which takes about so long.
  void Run(Statement statement, int64_t cycles);
  // Until the next flight ends.
  void Await();

  // The names of the flights that have ended since the last call.
  std::vector<int> TakeEnded() { return std::move(ended_); }
  Block Finish() { return std::move(block_); }

 private:
  // Step i is due at start + i * pitch. It is all of the body, or a turn of its one loop.
  struct Leg {
    Block body;
    int64_t start = 0;
    int64_t pitch = 1;
    int64_t steps = 1;

    int64_t DueAt(int64_t step) const { return start + step * pitch; }
    int64_t StepsBefore(int64_t time) const;
    Block Steps(const Expr& first, const Expr& end) const;
  };

  struct Flight {
    int name = 0;
    Statement whole;
    QueueId gate = 0;
    int64_t scratch_bytes = 0;
    // Arithmetic that its legs share.
    Block setup;
    std::vector<Leg> legs;
    int64_t end = 0;
    bool has_begun = false;
  };

  int64_t ScratchBytes(const Exchange& exchange) const;
  int64_t FreeAt(QueueId gate) const;
  // From now up to `end`.
  int64_t StepsUntil(int64_t end, const Flight& flight) const;
  bool UsesBothTracks(int64_t end) const;

  void AppendPart(const Flight& flight, Block body);
  void Claim(Flight& flight, Block body);
  void BeginUntil(int64_t end);
  void Reach(int64_t time);
  // Code that moves a clock on by `cycles`, but not past `end`, and issues the steps that it
  // passes.
  Block Tick(Variable clock, int64_t cycles, int64_t end);
  void AddTicks(Statement& host, Variable clock, int64_t end);
  void IssueUntil(int64_t end);

  Program& program_;
  const Machine& machine_;
  Block block_;
  // All steps that were due before it have been issued.
  int64_t now_ = 0;
  // In the order of their launches.
  std::list<Flight> flights_;
  std::vector<int> ended_;
};

}  // namespace tpuvp::compiler::order
