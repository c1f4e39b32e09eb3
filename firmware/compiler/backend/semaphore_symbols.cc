#include "firmware/compiler/backend/semaphore_symbols.h"

#include <fmt/format.h>

#include <map>
#include <set>
#include <string_view>

#include "firmware/compiler/ir/tile/walk.h"
#include "models/arch/isa/units.h"

namespace tpuvp::compiler {

std::string SemaphoreSymbols(const Program& program) {
  struct Ends {
    std::string from;
    std::string to;
  };
  std::map<int64_t, Ends> wires;
  // Collectives and Pallas kernels number their own as they run, and use them for many purposes.
  std::set<std::string_view> reservers;
  const auto is_wire = [&](const Expr& semaphore) {
    return semaphore.constant().value_or(0) > program.reserved_semaphores;
  };
  ForEachStatement(program.body, [&](const Statement& statement) {
    if (const auto* signal = std::get_if<Signal>(&statement.what)) {
      if (!is_wire(signal->semaphore)) return;
      wires[*signal->semaphore.constant()].from =
          (signal->peer.Is(kThisCore) ? "" : "other_") + QueueName(signal->queue);
    } else if (const auto* wait = std::get_if<Wait>(&statement.what)) {
      if (is_wire(wait->semaphore)) wires[*wait->semaphore.constant()].to = QueueName(wait->queue);
    } else if (const auto* kernel = std::get_if<Kernel>(&statement.what)) {
      if (kernel->is_pallas()) reservers.insert("pallas");
    } else if (std::holds_alternative<Exchange>(statement.what)) {
      reservers.insert("collective");
    }
  });

  std::string text = "\n";
  if (program.reserved_semaphores > 0 && !reservers.empty()) {
    text += fmt::format("  .tpu.semaphore {}, 1, {}\n", fmt::join(reservers, "_or_"),
                        program.reserved_semaphores);
  }
  // Two queues have a semaphore for each depth of loops.
  std::map<std::string, int> uses;
  for (const auto& [semaphore, ends] : wires) {
    std::string name = ends.from + "_to_" + ends.to;
    if (const int use = ++uses[name]; use > 1) name += fmt::format("_{}", use);
    text += fmt::format("  .tpu.semaphore {}, {}\n", name, semaphore);
  }
  return text;
}

}  // namespace tpuvp::compiler
