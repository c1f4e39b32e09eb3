#include <algorithm>
#include <numeric>
#include <random>

#include "models/arch/chip/chip_loader.h"
#include "tests/models/ici/network_bench.h"

namespace tpuvp {
namespace {

constexpr Direction kXPlus = DirectionOf(0, true);
constexpr Direction kXMinus = DirectionOf(0, false);
constexpr Direction kYPlus = DirectionOf(1, true);
constexpr uint64_t kGranule = 4096;
// Eight packets of 512 + 64 bytes, at 64 bytes a cycle.
constexpr Cycle kGranuleCycles = 72;
// The offer takes 1 cycle, set-up 20 and the read 1.
constexpr Cycle kFirstDeparture = 22;
constexpr Cycle kHop = 100;
constexpr Cycle kInterface = 10;

IciConfig RoundFigures(const char* wrap = "never", bool twisted = false) {
  IciConfig config = {3, wrap, 4, true, twisted};
  config.link_gb_s = 64;
  config.packet_payload_bytes = 512;
  config.packet_header_bytes = 64;
  config.hop_ns = kHop;
  config.interface_ns = kInterface;
  config.copy_setup_ns = 20;
  config.buffer_bytes = 3 * kGranule;
  config.granule_bytes = kGranule;
  return config;
}

// When a lone copy lands that keeps its links busy for so long.
constexpr Cycle Landing(Cycle wire_cycles, int hops) {
  return kFirstDeparture + wire_cycles + hops * kHop + kInterface;
}

double Ratio(Cycle a, Cycle b) { return static_cast<double>(a) / static_cast<double>(b); }

TEST(Router, CopyTakesItsWireTimeAndALatencyForEachHop) {
  NetworkBench near("2x1", RoundFigures());
  NetworkBench far("3x3x2", RoundFigures());
  const TestCopy& one_hop = near.Copy(0, 1, 10 * kGranule, 1, 1);
  const TestCopy& five_hops = far.Copy(0, 17, 10 * kGranule);
  sc_core::sc_start();
  EXPECT_EQ(one_hop.sent_cycle, 22 + 720);
  EXPECT_EQ(one_hop.landed_cycle, 22 + 720 + 100 + 10);
  EXPECT_EQ(five_hops.sent_cycle, 22 + 720);
  EXPECT_EQ(five_hops.landed_cycle, 22 + 720 + 500 + 10);

  const LinkCounters counters = near.CountersOf(0, kXPlus);
  EXPECT_EQ(counters.bytes, 10 * kGranule);
  EXPECT_EQ(counters.packets, 80);
  EXPECT_EQ(counters.busy_cycles, 720);
  EXPECT_EQ(near.CountersOf(1, kXMinus).busy_cycles, 0);
  EXPECT_EQ(far.CountersOf(0, kXPlus).bytes, 10 * kGranule);
  EXPECT_EQ(far.CountersOf(0, kYPlus).bytes, 0);
}

TEST(Router, SmallCopiesPayAHeaderEachAndShareCycles) {
  NetworkBench bench("2x1", RoundFigures());
  for (int i = 0; i < 8; ++i) bench.Copy(0, 1, 16);
  const TestCopy& empty = bench.Copy(1, 0, 0);
  sc_core::sc_start();
  EXPECT_EQ(bench.LastLanding(), Landing(8 * (16 + 64) / 64, 1));
  EXPECT_EQ(empty.landed_cycle, Landing(1, 1));
}

TEST(Router, OneGranuleOfBufferAllowsOneForEachRoundTripOfACredit) {
  IciConfig config = RoundFigures();
  config.buffer_bytes = kGranule;
  NetworkBench bench("3x1", config);
  const TestCopy& copy = bench.Copy(0, 2, 10 * kGranule);
  sc_core::sc_start();
  EXPECT_EQ(copy.landed_cycle, Landing(9 * 2 * kHop + kGranuleCycles, 2));
  EXPECT_EQ(bench.CountersOf(0, kXPlus).stalled_cycles, 9 * (2 * kHop - kGranuleCycles));
}

TEST(Router, TiedRoutesShareACopy) {
  NetworkBench ring("4x1", RoundFigures("always"));
  NetworkBench pair("2x1", RoundFigures("always"));
  const TestCopy& across = ring.Copy(0, 2, 10 * kGranule);
  for (int i = 0; i < 10; ++i) pair.Copy(0, 1, kGranule);
  sc_core::sc_start();
  EXPECT_EQ(across.landed_cycle, Landing(5 * kGranuleCycles, 2));
  EXPECT_EQ(pair.LastLanding(), Landing(5 * kGranuleCycles, 1));
}

TEST(Router, SignalSlipsPastBulkData) {
  NetworkBench bench("3x1", RoundFigures());
  const TestCopy& copy = bench.Copy(0, 2, 100 * kGranule);
  bench.Signal(0, 2, 1, 500, 7);
  sc_core::sc_start();
  const auto& received = bench.CoreOf(2, 1).signals_received;
  ASSERT_EQ(received.size(), 1);
  EXPECT_EQ(received[0].first, 500 + 2 * kHop + 1 + kInterface);
  EXPECT_EQ(received[0].second.count, 7);
  EXPECT_EQ(copy.sent_cycle, kFirstDeparture + 100 * kGranuleCycles + 1);
}

TEST(Router, TwoFlowsOnALinkGetHalfEach) {
  NetworkBench cores("2x1", RoundFigures());
  const TestCopy& first = cores.Copy(0, 1, 200 * kGranule, 0);
  const TestCopy& second = cores.Copy(0, 1, 200 * kGranule, 1);
  // One flow is passing through, and the other is made of small copies.
  NetworkBench line("3x1", RoundFigures());
  const TestCopy& passing = line.Copy(0, 2, 200 * kGranule);
  for (int i = 0; i < 1600; ++i) line.Copy(1, 2, kGranule / 8);
  sc_core::sc_start();
  const Cycle both = Landing(400 * kGranuleCycles, 1);
  EXPECT_EQ(first.landed_cycle, both - kGranuleCycles);
  EXPECT_EQ(second.landed_cycle, both);
  EXPECT_NEAR(Ratio(passing.landed_cycle, both), 1, 0.01);
  EXPECT_NEAR(Ratio(line.copies.back().landed_cycle, both), 1, 0.01);
}

TEST(Router, CopyThatWaitsForItsSecondLinkBlocksItsFirst) {
  // On a 2x2 mesh, 2 -> 1 passes through chip 0, whose own copy takes half of the link to 1.
  NetworkBench blocked("2x2", RoundFigures());
  NetworkBench reordered("2x2", RoundFigures());
  const uint64_t bytes = 200 * kGranule;
  for (const auto& [from, to] : {std::pair(0, 1), {2, 1}, {2, 0}}) blocked.Copy(from, to, bytes);
  for (const auto& [from, to] : {std::pair(0, 1), {2, 0}, {2, 1}}) reordered.Copy(from, to, bytes);
  sc_core::sc_start();
  EXPECT_NEAR(Ratio(blocked.LastLanding(), 200 * kGranuleCycles), 3, 0.05);
  EXPECT_NEAR(Ratio(reordered.LastLanding(), 200 * kGranuleCycles), 2, 0.05);
}

TEST(Router, SlowLinkSlowsOnlyTheRingThatCrossesIt) {
  NetworkBench bench("4x4", RoundFigures("always"));
  bench.routers[1]->SetLinkRate(kYPlus, 16);
  // Chips 0 to 3 and 4 to 7 are rings along y.
  for (int chip = 0; chip < 8; ++chip) {
    bench.Copy(chip, chip / 4 * 4 + (chip + 1) % 4, 10 * kGranule);
  }
  sc_core::sc_start();
  for (int chip = 0; chip < 8; ++chip) {
    EXPECT_EQ(bench.copies[chip].landed_cycle, Landing(chip == 1 ? 4 * 720 : 720, 1));
  }
}

TEST(Router, TailCannotOvertakeItselfAfterASlowLink) {
  NetworkBench bench("3x1", RoundFigures());
  bench.routers[0]->SetLinkRate(kXPlus, 16);
  const TestCopy& copy = bench.Copy(0, 2, kGranule);
  sc_core::sc_start();
  EXPECT_EQ(copy.landed_cycle, Landing(4 * kGranuleCycles, 2));
}

// Every chip of `group` sends to each other one, in an order that all share.
void AllToAll(NetworkBench& bench, const std::vector<int>& group, uint64_t bytes) {
  const int size = static_cast<int>(group.size());
  int stride = size * 382 / 1000;
  while (std::gcd(stride, size) != 1) ++stride;
  for (int place = 0; place < size; ++place) {
    bench.CoreOf(group[place], 0).free_slots = 32;
    for (int step = 1; step < size; ++step) {
      bench.Copy(group[place], group[(place + step * stride) % size], bytes);
    }
  }
}

void AllToAll(NetworkBench& bench, uint64_t bytes) {
  std::vector<int> chips(bench.topology.chip_count());
  std::iota(chips.begin(), chips.end(), 0);
  AllToAll(bench, chips, bytes);
}

TEST(Router, DisjointGroupsDoNotSlowEachOther) {
  NetworkBench alone("4x2", RoundFigures());
  NetworkBench together("4x2", RoundFigures());
  AllToAll(alone, {0, 1, 2, 3}, 10 * kGranule);
  AllToAll(together, {0, 1, 2, 3}, 10 * kGranule);
  AllToAll(together, {4, 5, 6, 7}, 30 * kGranule);
  sc_core::sc_start();
  for (size_t i = 0; i < alone.copies.size(); ++i) {
    EXPECT_EQ(alone.copies[i].landed_cycle, together.copies[i].landed_cycle);
  }
}

void AddRandomTraffic(NetworkBench& bench, unsigned seed) {
  std::mt19937 random(seed);
  const int chips = bench.topology.chip_count();
  for (auto& core : bench.cores) core->with_data = true;
  for (int i = 0; i < 24 * chips; ++i) {
    const int from = i % chips;
    const int to = (from + 1 + random() % (chips - 1)) % chips;
    const uint64_t bytes = random() % (random() % 4 == 0 ? 4 * kGranule : kGranule / 2);
    const int cores = random() % 4;
    bench.Copy(from, to, bytes, cores / 2, cores % 2);
    bench.Signal(from, to, cores % 2, 1 + random() % 2000);
  }
}

struct Wiring {
  const char* shape;
  const char* wrap;
  bool twisted;
};

void PrintTo(const Wiring& wiring, std::ostream* out) {
  *out << wiring.shape << '_' << (wiring.twisted ? "twisted" : wiring.wrap);
}

class Saturation : public testing::TestWithParam<Wiring> {};

TEST_P(Saturation, DrainsWithTheSmallestBuffersInAnyOrderOfProcesses) {
  IciConfig config = RoundFigures(GetParam().wrap, GetParam().twisted);
  config.buffer_bytes = 512;
  NetworkBench bench(GetParam().shape, config);
  NetworkBench backwards(GetParam().shape, config, true);
  AddRandomTraffic(bench, 1);
  AddRandomTraffic(backwards, 1);
  sc_core::sc_start();

  uint64_t byte_hops = 0;
  for (size_t i = 0; i < bench.copies.size(); ++i) {
    const TestCopy& copy = bench.copies[i];
    ASSERT_TRUE(copy.LandedEachByteOnce());
    ASSERT_LT(copy.sent_cycle, copy.landed_cycle);
    ASSERT_EQ(copy.landed_cycle, backwards.copies[i].landed_cycle);
    byte_hops +=
        copy.bytes * bench.topology.Distance(copy.ends.source_chip, copy.ends.destination_chip);
  }
  uint64_t link_bytes = 0;
  for (int link = 0; link < bench.run.chip_count * kDirections; ++link) {
    link_bytes += bench.CountersOf(link / kDirections, link % kDirections).bytes;
  }
  EXPECT_EQ(link_bytes, byte_hops);
  size_t signals = 0;
  for (const auto& core : bench.cores) signals += core->signals_received.size();
  EXPECT_EQ(signals, bench.copies.size());
}

PlannedFault LinkFault(FaultKind kind, const Topology& topology, int chip, Direction direction,
                       Cycle cycle = 0, double share = 0) {
  PlannedFault fault = {kind, cycle};
  fault.chip = chip;
  fault.direction = direction;
  fault.far_chip = topology.Neighbour(chip, direction).value();
  fault.share = share;
  return fault;
}

// A third of the links die, one after another, but never one of a tree that joins all chips.
FaultPlan RandomDeaths(const Topology& topology) {
  std::mt19937 random(7);
  std::vector<std::pair<int, Direction>> links;
  for (int chip = 0; chip < topology.chip_count(); ++chip) {
    for (Direction direction = 0; direction < kDirections; direction += 2) {
      if (topology.Neighbour(chip, direction)) links.emplace_back(chip, direction);
    }
  }
  std::shuffle(links.begin(), links.end(), random);
  std::vector<int> group(topology.chip_count());
  std::iota(group.begin(), group.end(), 0);
  FaultPlan plan;
  for (const auto& [chip, direction] : links) {
    const int near = group[chip];
    const int far = group[*topology.Neighbour(chip, direction)];
    std::replace(group.begin(), group.end(), far, near);
    if (near != far || plan.size() * 3 > links.size()) continue;
    plan.push_back(LinkFault(FaultKind::kDeadLink, topology, chip, direction, 150 * plan.size()));
  }
  return plan;
}

TEST_P(Saturation, DrainsWhileLinksDie) {
  IciConfig config = RoundFigures(GetParam().wrap, GetParam().twisted);
  config.buffer_bytes = 512;
  const FaultPlan deaths = RandomDeaths(Topology(ParseShape(GetParam().shape), config));
  NetworkBench bench(GetParam().shape, config, false, deaths);
  NetworkBench backwards(GetParam().shape, config, true, deaths);
  AddRandomTraffic(bench, 1);
  AddRandomTraffic(backwards, 1);
  sc_core::sc_start();

  EXPECT_FALSE(bench.run.failures.first());
  for (size_t i = 0; i < bench.copies.size(); ++i) {
    ASSERT_TRUE(bench.copies[i].LandedEachByteOnce());
    ASSERT_EQ(bench.copies[i].landed_cycle, backwards.copies[i].landed_cycle);
  }
  size_t signals = 0;
  for (const auto& core : bench.cores) signals += core->signals_received.size();
  EXPECT_EQ(signals, bench.copies.size());
  const PlannedFault& first = deaths.front();
  EXPECT_EQ(bench.CountersOf(first.chip, first.direction).packets, 0);
  EXPECT_EQ(bench.CountersOf(first.far_chip, Opposite(first.direction)).packets, 0);
  EXPECT_FALSE(bench.run.faults->effects().empty());
}

TEST(Router, FaultyLinksCostWhatTheirRulesSay) {
  const IciConfig config = RoundFigures();
  const Topology square({2, 2}, config);
  const auto with = [&](FaultKind kind, double share) {
    return FaultPlan{LinkFault(kind, square, 2, kXMinus, 0, share)};
  };
  NetworkBench dead("2x2", config, false, with(FaultKind::kDeadLink, 0));
  NetworkBench slow("2x2", config, false, with(FaultKind::kSlowLink, 0.25));
  NetworkBench lossy("2x2", config, false, with(FaultKind::kLossyLink, 0.2));
  const TestCopy& round_three_sides = dead.Copy(0, 2, 10 * kGranule);
  const TestCopy& slowed = slow.Copy(0, 2, 10 * kGranule);
  const TestCopy& retried = lossy.Copy(0, 2, 1000 * kGranule);
  sc_core::sc_start();

  EXPECT_EQ(round_three_sides.landed_cycle, Landing(10 * kGranuleCycles, 3));
  EXPECT_EQ(slowed.landed_cycle, Landing(40 * kGranuleCycles, 1));
  // 8,000 packets fail 0.2 / 0.8 times each, give or take 50 in all.
  const uint64_t retries = lossy.run.faults->effects().at({0, FaultEffect::kRetried}).count;
  EXPECT_NEAR(retries, 2000, 200);
  EXPECT_EQ(retried.landed_cycle,
            Landing(1000 * kGranuleCycles + retries * (2 * kHop + kGranuleCycles / 8), 1));
}

TEST(Router, NamesTheChipThatIsCutOffFromEitherSide) {
  const IciConfig config = RoundFigures();
  const FaultPlan cut = {LinkFault(FaultKind::kDeadLink, Topology({4, 1}, config), 2, kXPlus)};
  NetworkBench towards("4x1", config, false, cut);
  NetworkBench away("4x1", config, false, cut);
  towards.Copy(0, 3, 64);
  away.Signal(3, 1, 0, 5);
  sc_core::sc_start();
  for (const NetworkBench* bench : {&towards, &away}) {
    EXPECT_THAT(bench->run.failures.first().value().cause, testing::HasSubstr("isolate chip 3:"));
  }
}

INSTANTIATE_TEST_SUITE_P(Router, Saturation,
                         testing::Values(Wiring{"3x5x2", "never"}, Wiring{"9x1", "always"},
                                         Wiring{"16x2", "always"}, Wiring{"2x2x2", "always"},
                                         Wiring{"5x1x3", "always"}, Wiring{"6x6", "always"},
                                         Wiring{"4x4x4", "auto"}, Wiring{"8x4", "always", true},
                                         Wiring{"2x4x4", "always", true},
                                         Wiring{"3x3x6", "always", true}));

TEST(Router, CoarseGranulesAgreeWithFineOnes) {
  IciConfig config = LoadChip("v4").ici;
  NetworkBench coarse("2x2x4", config);
  config.granule_bytes = 2048;
  NetworkBench fine("2x2x4", config);
  AllToAll(coarse, 256 << 10);
  AllToAll(fine, 256 << 10);
  sc_core::sc_start();
  EXPECT_NEAR(Ratio(coarse.LastLanding(), fine.LastLanding()), 1, 0.05);
}

// The gains are Google's measurements (Jouppi et al., ISCA 2023).
void ExpectTwistGain(const char* shape, double gain) {
  IciConfig config = LoadChip("v4").ici;
  NetworkBench plain(shape, config);
  config.twisted = true;
  NetworkBench twisted(shape, config);
  constexpr uint64_t kBytes = 128 << 10;
  // A long copy would hold its first link while it waits for its second.
  constexpr int kPasses = 4;
  for (int pass = 0; pass < kPasses; ++pass) {
    AllToAll(plain, kBytes / kPasses);
    AllToAll(twisted, kBytes / kPasses);
  }
  sc_core::sc_start();
  const double modelled_gain = Ratio(plain.LastLanding(), twisted.LastLanding());
  testing::Test::RecordProperty("gain", std::to_string(modelled_gain));
  EXPECT_NEAR(modelled_gain / gain, 1, 0.1);
  // A link of a ring of eight carries as much as one chip sends, at 43.4 bytes a nanosecond.
  const double bound_cycles = static_cast<double>(plain.topology.chip_count() * kBytes) / 43.4;
  EXPECT_THAT(static_cast<double>(plain.LastLanding()) / bound_cycles,
              testing::AllOf(testing::Ge(1), testing::Le(1.6)));
}

TEST(Router, TwistSpeedsUpAllToAllOn4x4x8) { ExpectTwistGain("4x4x8", 1.63); }
TEST(Router, TwistSpeedsUpAllToAllOn4x8x8) { ExpectTwistGain("4x8x8", 1.31); }

}  // namespace
}  // namespace tpuvp
