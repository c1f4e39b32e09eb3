#pragma once

#include <future>
#include <string>
#include <string_view>

#include "firmware/elf/elf_reader.h"

namespace tpuvp {

// ReadElf, for a caller that may be an SC_THREAD. libdw takes 150 KiB of stack for a line table,
// which is more than such a thread may have.
inline ProgramImage ReadFirmware(std::string_view elf, const std::string& name) {
  return std::async(std::launch::async, [&] { return ReadElf(elf, name); }).get();
}

}  // namespace tpuvp
