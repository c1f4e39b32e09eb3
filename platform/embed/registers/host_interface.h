#pragma once

#include <tpuvp/device.h>

#include <functional>
#include <string>

#include "platform/embed/hosted/hosted_chip.h"
#include "platform/embed/registers/register_decoder.h"
#include "traces/socket_probe.h"

namespace tpuvp {

// A device's host port and its two lines: what the registers mean.
class HostInterface final : private BarDevice {
 public:
  // Make it in the device's constructor.
  HostInterface(Device& device, HostedChip& chip);

  void Reset();

 private:
  // Those that only hold what was written.
  struct Settings {
    uint64_t host_address = 0;
    uint64_t chip_address = 0;
    uint64_t copy_bytes = 0;
    uint64_t interrupt_enable = host::kInterruptBits;
    uint64_t window_base = 0;
  };

  uint64_t ReadRegister(uint32_t offset, bool peeks) override;
  std::string ReadText(uint32_t offset) override;
  bool WriteRegister(uint32_t offset, uint64_t value, const sc_core::sc_time& delay) override;
  bool AccessWindow(uint64_t offset_in_window, const PortAccess& access) override;

  bool Serve(const PortAccess& access);
  void Show(const PortAccess& access);
  bool AccessMemory(uint64_t address, const PortAccess& access);
  uint64_t* SettingAt(uint32_t offset);
  uint64_t ReadFaultRegister(uint32_t offset) const;
  uint64_t TakeSignal(bool peeks);
  bool RingDoorbell(uint64_t word, Cycle cycle);
  bool Execute(uint64_t command, Cycle cycle);
  void StartLoad(Cycle cycle);
  void StartCopy(bool to_host, Cycle cycle);
  // With the host's end that the registers give. `then` is called if it succeeds.
  HostCopy NewCopy(bool to_host, Cycle cycle, std::function<void()> then);
  uint64_t Status() const;
  void UpdateInterrupt() { status_changed_.notify(sc_core::SC_ZERO_TIME); }

  Device& device_;
  HostedChip& chip_;
  RegisterDecoder decoder_{*this};
  MemoryPort port_;
  SocketProbe probe_;
  int shown_job_ = 0;
  Settings settings_;
  bool exit_acknowledged_ = false;
  bool copying_ = false;
  bool copied_ = false;
  std::function<void()> end_copy_;
  sc_core::sc_event copy_arrived_;
  sc_core::sc_event status_changed_;
};

}  // namespace tpuvp
