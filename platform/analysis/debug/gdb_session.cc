#include "platform/analysis/debug/gdb_session.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "platform/analysis/debug/gdb_packets.h"
#include "platform/analysis/debug/gdb_registers.h"
#include "platform/analysis/debug/monitor.h"

namespace tpuvp {
namespace {

constexpr size_t kRegisterDigits = 16;
constexpr size_t kMaxDataBytes = kMaxPacketBytes / 2 - 1;
constexpr Peer kThreadsInAPacket = 1024;
constexpr const char* kOk = "OK";
constexpr const char* kError = "E01";
constexpr const char* kUnsupported = "";

GdbSession::Answer Reply(std::string packet) { return {{std::move(packet)}}; }

bool TakePrefix(std::string_view& text, std::string_view prefix) {
  if (text.substr(0, prefix.size()) != prefix) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string PartOf(const std::string& document, std::string_view range) {
  const size_t offset = std::min<uint64_t>(HexNumber(TakeField(range, ',')), document.size());
  const std::string part = document.substr(offset, HexNumber(range));
  return (offset + part.size() == document.size() ? "l" : "m") + part;
}

}  // namespace

GdbSession::Answer GdbSession::Handle(std::string_view packet) {
  try {
    return packet.empty() ? Reply(kUnsupported) : Dispatch(packet.front(), packet.substr(1));
  } catch (const BadPacket&) {
    return Reply(kError);
  }
}

GdbSession::Answer GdbSession::Dispatch(char command, std::string_view rest) {
  switch (command) {
    case '?':
      return Reply(Stopped(stop_, signal_));
    case 'q':
      return Query(rest);
    case 'H':
      return Reply(SelectThread(rest));
    case 'T':
      return Reply(ParseThread(rest) != 0 ? kOk : kError);
    case 'g': {
      std::string digits;
      for (uint64_t number = 0; number <= kPcRegister; ++number) digits += ReadRegister(number);
      return Reply(digits);
    }
    case 'G':
      if (FromHex(rest).size() * 2 != (kPcRegister + 1) * kRegisterDigits) throw BadPacket();
      for (uint64_t number = 0; number <= kPcRegister; ++number) {
        WriteRegister(number, rest.substr(number * kRegisterDigits, kRegisterDigits));
      }
      return Reply(kOk);
    case 'p':
      return Reply(ReadRegister(HexNumber(rest)));
    case 'P': {
      const uint64_t number = HexNumber(TakeField(rest, '='));
      WriteRegister(number, rest);
      return Reply(kOk);
    }
    case 'm':
      return Reply(ReadMemory(rest));
    case 'M':
      return Reply(WriteMemory(rest));
    case 'Z':
    case 'z':
      return Reply(ChangeTrap(command == 'Z', rest));
    case 'c':
      return rest.empty() ? Resume("c") : Reply(kError);
    case 's':
      return rest.empty() ? Resume("s;c") : Reply(kError);
    case 'v':
      if (rest == "Cont?") return Reply("vCont;c;C;s;S");
      if (TakePrefix(rest, "Kill;")) return {{kOk}, Next::kKill};
      return TakePrefix(rest, "Cont;") ? Resume(rest) : Reply(kUnsupported);
    case 'D':
      return {{kOk}, Next::kDetach};
    case 'k':
      return rest.empty() ? Answer{{}, Next::kKill} : Reply(kError);
    default:
      return Reply(kUnsupported);
  }
}

GdbSession::Answer GdbSession::Query(std::string_view packet) {
  if (TakePrefix(packet, "Supported")) {
    return Reply(
        fmt::format("PacketSize={:x};qXfer:features:read+;vContSupported+", kMaxPacketBytes));
  }
  if (TakePrefix(packet, "Xfer:features:read:target.xml:")) {
    return Reply(PartOf(TargetDescription(), packet));
  }
  // GDB then detaches when it quits, and the run goes on.
  if (TakePrefix(packet, "Attached")) return Reply("1");
  if (packet == "C") return Reply(fmt::format("QC{:x}", selected_));
  if (packet == "fThreadInfo") next_listed_ = 1;
  if (packet == "fThreadInfo" || packet == "sThreadInfo") return Reply(ListThreads());
  if (TakePrefix(packet, "ThreadExtraInfo,")) {
    const Peer core = ParseThread(packet);
    return Reply(core != 0 ? ToHex(DescribeCore(debuggee_, core)) : kError);
  }
  if (TakePrefix(packet, "Rcmd,")) {
    const std::string command = FromHex(packet);
    if (command == "reset" && debuggee_.can_restart) return {{}, Next::kReset};
    // GDB does not say which thread its user has selected.
    Answer answer{Printing(command == "reset"
                               ? "only its host can reset an embedded chip\n"
                               : RunMonitorCommand(debuggee_, control_, stop_.core, command))};
    answer.packets.emplace_back(kOk);
    return answer;
  }
  return Reply(kUnsupported);
}

GdbSession::Answer GdbSession::Resume(std::string_view actions) {
  Resumption resumption;
  do {
    std::string_view action = TakeField(actions, ';');
    // A core has nowhere to take the signal of C and S.
    const std::string_view verb = TakeField(action, ':').substr(0, 1);
    const Peer core = action.empty() ? 0 : ParseThread(action);
    if (verb == "s" || verb == "S") {
      resumption.stepping = core != 0 ? core : selected_;
    } else if (verb != "c" && verb != "C") {
      throw BadPacket();
    } else if (core == 0) {
      resumption.all = true;
    } else {
      resumption.cores.insert(core);
    }
  } while (!actions.empty());
  resumed_core_ = resumption.Includes(selected_) ? selected_
                  : resumption.stepping          ? *resumption.stepping
                                                 : *resumption.cores.begin();
  control_.Resume(resumption);
  return {{}, Next::kRun};
}

std::string GdbSession::Stopped(const Stop& stop, Signal signal) {
  stop_ = stop;
  signal_ = signal;
  selected_ = stop.core;
  std::string packet = fmt::format("T{:02x}thread:{:x};", static_cast<int>(signal), stop.core);
  if (stop.watch) {
    constexpr const char* kNames[] = {"watch", "rwatch", "awatch"};
    packet += fmt::format("{}:{:x};", kNames[stop.watch->kind - Trap::kWrite], stop.watch->address);
  }
  return packet;
}

std::vector<std::string> GdbSession::Printing(std::string_view text) {
  std::vector<std::string> packets;
  for (size_t at = 0; at < text.size(); at += kMaxDataBytes) {
    packets.push_back("O" + ToHex(text.substr(at, kMaxDataBytes)));
  }
  return packets;
}

std::string GdbSession::ListThreads() {
  std::vector<Peer> cores;
  while (next_listed_ <= debuggee_.last_core() && cores.size() < kThreadsInAPacket) {
    cores.push_back(next_listed_++);
  }
  return cores.empty() ? "l" : fmt::format("m{:x}", fmt::join(cores, ","));
}

std::string GdbSession::SelectThread(std::string_view text) {
  const bool for_registers = TakePrefix(text, "g");
  if (!for_registers && !TakePrefix(text, "c")) throw BadPacket();
  const Peer core = ParseThread(text);
  if (core != 0) selected_ = core;
  return kOk;
}

// 0 for any thread or all of them.
Peer GdbSession::ParseThread(std::string_view text) const {
  const uint64_t thread = text == "-1" ? 0 : HexNumber(text);
  if (thread > debuggee_.last_core()) throw BadPacket();
  return static_cast<Peer>(thread);
}

std::string GdbSession::ReadRegister(uint64_t number) const {
  const std::optional<uint64_t> value = number == kPcRegister
                                            ? control_.VisiblePc(selected_)
                                            : ReadGdbRegister(debuggee_, selected_, number);
  if (!value) throw BadPacket();
  return ToHex({reinterpret_cast<const char*>(&*value), sizeof *value});
}

void GdbSession::WriteRegister(uint64_t number, std::string_view digits) {
  if (digits.size() != kRegisterDigits) throw BadPacket();
  uint64_t value = 0;
  std::memcpy(&value, FromHex(digits).data(), sizeof value);
  if (!WriteGdbRegister(debuggee_, selected_, number, value)) throw BadPacket();
}

std::string GdbSession::ReadMemory(std::string_view range) const {
  const uint64_t address = HexNumber(TakeField(range, ','));
  // A reply may be short, so a read across a memory's end gives some of what lies before it.
  for (uint64_t size = std::min<uint64_t>(HexNumber(range), kMaxDataBytes); size > 0; size /= 2) {
    const std::string bytes = debuggee_.Read(selected_, address, size);
    if (!bytes.empty()) return ToHex(bytes);
  }
  return kError;
}

std::string GdbSession::WriteMemory(std::string_view text) {
  const uint64_t address = HexNumber(TakeField(text, ','));
  const uint64_t size = HexNumber(TakeField(text, ':'));
  const std::string bytes = FromHex(text);
  return bytes.size() == size && debuggee_.Write(selected_, address, bytes) ? kOk : kError;
}

std::string GdbSession::ChangeTrap(bool insert, std::string_view text) {
  const uint64_t kind = HexNumber(TakeField(text, ','));
  if (kind > Trap::kAccess) return kUnsupported;
  const uint64_t address = HexNumber(TakeField(text, ','));
  const Trap trap{static_cast<Trap::Kind>(kind), address, HexNumber(text)};
  if (insert) return control_.Insert(trap) ? kOk : kError;
  control_.Remove(trap);
  return kOk;
}

}  // namespace tpuvp
