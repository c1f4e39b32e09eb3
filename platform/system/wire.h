#pragma once

#define CEREAL_SERIALIZE_FUNCTION_NAME Serialize

#include <boost/pfr/core.hpp>
#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>
#include <string>
#include <type_traits>

#include "models/kernel/energy.h"
#include "support/boxed.h"

// Turns our plain data into bytes and back. Both processes run the same program, so the bytes are
// no format: a struct goes field by field, and a new field needs no code here.

namespace tpuvp {

template <typename Archive, typename Struct>
std::enable_if_t<std::is_aggregate_v<Struct>> Serialize(Archive& archive, Struct& value) {
  if constexpr (std::is_trivially_copyable_v<Struct>) {
    archive(cereal::binary_data(&value, sizeof value));
  } else {
    boost::pfr::for_each_field(value, [&archive](auto& field) { archive(field); });
  }
}

template <typename Archive, typename Value>
void Serialize(Archive& archive, Boxed<Value>& box) {
  archive(*box);
}

// Never read: the receiver has its own.
template <typename Archive>
void Serialize(Archive& /*archive*/, EnergyPrices& /*prices*/) {}

template <typename Value>
std::string Pack(const Value& value) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive archive(bytes);
  archive(value);
  return bytes.str();
}

template <typename Value>
Value Unpack(const std::string& packed) {
  std::istringstream bytes(packed);
  cereal::BinaryInputArchive archive(bytes);
  Value value{};
  archive(value);
  return value;
}

}  // namespace tpuvp
