#pragma once

#include <tpuvp/device_options.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace tpuvp {

class HostedSlice;

// A chip's ICI links. What leaves by one comes in by the neighbour's opposite one.
enum class Side : uint8_t { kXPlus, kXMinus, kYPlus, kYMinus, kZPlus, kZMinus };
inline constexpr Side kSides[] = {Side::kXPlus,  Side::kXMinus, Side::kYPlus,
                                  Side::kYMinus, Side::kZPlus,  Side::kZMinus};
constexpr Side OppositeOf(Side side) { return static_cast<Side>(static_cast<int>(side) ^ 1); }

// The address of a transaction on a link says what it carries. Each is a write, with an extension
// that must arrive with it. Only that of kIciData has data that the chip reads.
inline constexpr uint64_t kIciData = 0;
inline constexpr uint64_t kIciSignal = 1;
inline constexpr uint64_t kIciCredit = 2;

// What linked devices share: their kind, their topology, and each job with all that watches it.
// Make a Device for each of its chips, and they keep it alive.
class Slice {
 public:
  // `topology` is as `--topology` takes it. Set the time resolution first, if at all. Throws
  // std::runtime_error for a bad chip, topology or option.
  explicit Slice(const std::string& topology, DeviceOptions options = {});

  int chip_count() const;
  // None if the chip has no link on that side.
  std::optional<int> NeighbourOf(int chip, Side side) const;

 private:
  friend class Device;

  std::shared_ptr<HostedSlice> hosted_;
};

}  // namespace tpuvp
