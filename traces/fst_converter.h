#pragma once

#include <filesystem>

namespace tpuvp {

// Whether GTKWave's vcd2fst can be run.
bool HasFstConverter();

// The FST appears only once it is whole. Throws std::runtime_error naming it otherwise.
void ConvertToFst(const std::filesystem::path& vcd, const std::filesystem::path& fst);

}  // namespace tpuvp
