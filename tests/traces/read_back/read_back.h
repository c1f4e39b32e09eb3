#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

namespace tpuvp {

// By signal path, the values by time in picoseconds. Numbers are in decimal.
using Changes = std::map<std::string, std::map<uint64_t, std::string>>;

// Reads a VCD or an FST as GTKWave understands it, by way of its own binary format. Throws if its
// tools refuse the file.
Changes ReadBack(const std::filesystem::path& wave);

}  // namespace tpuvp
