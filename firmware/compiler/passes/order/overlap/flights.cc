#include "firmware/compiler/passes/order/overlap/flights.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <utility>

#include "firmware/compiler/ir/tile/walk.h"
#include "firmware/compiler/kernels/emitter.h"
#include "firmware/compiler/passes/order/dependences.h"
#include "firmware/compiler/passes/order/overlap/estimates.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler::order {
namespace {

// Of VMEM, for the scratch of all flights together.
constexpr int64_t kScratchShare = 4;

Block OnFirstCore(Block body, const Machine& machine) {
  Block block;
  AppendIf(machine.cores > 1 ? Not(kCoreIndex) : 1, std::move(body), block);
  return block;
}

Statement StepsOf(QueueId gate, Block body, uint64_t region_id) {
  return {Exchange{gate, {}, {}, {}, std::move(body), region_id}};
}

}  // namespace

int64_t FlightCycles(const Exchange& exchange) {
  double cycles = 0;
  for (const Exchange::Leg& leg : exchange.legs) cycles += leg.cycles;
  return std::llround(cycles);
}

int64_t Flights::Leg::StepsBefore(int64_t time) const {
  return time <= start ? 0 : std::min(steps, CeilDiv(time - start, pitch));
}

Block Flights::Leg::Steps(const Expr& first, const Expr& end) const {
  Block code = body;
  if (steps > 1) {
    For& loop = std::get<For>(code[0].what);
    loop.end = end + loop.begin;
    loop.begin = first + loop.begin;
  }
  return code;
}

int64_t Flights::ScratchBytes(const Exchange& exchange) const {
  int64_t bytes = 0;
  for (const BufferId id : exchange.writes) {
    if (program_.buffers[id].space == MemorySpace::kVmem) bytes += program_.buffers[id].bytes;
  }
  return bytes;
}

int64_t Flights::FreeAt(QueueId gate) const {
  int64_t time = now_;
  for (const Flight& flight : flights_) {
    if (flight.gate == gate) time = flight.end;
  }
  return time;
}

int64_t Flights::StepsUntil(int64_t end, const Flight& flight) const {
  int64_t steps = 0;
  for (const Leg& leg : flight.legs) steps += leg.StepsBefore(end) - leg.StepsBefore(now_);
  return steps;
}

bool Flights::UsesBothTracks(int64_t end) const {
  std::set<QueueId> gates;
  for (const Flight& flight : flights_) {
    if (StepsUntil(end, flight) > 0) gates.insert(flight.gate);
  }
  return gates.size() > 1;
}

bool Flights::CanLaunch(const Exchange& exchange, int64_t cycles) const {
  int64_t bytes = ScratchBytes(exchange);
  for (const Flight& flight : flights_) bytes += flight.scratch_bytes;
  return FreeAt(exchange.gate) <= now_ + cycles &&
         (empty() || bytes <= machine_.vmem_bytes / kScratchShare);
}

void Flights::Launch(int name, Statement collective) {
  Flight flight{name, std::move(collective)};
  const Exchange& exchange = *FlightOf(flight.whole);
  flight.gate = exchange.gate;
  flight.scratch_bytes = ScratchBytes(exchange);
  flight.end = FreeAt(exchange.gate);
  size_t next = 0;
  for (const Exchange::Leg& given : exchange.legs) {
    Leg& leg = flight.legs.emplace_back(Leg{{}, flight.end});
    for (; next < given.end; ++next) {
      const Statement& statement = exchange.body[next];
      const bool is_arithmetic = std::holds_alternative<Assign>(statement.what) ||
                                 std::holds_alternative<Load>(statement.what);
      (is_arithmetic ? flight.setup : leg.body).push_back(statement);
    }
    if (given.has_turns) {
      const For& loop = std::get<For>(leg.body[0].what);
      leg.steps = *(loop.end - loop.begin).constant();
    }
    leg.pitch = std::max<int64_t>(std::llround(given.cycles / leg.steps), 1);
    flight.end = leg.DueAt(leg.steps);
  }
  flights_.push_back(std::move(flight));
}

void Flights::AppendPart(const Flight& flight, Block body) {
  const Kernel& whole = std::get<Kernel>(flight.whole.what);
  Kernel part{whole.comment, std::move(body), whole.sharing_cores};
  part.region_id = whole.region_id;
  block_.push_back({std::move(part)});
}

void Flights::Claim(Flight& flight, Block body) {
  const Exchange& exchange = *FlightOf(flight.whole);
  AppendPart(flight,
             {{Exchange{exchange.gate, exchange.reads, exchange.writes, {}, std::move(body)}}});
}

void Flights::BeginUntil(int64_t end) {
  for (Flight& flight : flights_) {
    if (flight.legs[0].start < end && !std::exchange(flight.has_begun, true))
      Claim(flight, std::move(flight.setup));
  }
}

void Flights::Reach(int64_t time) {
  now_ = time;
  flights_.remove_if([&](Flight& flight) {
    if (flight.end > now_) return false;
    if (flight.has_begun) Claim(flight, {});
    ended_.push_back(flight.name);
    return true;
  });
}

