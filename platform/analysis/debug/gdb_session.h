#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "platform/analysis/debug/debuggee.h"
#include "platform/analysis/debug/run_control.h"

namespace tpuvp {

// What GDB's packets mean, for one connection to a stopped system. It does no input or output.
class GdbSession {
 public:
  enum class Next : uint8_t { kStay, kRun, kDetach, kKill, kReset };
  struct Answer {
    std::vector<std::string> packets;
    Next next = Next::kStay;
  };

  // GDB's own numbers.
  enum Signal : uint8_t { kInterrupt = 2, kTrap = 5, kAbort = 6, kFault = 11 };

  GdbSession(const Debuggee& debuggee, RunControl& control, Peer selected = 1)
      : debuggee_(debuggee), control_(control), selected_(selected) {}

  // Takes any bytes.
  Answer Handle(std::string_view packet);
  // The stop reply, after which GDB takes the core to be selected.
  std::string Stopped(const Stop& stop, Signal signal);
  // Packets that print text in GDB's console.
  static std::vector<std::string> Printing(std::string_view text);

  Peer selected() const { return selected_; }
  // The core that a stop which is nobody's, such as Ctrl-C, is reported on.
  Peer resumed_core() const { return resumed_core_; }

 private:
  Answer Dispatch(char command, std::string_view rest);
  Answer Query(std::string_view packet);
  Answer Resume(std::string_view actions);
  std::string ListThreads();
  std::string SelectThread(std::string_view text);
  Peer ParseThread(std::string_view text) const;
  std::string ReadRegister(uint64_t number) const;
  void WriteRegister(uint64_t number, std::string_view digits);
  std::string ReadMemory(std::string_view range) const;
  std::string WriteMemory(std::string_view text);
  std::string ChangeTrap(bool insert, std::string_view text);

  Debuggee debuggee_;
  RunControl& control_;
  Peer selected_;
  Peer resumed_core_ = 1;
  Peer next_listed_ = 1;
  Stop stop_;
  Signal signal_ = kTrap;
};

}  // namespace tpuvp
