#pragma once

#include <cstdint>
#include <string>

namespace tpuvp {

// The bytes of a regular file. Throws InputError if it is unreadable or longer than the limit.
std::string ReadInputFile(const std::string& path, uint64_t limit_bytes);

// The same, without a leading UTF-8 byte order mark.
std::string ReadInputText(const std::string& path, uint64_t limit_bytes);

}  // namespace tpuvp
