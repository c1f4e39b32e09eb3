#include "platform/embed/registers/register_decoder.h"

#include <tpuvp/registers.h>

#include <vector>

namespace tpuvp {
namespace {

constexpr uint64_t kFirstByte = 0xff;

const RegisterInfo* RegisterAt(uint64_t offset) {
  for (const RegisterInfo& info : kHostRegisters) {
    if (offset - info.offset < info.bytes) return &info;
  }
  return nullptr;
}

bool Allows(const RegisterInfo& info, const PortAccess& access) {
  if (!access.is_write) return info.access != RegisterAccess::kWrite;
  return info.access != RegisterAccess::kRead && !access.is_debug;
}

}  // namespace

bool RegisterDecoder::Serve(uint64_t offset, const PortAccess& access) {
  const RegisterInfo* info = RegisterAt(offset);
  if (info == nullptr) return false;
  if (info->bytes <= sizeof(uint64_t)) return ServeNumbers(offset, access);

  const uint64_t first = offset - info->offset;
  if (access.bytes > info->bytes - first) return false;
  if (info->offset == TPUVP_REG_WINDOW) return device_.AccessWindow(first, access);
  if (!Allows(*info, access)) return false;
  std::string text = device_.ReadText(info->offset).substr(0, info->bytes - 1);
  text.resize(info->bytes);
  for (uint64_t i = 0; i < access.bytes; ++i) {
    if (access.IsEnabled(i)) access.data[i] = text[first + i];
  }
  return true;
}

bool RegisterDecoder::ServeNumbers(uint64_t offset, const PortAccess& access) {
  const uint64_t bytes = access.bytes;
  if (bytes == 0 || sizeof(uint64_t) % bytes != 0 || offset % bytes != 0) return false;
  std::vector<Part> parts;
  for (uint64_t i = 0; i < bytes; ++i) {
    if (!access.IsEnabled(i)) continue;
    const RegisterInfo* info = RegisterAt(offset + i);
    if (info == nullptr || !Allows(*info, access)) return false;
    if (parts.empty() || parts.back().info != info) parts.push_back({info, 0});
    parts.back().mask |= kFirstByte << 8 * (offset + i - info->offset);
  }
  for (const Part& part : parts) {
    uint64_t bits = access.is_write ? 0 : Read(part, access.is_debug);
    for (uint32_t byte = 0; byte < part.info->bytes; ++byte) {
      if ((part.mask >> 8 * byte & kFirstByte) == 0) continue;
      uint8_t& data = access.data[part.info->offset + byte - offset];
      if (!access.is_write) data = bits >> 8 * byte;
      bits |= uint64_t{data} << 8 * byte;
    }
    if (access.is_write && !Write(part, bits, access.delay)) return false;
  }
  return true;
}

uint64_t RegisterDecoder::Read(const Part& part, bool peeks) {
  const uint32_t offset = part.info->offset;
  const bool is_latched = offset == TPUVP_REG_MAILBOX || offset == TPUVP_REG_CYCLES;
  if (!is_latched || peeks) return device_.ReadRegister(offset, /*peeks=*/true);
  if ((part.mask & kFirstByte) != 0)
    latches_[offset] = device_.ReadRegister(offset, /*peeks=*/false);
  return latches_[offset];
}

bool RegisterDecoder::Write(const Part& part, uint64_t bits, const sc_core::sc_time& delay) {
  const uint32_t offset = part.info->offset;
  if (offset == TPUVP_REG_STATUS) return device_.WriteRegister(offset, bits, delay);
  if (part.info->access == RegisterAccess::kReadWrite) {
    const uint64_t kept = device_.ReadRegister(offset, /*peeks=*/true) & ~part.mask;
    return device_.WriteRegister(offset, kept | bits, delay);
  }
  const uint64_t unwritten = offset == TPUVP_REG_DOORBELL ? host::SignalWord(0, 0) : 0;
  const auto latch = latches_.try_emplace(offset, unwritten).first;
  const uint64_t value = latch->second = (latch->second & ~part.mask) | bits;
  if ((part.mask & kFirstByte) == 0) return true;
  latches_.erase(latch);
  return device_.WriteRegister(offset, value, delay);
}

}  // namespace tpuvp
