#pragma once

#include <map>
#include <string>
#include <string_view>

#include "models/arch/program/program_image.h"

namespace tpuvp {

// TPU_SEMAPHORES and .tpu.semaphore make a symbol of this and the name. Its value is the number of
// the first semaphore, and its size their count.
inline constexpr std::string_view kSemaphoreSymbolPrefix = "tpu_semaphore.";

inline bool NamesSemaphores(std::string_view symbol) {
  return symbol.substr(0, kSemaphoreSymbolPrefix.size()) == kSemaphoreSymbolPrefix;
}

// "done", or "loaded[1]" for one of several.
std::map<SemaphoreId, std::string> SemaphoreNamesOf(const ProgramImage& program);
// For a message: "3 (done)", or "3" if it has no name.
std::string NumberAndNameOf(SemaphoreId semaphore, const ProgramImage& program);

}  // namespace tpuvp
