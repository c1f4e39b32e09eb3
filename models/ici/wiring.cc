#include "models/ici/wiring.h"

#include <fmt/core.h>

#include <utility>

namespace tpuvp {
namespace {

template <typename Message>
std::vector<std::pair<Cycle, Message>> Drain(Inbox<Message>& inbox) {
  std::vector<std::pair<Cycle, Message>> messages;
  while (inbox.size() > 0) {
    const Cycle cycle = inbox.next_cycle();
    messages.emplace_back(cycle, inbox.Pop());
  }
  return messages;
}

}  // namespace

Cut::Cut(const sc_core::sc_module_name& name, const Place& near, int far_chip)
    : Block(name, near), far_chip_(far_chip) {
  from_near.inbox().set_wakes(false);
  to_near.inbox().set_wakes(false);
}

CutTraffic Cut::TakeOutgoing() {
  return {place().chip, far_chip_, Drain(from_near.inbox()), Drain(to_near.inbox())};
}

void Cut::Deliver(CutTraffic incoming) {
  for (auto& [cycle, packet] : incoming.packets) to_near.Send(std::move(packet), cycle);
  for (const auto& [cycle, credit] : incoming.credits) from_near.Send(credit, cycle);
}

std::vector<std::unique_ptr<Cut>> ConnectRouters(const std::vector<Router*>& routers) {
  const int first = routers.front()->place().chip;
  const int last = routers.back()->place().chip;
  std::vector<Router*> by_chip(last + 1 - first);
  for (Router* router : routers) by_chip[router->place().chip - first] = router;
  std::vector<std::unique_ptr<Cut>> cuts;
  for (const Router* router : routers) {
    const Place& near = router->place();
    for (const int far : router->neighbours()) {
      if (far >= first && far <= last) continue;
      const std::string name = fmt::format("cut{}_{}", near.chip, far);
      cuts.push_back(std::make_unique<Cut>(name.c_str(), near, far));
    }
  }

  // A router numbers its neighbours in ascending order, so they must bind to it in that order.
  const auto bind_cuts = [&](bool those_below) {
    for (const std::unique_ptr<Cut>& cut : cuts) {
      if ((cut->far_chip() < first) != those_below) continue;
      cut->to_near.bind(by_chip[cut->place().chip - first]->from_links);
    }
  };
  bind_cuts(/*those_below=*/true);
  auto next_cut = cuts.begin();
  for (Router* router : routers) {
    for (const int far : router->neighbours()) {
      const bool is_cut = far < first || far > last;
      router->to_links.bind(is_cut ? (*next_cut++)->from_near : by_chip[far - first]->from_links);
    }
  }
  bind_cuts(/*those_below=*/false);
  return cuts;
}

}  // namespace tpuvp
