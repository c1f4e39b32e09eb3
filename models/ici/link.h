#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "models/arch/chip/tables/ici.h"
#include "models/ici/packet.h"
#include "models/kernel/activity.h"
#include "models/kernel/pool.h"
#include "traces/probe.h"

namespace tpuvp {

// Of one direction of a link.
struct LinkCounters {
  uint64_t bytes = 0;    // Of data, without headers.
  uint64_t packets = 0;  // One for each header, those of signals too.
  uint64_t signals = 0;
  Cycle busy_cycles = 0;
  Cycle stalled_cycles = 0;    // Data was waiting, but had no credit.
  Cycle overdrawn_cycles = 0;  // Busy with granules that went without credit.
};

// A router's inputs are its links, numbered by the direction that packets travel in, then its
// cores.
inline constexpr int kMaxCoresPerChip = 2;
inline constexpr int kRouterInputs = kDirections + kMaxCoresPerChip;

// A bit for each virtual channel.
using ChannelSet = uint8_t;
constexpr ChannelSet Only(int channel) { return 1 << channel; }
// For a packet on a detour, or on its last hop, which goes straight to memory.
inline constexpr ChannelSet kNoChannel = 0;

// The sending end of a link: its queues, credits, arbiter and wire. It needs no kernel.
class Link {
 public:
  // A granule in one of the router's buffers.
  struct Waiting {
    BoxedPacket packet;
    Cycle since = 0;
    uint8_t input = 0;
    ChannelSet channels = kNoChannel;  // That it may take.

    uint32_t bytes() const { return std::get<Granule>(packet->cargo).part.bytes; }
    uint32_t source() const {
      const Endpoints& ends = std::get<Granule>(packet->cargo).ends;
      return ends.source_chip * kMaxCoresPerChip + ends.source_core;
    }
  };
  // A granule whose head leaves now.
  struct Departure {
    Waiting granule;
    uint8_t channel = 0;
    Cycle tail_cycle = 0;
  };
  struct Span {
    Cycle head_cycle;
    Cycle tail_cycle;
  };

  Link(const IciConfig& config, double bytes_per_cycle, TraceScope scope);

  void set_bytes_per_cycle(double bytes_per_cycle) { bytes_per_cycle_ = bytes_per_cycle; }
  // From now on this share of packets fails its CRC. Each holds the wire for `retry_cycles`, and
  // is then sent again.
  void SetLoss(double share, uint64_t seed, Cycle retry_cycles) {
    loss_ = {share, seed, retry_cycles};
  }

  // From now on the low channel takes granules without credit.
  void AllowOverdraft() { may_overdraw_ = true; }

  void Enqueue(Waiting granule);
  // Gives back all that waits for a link that has died.
  std::vector<Waiting> Evacuate(Cycle now);
  void AddCredit(const LinkCredit& credit) { credit_bytes_[credit.channel] += credit.bytes; }
  // Starts the granule whose turn it is, if the wire is free and the granule has credit.
  std::optional<Departure> Arbitrate(Cycle now);
  // Signals slip in between the packets of a granule, and wait only for each other.
  Span SendSignal(Cycle now);

  // Whether only a credit can get the link going.
  bool stalled() const { return stalled_since_ != kNever; }
  // When Arbitrate is next worth calling, unless a granule or a credit comes first.
  Cycle next_cycle() const { return occupied_lanes_ == 0 || stalled() ? kNever : free_cycle_; }

  // What the last granule or signal added to the wire's work.
  Span last_busy() const { return {busy_cycle_, free_cycle_}; }
  uint64_t last_retries() const { return last_retries_; }
  // For a run that ended at `end`.
  LinkCounters CountersAt(Cycle end) const;
  void ListMemory(WorkingSet& set) const { waiting_.ListMemory(set); }
  void PrefetchHeads() const;

 private:
  // A first-in, first-out queue for each buffer that feeds the link, of which an input has up to
  // two. Granules on a detour have their own, so that none waits behind one that lacks credit.
  static constexpr int kDetourLane = kRouterInputs * 2;
  static constexpr int kLanes = kDetourLane + 1;

  struct Loss {
    double share = 0;
    uint64_t seed = 0;
    Cycle retry_cycles = 0;
    uint64_t attempts = 0;
  };

  const Waiting& HeadOf(int lane) const { return waiting_[lanes_[lane].front]; }
  int FirstInTurnOf(uint32_t lanes) const;
  std::optional<int> ChannelWithRoom(ChannelSet channels, uint32_t bytes) const;
  Waiting Dequeue(int lane, Cycle now);
  // Draws which of these packets fail, and returns what that costs in the wire's bytes.
  uint64_t Retry(uint64_t packets, uint64_t packet_bytes);
  Departure Start(int lane, int channel, Cycle now);
  // Gives the wire this much more to do, and returns when it will be free.
  Cycle Occupy(uint64_t wire_bytes, Cycle now);

  uint32_t payload_bytes_;
  uint32_t header_bytes_;
  uint32_t granule_bytes_;
  double bytes_per_cycle_;
  Loss loss_;
  uint64_t last_retries_ = 0;

  Pool<Waiting> waiting_;
  std::array<Pool<Waiting>::List, kLanes> lanes_;
  uint32_t occupied_lanes_ = 0;
  std::array<int64_t, kChannels> credit_bytes_;
  bool may_overdraw_ = false;

  // The core whose data went last, and how much of it has gone in a row.
  uint32_t last_source_ = 0;
  uint64_t run_bytes_ = 0;

  Cycle busy_cycle_ = 0;
  Cycle free_cycle_ = 0;
  // What the last packet left unused of its last cycle.
  double spare_cycles_ = 0;
  Cycle signal_free_cycle_ = 0;
  Cycle stalled_since_ = kNever;

  LinkCounters counters_;
  StateProbe state_probe_;
  NumberProbe sent_probe_;
  NumberProbe waiting_probe_;
};

}  // namespace tpuvp
