#include "models/arch/program/semaphore_names.h"

#include <fmt/core.h>

#include <limits>

namespace tpuvp {

std::map<SemaphoreId, std::string> SemaphoreNamesOf(const ProgramImage& program) {
  constexpr uint64_t kLast = std::numeric_limits<SemaphoreId>::max();
  std::map<SemaphoreId, std::string> names;
  for (const auto& [symbol, first, count] : program.symbols) {
    if (!NamesSemaphores(symbol)) continue;
    const std::string name = symbol.substr(kSemaphoreSymbolPrefix.size());
    for (uint64_t i = 0; i < count && first + i <= kLast; ++i) {
      names[first + i] = count == 1 ? name : fmt::format("{}[{}]", name, i);
    }
  }
  return names;
}

std::string NumberAndNameOf(SemaphoreId semaphore, const ProgramImage& program) {
  const std::map<SemaphoreId, std::string> names = SemaphoreNamesOf(program);
  const auto name = names.find(semaphore);
  return name == names.end() ? std::to_string(semaphore)
                             : fmt::format("{} ({})", semaphore, name->second);
}

}  // namespace tpuvp
