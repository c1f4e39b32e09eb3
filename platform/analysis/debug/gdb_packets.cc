#include "platform/analysis/debug/gdb_packets.h"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <charconv>
#include <iterator>
#include <numeric>

namespace tpuvp {
namespace {

constexpr char kInterruptByte = 3;

std::string ChecksumOf(std::string_view body) {
  return fmt::format("{:02x}", std::accumulate(body.begin(), body.end(), 0U) & 0xff);
}

}  // namespace

PacketReader::Event PacketReader::Take(char byte) {
  // A dollar is escaped inside a packet, so one always starts the next.
  if (byte == '$') {
    state_ = State::kBody;
    body_.clear();
    checksum_.clear();
    return Event::kNone;
  }
  switch (state_) {
    case State::kBetween:
      if (byte == kInterruptByte) return Event::kInterrupt;
      return byte == '-' ? Event::kResend : Event::kNone;
    case State::kBody:
      if (byte == '#') {
        state_ = State::kChecksum;
      } else if (body_.size() <= kMaxPacketBytes) {
        body_ += byte;
      }
      return Event::kNone;
    case State::kChecksum:
      break;
  }
  checksum_ += byte;
  if (checksum_.size() < 2) return Event::kNone;
  state_ = State::kBetween;
  const bool whole = body_.size() <= kMaxPacketBytes &&
                     strcasecmp(checksum_.c_str(), ChecksumOf(body_).c_str()) == 0;
  return whole ? Event::kPacket : Event::kDamaged;
}

std::string FramePacket(std::string_view body) {
  return fmt::format("${}#{}", body, ChecksumOf(body));
}

std::string ToHex(std::string_view bytes) {
  std::string digits;
  boost::algorithm::hex_lower(bytes, std::back_inserter(digits));
  return digits;
}

std::string FromHex(std::string_view digits) {
  try {
    return boost::algorithm::unhex(std::string(digits));
  } catch (const boost::algorithm::hex_decode_error&) {
    throw BadPacket();
  }
}

uint64_t HexNumber(std::string_view digits) {
  uint64_t number = 0;
  const char* const last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(digits.data(), last, number, 16);
  if (error != std::errc() || end != last) throw BadPacket();
  return number;
}

std::string_view TakeField(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), field.size() + 1));
  return field;
}

}  // namespace tpuvp