Block Flights::Tick(Variable clock, int64_t cycles, int64_t end) {
  const Variable before{program_.variable_count++};
  Block code = {{Assign{before, clock}}, {Assign{clock, Min(Expr(clock) + cycles, end)}}};
  for (const Flight& flight : flights_) {
    const auto passes = [&](int64_t first, int64_t last) {
      return Less(first, clock) & Less(before, last + 1);
    };
    Block legs;
    for (const Leg& leg : flight.legs) {
      const int64_t first = leg.StepsBefore(now_);
      const int64_t last = leg.StepsBefore(end) - 1;
      if (last < first) continue;
      const auto steps_before = [&](const Expr& time) {
        return (time + (leg.pitch - 1 - leg.start)) / leg.pitch;
      };
      Block steps = leg.Steps(Max(steps_before(before), first), Min(steps_before(clock), last + 1));
      AppendIf(
          passes(leg.DueAt(first), leg.DueAt(last)),
          {StepsOf(flight.gate, std::move(steps), std::get<Kernel>(flight.whole.what).region_id)},
          legs);
    }
    if (!legs.empty()) AppendIf(passes(flight.legs[0].start, flight.end), std::move(legs), code);
  }
  return OnFirstCore(std::move(code), machine_);
}

void Flights::AddTicks(Statement& host, Variable clock, int64_t end) {
  if (auto* kernel = std::get_if<Kernel>(&host.what)) {
    const auto [cycles, loop, turns] = EstimateKernel(*kernel, program_, machine_);
    // One stage of a pipelined loop.
    Statement tick = {If{1, Tick(clock, CeilDiv(cycles, loop ? turns : 1), end), {}}};
    (loop ? loop->body : kernel->body).push_back(std::move(tick));
    return;
  }
  for (Block* block : BlocksOf(host)) {
    for (Statement& inner : *block) AddTicks(inner, clock, end);
  }
}

void Flights::IssueUntil(int64_t end) {
  if (UsesBothTracks(end)) {
    BeginUntil(end);
    int64_t ticks = 0;
    for (const Flight& flight : flights_) ticks += 2 * StepsUntil(end, flight);
    const Variable clock{program_.variable_count++};
    const Variable tick{program_.variable_count++};
    For loop{For::Kind::kSerial, tick, 0, ticks, Tick(clock, CeilDiv(end - now_, ticks), end)};
    block_.push_back(
        {Kernel{"collectives side by side", {{Assign{clock, now_}}, {std::move(loop)}}}});
    return Reach(end);
  }
  for (Flight& flight : flights_) {
    if (StepsUntil(end, flight) == 0) continue;
    if (!flight.has_begun && flight.end <= end) {
      block_.push_back(std::move(flight.whole));
      continue;
    }
    if (!std::exchange(flight.has_begun, true)) Claim(flight, std::move(flight.setup));
    Block steps;
    for (const Leg& leg : flight.legs) {
      if (leg.StepsBefore(now_) < leg.StepsBefore(end))
        Append(leg.Steps(leg.StepsBefore(now_), leg.StepsBefore(end)), steps);
    }
    AppendPart(flight, OnFirstCore({StepsOf(flight.gate, std::move(steps), 0)}, machine_));
  }
  Reach(end);
}

void Flights::Await() {
  int64_t end = std::numeric_limits<int64_t>::max();
  for (const Flight& flight : flights_) end = std::min(end, flight.end);
  IssueUntil(end);
}

void Flights::Run(Statement statement, int64_t cycles) {
  if (empty() || cycles == 0) return block_.push_back(std::move(statement));
  IssueUntil(now_ + 1);
  int64_t end = now_ + cycles;
  int64_t next_step = end;
  for (const Flight& flight : flights_) {
    for (const Leg& leg : flight.legs) {
      const int64_t step = leg.StepsBefore(now_);
      if (step < leg.steps) next_step = std::min(next_step, leg.DueAt(step));
    }
  }
  auto* kernel = std::get_if<Kernel>(&statement.what);
  // Chips may differ in how often they go round a While. They would then mix two tracks' steps in
  // different orders, and could wait for each other for ever.
  const bool can_host = kernel != nullptr
                            ? EstimateKernel(*kernel, program_, machine_).tile_loop != nullptr
                            : std::holds_alternative<While>(statement.what) && !UsesBothTracks(end);
  if (!can_host || next_step == end) {
    block_.push_back(std::move(statement));
    return Reach(next_step);
  }
  BeginUntil(end);
  const Variable clock{program_.variable_count++};
  block_.push_back({Assign{clock, now_}});
  AddTicks(statement, clock, end);
  block_.push_back(std::move(statement));
  if (kernel == nullptr)
    block_.push_back({Kernel{"the steps that are still due", Tick(clock, cycles, end)}});
  Reach(end);
}

}  // namespace tpuvp::compiler::order
