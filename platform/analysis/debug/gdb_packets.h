#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

// The framing and the fields of GDB's remote serial protocol.

namespace tpuvp {

inline constexpr size_t kMaxPacketBytes = 0x4000;

// Finds packets in a stream of any bytes.
class PacketReader {
 public:
  enum class Event : uint8_t {
    kNone,
    kPacket,
    kDamaged,  // A wrong checksum, or too long.
    kInterrupt,
    kResend,
  };

  Event Take(char byte);
  // After kPacket.
  const std::string& packet() const { return body_; }

 private:
  enum class State : uint8_t { kBetween, kBody, kChecksum };

  State state_ = State::kBetween;
  std::string body_;
  std::string checksum_;
};

// "$body#checksum". The body must be free of the bytes that need escapes.
std::string FramePacket(std::string_view body);

class BadPacket : public std::runtime_error {
 public:
  BadPacket() : runtime_error("malformed packet") {}
};

std::string ToHex(std::string_view bytes);
// These two throw BadPacket.
std::string FromHex(std::string_view digits);
uint64_t HexNumber(std::string_view digits);

// Takes the text before the separator, or all of it, off the front.
std::string_view TakeField(std::string_view& text, char separator);

}  // namespace tpuvp
