#pragma once

#include <cstring>
#include <string>
#include <string_view>

// Little-endian values in byte strings, on a little-endian host.

namespace tpuvp {

template <typename T>
void AppendValue(std::string& bytes, T value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// The caller has checked that the bytes are there.
template <typename T>
T ValueAt(std::string_view bytes, size_t offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

inline void AppendTerminated(std::string& bytes, std::string_view text) {
  bytes += text;
  bytes += '\0';
}

}  // namespace tpuvp
