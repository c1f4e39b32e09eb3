#pragma once

#include <filesystem>

namespace tpuvp {

// Throws InputError unless GTKWave's vcd2fst can be run.
void RequireFstConverter();

// The FST appears only once it is whole. Throws std::runtime_error naming it otherwise.
void ConvertToFst(const std::filesystem::path& vcd, const std::filesystem::path& fst);

}  // namespace tpuvp
