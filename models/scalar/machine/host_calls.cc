#include "models/scalar/machine/host_calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "models/kernel/failure.h"

namespace tpuvp {
namespace {

// Linux's numbers.
constexpr uint64_t kWriteCall = 64;
constexpr uint64_t kExitCall = 93;
constexpr uint64_t kExitGroupCall = 94;
constexpr int kBadDescriptorError = 9;
constexpr int kAccessError = 13;

// Arm's semihosting, which RISC-V adopts.
enum SemihostOperation : uint64_t {
  kSysOpen = 0x01,
  kSysClose = 0x02,
  kSysWriteCharacter = 0x03,
  kSysWriteString = 0x04,
  kSysWrite = 0x05,
  kSysRead = 0x06,
  kSysReadCharacter = 0x07,
  kSysIsError = 0x08,
  kSysIsTerminal = 0x09,
  kSysSeek = 0x0a,
  kSysFileLength = 0x0c,
  kSysTemporaryName = 0x0d,
  kSysRemove = 0x0e,
  kSysRename = 0x0f,
  kSysClock = 0x10,
  kSysTime = 0x11,
  kSysSystem = 0x12,
  kSysErrno = 0x13,
  kSysCommandLine = 0x15,
  kSysHeapInfo = 0x16,
  kSysExit = 0x18,
  kSysExitExtended = 0x20,
  kSysElapsed = 0x30,
  kSysTickFrequency = 0x31,
};
constexpr uint64_t kApplicationExit = 0x20026;
constexpr uint64_t kFailed = UINT64_MAX;
constexpr uint64_t kNanosecondsInASecond = 1'000'000'000;

// Output has the handles of its descriptors. OPEN may not give 0, so input has a second one.
enum Handle : uint64_t {
  kInputDescriptor,
  kOutputHandle,
  kErrorHandle,
  kInputHandle,
  kFeaturesHandle
};
// We have the extended exit, and separate output and error.
constexpr std::string_view kFeatures = "SHFB\x03";

bool IsOutput(uint64_t descriptor) {
  return descriptor == kOutputHandle || descriptor == kErrorHandle;
}

uint64_t WordAt(Caller& caller, uint64_t address) {
  uint64_t word = 0;
  std::memcpy(&word, caller.Read(address, sizeof word).data(), sizeof word);
  return word;
}

void PutWord(Caller& caller, uint64_t address, uint64_t word) {
  caller.Write(address, {reinterpret_cast<const char*>(&word), sizeof word});
}

std::string StringAt(Caller& caller, uint64_t address) {
  std::string text;
  while (const char letter = caller.Read(address + text.size(), 1).front()) text += letter;
  return text;
}

}  // namespace

uint64_t SystemCall(Caller& caller, uint64_t number, uint64_t a0, uint64_t a1, uint64_t a2) {
  if (number == kExitCall || number == kExitGroupCall) {
    caller.Exit(static_cast<int32_t>(a0));
    return a0;
  }
  if (number != kWriteCall) {
    throw Fault(fmt::format("ecall {} is not supported; 64 writes and 93 exits", number));
  }
  if (!IsOutput(a0)) return -kBadDescriptorError;
  caller.Print(static_cast<int>(a0), caller.Read(a1, a2));
  return a2;
}

// The top two bytes are a device and its command.
uint64_t ToHostCall(Caller& caller, uint64_t tohost) {
  constexpr int kPayloadBits = 48;
  constexpr uint64_t kPrintCharacter = 0x0101;
  const uint64_t command = tohost >> kPayloadBits;
  if (command == kPrintCharacter) {
    caller.Print(kOutputHandle, std::string(1, static_cast<char>(tohost)));
    return 0;
  }
  if (command != 0) throw Fault(fmt::format("tohost is {:#x}, which names no command", tohost));
  if (tohost % 2 == 1) {
    caller.Exit(static_cast<int32_t>(tohost >> 1));
    return 0;
  }
  const auto field = [&](int index) { return WordAt(caller, tohost + 8 * index); };
  PutWord(caller, tohost, SystemCall(caller, field(0), field(1), field(2), field(3)));
  return 1;
}

uint64_t Semihost::Call(Caller& caller, uint64_t operation, uint64_t parameter) {
  const auto field = [&](int index) { return WordAt(caller, parameter + 8 * index); };
  switch (operation) {
    case kSysOpen:
      return Open(caller, field(0), field(1), field(2));
    case kSysClose:
      return field(0) <= kFeaturesHandle ? 0 : Refuse(kBadDescriptorError);
    case kSysWriteCharacter:
      caller.Print(kOutputHandle, caller.Read(parameter, 1));
      return 0;
    case kSysWriteString:
      caller.Print(kOutputHandle, StringAt(caller, parameter));
      return 0;
    case kSysWrite:
      return Write(caller, field(0), field(1), field(2));
    case kSysRead:
      return Read(caller, field(0), field(1), field(2));
    case kSysReadCharacter:
      return kFailed;
    case kSysIsError:
      return static_cast<int64_t>(field(0)) < 0;
    case kSysIsTerminal:
      return field(0) <= kFeaturesHandle ? field(0) != kFeaturesHandle
                                         : Refuse(kBadDescriptorError);
    case kSysSeek:
      if (field(0) != kFeaturesHandle) return Refuse(kBadDescriptorError);
      features_position_ = std::min<uint64_t>(field(1), kFeatures.size());
      return 0;
    case kSysFileLength:
      return field(0) == kFeaturesHandle ? kFeatures.size() : Refuse(kBadDescriptorError);
    case kSysTemporaryName:
    case kSysRemove:
    case kSysRename:
    case kSysSystem:
      return Refuse(kAccessError);
    case kSysClock:
      return caller.Nanoseconds() / (kNanosecondsInASecond / 100);
    case kSysTime:
      return caller.Nanoseconds() / kNanosecondsInASecond;
    case kSysErrno:
      return error_;
    case kSysCommandLine:
      if (field(1) == 0) return kFailed;
      caller.Write(field(0), std::string(1, '\0'));
      PutWord(caller, parameter + 8, 0);
      return 0;
    case kSysHeapInfo:
      // Zeros leave the heap and the stack to the program's own start-up code.
      caller.Write(field(0), std::string(4 * sizeof(uint64_t), '\0'));
      return 0;
    case kSysExit:
    case kSysExitExtended:
      caller.Exit(field(0) == kApplicationExit ? static_cast<int32_t>(field(1)) : 1);
      return 0;
    case kSysElapsed:
      PutWord(caller, parameter, caller.Nanoseconds());
      return 0;
    case kSysTickFrequency:
      return kNanosecondsInASecond;
    default:
      throw Fault(fmt::format("semihosting has no operation {:#x}", operation));
  }
}

uint64_t Semihost::Open(Caller& caller, uint64_t name, uint64_t mode, uint64_t name_bytes) {
  // Four modes each read, write and append.
  constexpr Handle kTerminal[] = {kInputHandle, kOutputHandle, kErrorHandle};
  const std::string path = caller.Read(name, name_bytes);
  if (path == ":tt" && mode / 4 < std::size(kTerminal)) return kTerminal[mode / 4];
  if (path != ":semihosting-features" || mode > 1) return Refuse(kAccessError);
  features_position_ = 0;
  return kFeaturesHandle;
}

// This and Write give the number of bytes that they did not move. Input is always at its end.
uint64_t Semihost::Read(Caller& caller, uint64_t handle, uint64_t address, uint64_t bytes) {
  if (handle != kFeaturesHandle) return bytes;
  const std::string_view part = kFeatures.substr(features_position_, bytes);
  caller.Write(address, part);
  features_position_ += part.size();
  return bytes - part.size();
}

uint64_t Semihost::Write(Caller& caller, uint64_t handle, uint64_t address, uint64_t bytes) {
  if (!IsOutput(handle)) {
    Refuse(kBadDescriptorError);
    return bytes;
  }
  caller.Print(static_cast<int>(handle), caller.Read(address, bytes));
  return 0;
}

uint64_t Semihost::Refuse(int error) {
  error_ = error;
  return kFailed;
}

}  // namespace tpuvp
