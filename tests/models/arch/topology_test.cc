#include "models/arch/chip/topology.h"

#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>
#include <queue>

#include "support/input_error.h"

namespace tpuvp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

IciConfig Cubes(const char* wrap = "auto", bool twisted = false) {
  return {3, wrap, 4, true, twisted};
}

IciConfig Sheets() { return {2, "auto", 16, false, false}; }

std::array<bool, 3> Wraps(const char* shape, const IciConfig& ici) {
  const Topology topology(ParseShape(shape), ici);
  return {topology.wraps(0), topology.wraps(1), topology.wraps(2)};
}

std::vector<int> BreadthFirstDistances(const Topology& topology, int from) {
  std::vector<int> distances(topology.chip_count(), -1);
  distances[from] = 0;
  std::queue<int> frontier({from});
  for (; !frontier.empty(); frontier.pop()) {
    for (Direction direction = 0; direction < kDirections; ++direction) {
      const std::optional<int> next = topology.Neighbour(frontier.front(), direction);
      if (!next || distances[*next] >= 0) continue;
      distances[*next] = distances[frontier.front()] + 1;
      frontier.push(*next);
    }
  }
  return distances;
}

int Follow(const Topology& topology, int chip, const Route& route) {
  for (int axis = 0; axis < kTorusAxes; ++axis) {
    for (int hop = 0; hop < std::abs(route[axis]); ++hop) {
      chip = topology.Neighbour(chip, DirectionOf(axis, route[axis] > 0)).value();
    }
  }
  return chip;
}

TEST(Topology, ReadsShapesAsPeopleTypeThem) {
  EXPECT_THAT(ParseShape("4x4x8"), ElementsAre(4, 4, 8));
  EXPECT_THAT(ParseShape(" 2 X 16 "), ElementsAre(2, 16));
  EXPECT_THAT(ParseShape("3\u00d75"), ElementsAre(3, 5));
}

TEST(Topology, RefusesBadShapes) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "expected XxY"},           {"8", "expected XxY"},     {"4x", "expected XxY"},
      {"4x4.5", "expected XxY"},      {"0x4", "1 to 1024"},      {"-2x4", "1 to 1024"},
      {"99999999999x2", "1 to 1024"}, {"2x2x2x2", "three axes"}, {"1000x1000x1000", "limit"}};
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { ParseShape(bad.first); }, ThrowsMessage<InputError>(HasSubstr(bad.second)));
  }
}

TEST(Topology, RefusesWhatCannotBeWired) {
  const auto refuses = [](const char* shape, const IciConfig& ici, const char* cause) {
    EXPECT_THAT([&] { Topology(ParseShape(shape), ici); },
                ThrowsMessage<InputError>(HasSubstr(cause)));
  };
  refuses("2x2x2", Sheets(), "ici.axes is 2");
  refuses("4x4x4", Cubes("auto", true), "k and 2k");
  refuses("4x8x16", Cubes("auto", true), "k and 2k");
  refuses("2x2x4", Cubes("auto", true), "every axis to wrap");
}

TEST(Topology, WrapsAsTheKeysSay) {
  EXPECT_THAT(Wraps("4x4x8", Cubes()), ElementsAre(true, true, true));
  EXPECT_THAT(Wraps("2x4x4", Cubes()), ElementsAre(false, false, false));
  EXPECT_THAT(Wraps("4x4", Cubes()), ElementsAre(false, false, false));
  EXPECT_THAT(Wraps("8x16", Sheets()), ElementsAre(false, true, false));
  EXPECT_THAT(Wraps("3x1x2", Cubes("always")), ElementsAre(true, false, true));
  EXPECT_THAT(Wraps("4x4x4", Cubes("never")), ElementsAre(false, false, false));
}

TEST(Topology, NumbersChipsRowMajor) {
  const Topology topology({3, 5, 2}, Cubes());
  EXPECT_EQ(topology.ChipAt({2, 1, 1}), 23);
  EXPECT_THAT(topology.CoordinatesOf(23), ElementsAre(2, 1, 1));
  EXPECT_EQ(topology.Neighbour(23, DirectionOf(0, false)), 13);
  EXPECT_EQ(topology.Neighbour(23, DirectionOf(0, true)), std::nullopt);
}

TEST(Topology, RoutesAreAsShortAsASearchFinds) {
  const Topology topologies[] = {{{3, 5, 2}, Cubes()},
                                 {{3, 1, 2}, Cubes("always")},
                                 {{4, 5}, Cubes("always")},
                                 {{4, 2}, Cubes("always", true)},
                                 {{3, 6, 3}, Cubes("always", true)},
                                 {{2, 4, 4}, Cubes("always", true)},
                                 {{4, 4, 8}, Cubes("auto", true)}};
  std::vector<Route> routes;
  for (const Topology& topology : topologies) {
    SCOPED_TRACE(FormatShape(topology.shape()));
    for (int from = 0; from < topology.chip_count(); ++from) {
      const std::vector<int> distances = BreadthFirstDistances(topology, from);
      for (int to = 0; to < topology.chip_count(); ++to) {
        ASSERT_EQ(topology.Distance(from, to), distances[to]);
        topology.ShortestRoutes(from, to, routes);
        for (const Route& route : routes) ASSERT_EQ(Follow(topology, from, route), to);
      }
    }
  }
}

TEST(Topology, TwistedToriSpreadTheirShorterPathsOverAllLinks) {
  const std::pair<const char*, double> mean_hops[] = {{"4x4x8", 3.4375}, {"4x8x8", 4.3125}};
  for (const auto& [shape, expected] : mean_hops) {
    const Topology topology(ParseShape(shape), Cubes("auto", true));
    std::array<double, kDirections> hops = {};
    std::vector<Route> routes;
    for (int to = 0; to < topology.chip_count(); ++to) {
      topology.ShortestRoutes(37, to, routes);
      for (const Route& route : routes) {
        for (int axis = 0; axis < kTorusAxes; ++axis) {
          hops[DirectionOf(axis, route[axis] > 0)] += std::fabs(route[axis]) / routes.size();
        }
      }
    }
    EXPECT_THAT(hops, testing::Each(testing::DoubleNear(
                          expected * topology.chip_count() / kDirections, 1e-6)));
  }
}

}  // namespace
}  // namespace tpuvp
