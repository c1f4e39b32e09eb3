#include <fmt/core.h>
#include <tpuvp/device.h>

#include <cstring>
#include <stdexcept>
#include <utility>

#include "firmware/elf/elf_reader.h"
#include "models/kernel/memory_port.h"
#include "platform/embed/host_dma.h"
#include "platform/embed/hosted_chip.h"

namespace tpuvp {

// The registers and the two lines.
class Device::Impl {
 public:
  Impl(Device& device, DeviceOptions options);

  HostedChip& chip() { return chip_; }
  void Reset();

 private:
  struct CopyOperands {
    uint64_t host_address = 0;
    uint64_t chip_address = 0;
    uint64_t bytes = 0;
  };

  bool Serve(const PortAccess& access);
  bool AccessMemory(uint64_t address, uint8_t* data, uint64_t bytes, bool is_write);
  bool ReadRegister(uint64_t address, bool is_debug, uint64_t& value);
  bool WriteRegister(uint64_t address, uint64_t value, Cycle cycle);
  uint64_t* OperandAt(uint64_t address);
  uint64_t TakeSignal(bool is_debug);
  bool RingDoorbell(uint64_t word, Cycle cycle);
  bool Execute(uint64_t command, Cycle cycle);
  void StartLoad(Cycle cycle);
  void StartCopy(bool to_host, Cycle cycle);
  void EndCopy(const std::string& error);
  uint64_t Status() const;
  void UpdateInterrupt();

  Device& device_;
  sc_core::sc_event status_changed_;
  HostedChip chip_;
  HostDma dma_;
  MemoryPort port_;
  CopyOperands operands_;
  bool exit_acknowledged_ = false;
  bool copied_ = false;
};

Device::Impl::Impl(Device& device, DeviceOptions options)
    : device_(device),
      chip_(std::move(options), [this] { UpdateInterrupt(); }),
      dma_(device.host_memory, chip_.config().host_link, chip_.clock()),
      port_("registers", [this](const PortAccess& access) { return Serve(access); }) {
  device.host_port.bind(port_.socket);

  sc_core::sc_spawn_options on_reset;
  on_reset.spawn_method();
  on_reset.dont_initialize();
  on_reset.set_sensitivity(&device.reset.pos());
  sc_core::sc_spawn([this] { Reset(); }, "on_reset", &on_reset);

  // A signal may have only one process that writes it.
  sc_core::sc_spawn_options on_change;
  on_change.spawn_method();
  on_change.set_sensitivity(&status_changed_);
  sc_core::sc_spawn([this] { device_.interrupt.write((Status() & host::kInterruptBits) != 0); },
                    "drive_interrupt", &on_change);
}

void Device::Impl::UpdateInterrupt() { status_changed_.notify(sc_core::SC_ZERO_TIME); }

void Device::Impl::Reset() {
  chip_.Reset();
  dma_.Abandon();
  operands_ = {};
  copied_ = false;
  UpdateInterrupt();
}

uint64_t Device::Impl::Status() const {
  return (chip_.running() ? host::kRunning : 0) |
         (chip_.exited() && !exit_acknowledged_ ? host::kExited : 0) |
         (chip_.host().mailbox().empty() ? 0 : host::kHasSignal) |
         (chip_.failed() ? host::kFailed : 0) | (dma_.busy() ? host::kCopying : 0) |
         (copied_ ? host::kCopied : 0);
}

bool Device::Impl::Serve(const PortAccess& access) {
  if (access.address < host::kRegisterBase) {
    return AccessMemory(access.address, access.data, access.bytes, access.is_write);
  }
  uint64_t value = 0;
  if (access.bytes != sizeof value) return false;
  if (!access.is_write) {
    if (!ReadRegister(access.address, access.is_debug, value)) return false;
    std::memcpy(access.data, &value, sizeof value);
    return true;
  }
  if (access.is_debug || device_.reset.read()) return false;
  std::memcpy(&value, access.data, sizeof value);
  UpdateInterrupt();
  return WriteRegister(access.address, value, CycleAfter(chip_.host(), access.delay) + 1);
}

bool Device::Impl::AccessMemory(uint64_t address, uint8_t* data, uint64_t bytes, bool is_write) {
  return chip_.host().AccessMemory(static_cast<int>(address / host::kCoreWindowBytes),
                                   address % host::kCoreWindowBytes, data, bytes, is_write);
}

uint64_t* Device::Impl::OperandAt(uint64_t address) {
  if (address == host::kHostAddress) return &operands_.host_address;
  if (address == host::kChipAddress) return &operands_.chip_address;
  return address == host::kCopyBytes ? &operands_.bytes : nullptr;
}

bool Device::Impl::ReadRegister(uint64_t address, bool is_debug, uint64_t& value) {
  if (const uint64_t* operand = OperandAt(address)) {
    value = *operand;
  } else if (address == host::kStatus) {
    value = Status();
  } else if (address == host::kCycles) {
    value = chip_.cycles();
  } else if (address == host::kMailbox) {
    value = TakeSignal(is_debug);
  } else {
    return false;
  }
  return true;
}

uint64_t Device::Impl::TakeSignal(bool is_debug) {
  std::deque<HostSignal>& mailbox = chip_.host().mailbox();
  if (mailbox.empty()) return 0;
  const HostSignal signal = mailbox.front();
  if (!is_debug) {
    mailbox.pop_front();
    UpdateInterrupt();
  }
  return host::SignalWord(signal.core, signal.semaphore, signal.count);
}

bool Device::Impl::WriteRegister(uint64_t address, uint64_t value, Cycle cycle) {
  if (address == host::kControl) return Execute(value, cycle);
  if (address == host::kDoorbell) return RingDoorbell(value, cycle);
  if (uint64_t* operand = OperandAt(address)) {
    *operand = value;
    return true;
  }
  if (address != host::kStatus) return false;
  if ((value & Status() & host::kExited) != 0) exit_acknowledged_ = true;
  if ((value & host::kCopied) != 0) copied_ = false;
  return true;
}

bool Device::Impl::RingDoorbell(uint64_t word, Cycle cycle) {
  const auto core = static_cast<uint16_t>(word >> 16);
  const auto semaphore = static_cast<SemaphoreId>(word);
  const CoreConfig& config = chip_.config().core;
  if (core >= config.count || semaphore == kNoSemaphore || semaphore > config.semaphores) {
    return false;
  }
  chip_.host().RingDoorbell(cycle, core, semaphore, word >> 32);
  return true;
}

bool Device::Impl::Execute(uint64_t command, Cycle cycle) {
  if (command == host::kReset) {
    Reset();
    return true;
  }
  if (chip_.failed() || dma_.busy()) return false;
  if (command == host::kCopyToChip || command == host::kCopyToHost) {
    StartCopy(command == host::kCopyToHost, cycle);
  } else if (command == host::kLoad && !chip_.running()) {
    StartLoad(cycle);
  } else if (command == host::kStart && !chip_.running()) {
    exit_acknowledged_ = false;
    chip_.Start(cycle);
  } else {
    return false;
  }
  return true;
}

void Device::Impl::StartLoad(Cycle cycle) {
  const std::string name = fmt::format("the ELF at {:#x}", operands_.host_address);
  if (operands_.bytes > kMaxElfBytes) {
    return chip_.Fail(fmt::format("{}: is longer than {} bytes", name, kMaxElfBytes));
  }
  const auto elf = std::make_shared<std::string>();
  const auto append = [elf](uint64_t /*offset*/, uint8_t* data, uint64_t bytes) {
    elf->append(data, data + bytes);
  };
  const auto load = [this, elf, name](const std::string& error) {
    if (error.empty()) chip_.Load(*elf, name);
    EndCopy(error);
  };
  copied_ = false;
  dma_.Start({/*to_host=*/false, operands_.host_address, operands_.bytes, append, load}, cycle);
}

void Device::Impl::StartCopy(bool to_host, Cycle cycle) {
  const auto move = [this, to_host, base = operands_.chip_address](uint64_t offset, uint8_t* data,
                                                                   uint64_t bytes) {
    if (AccessMemory(base + offset, data, bytes, !to_host)) return;
    throw Fault(fmt::format("no memory of the chip has {} bytes at {:#x}", bytes, base + offset));
  };
  const auto end = [this](const std::string& error) { EndCopy(error); };
  copied_ = false;
  dma_.Start({to_host, operands_.host_address, operands_.bytes, move, end}, cycle);
}

void Device::Impl::EndCopy(const std::string& error) {
  if (!error.empty()) chip_.Fail("host link: " + error);
  copied_ = !chip_.failed();
  UpdateInterrupt();
}

Device::Device(const sc_core::sc_module_name& name, DeviceOptions options)
    : sc_module(name), impl_(std::make_unique<Impl>(*this, std::move(options))) {}

Device::~Device() = default;

void Device::start_of_simulation() { impl_->chip().OnStartOfSimulation(); }

tlm::tlm_initiator_socket<>& Device::hbm() {
  if (tlm::tlm_initiator_socket<>* socket = impl_->chip().external_hbm()) return *socket;
  throw std::logic_error(fmt::format("{}: hbm() needs DeviceOptions::external_hbm", name()));
}

bool Device::Load(const Firmware& firmware) {
  impl_->Reset();
  impl_->chip().Load(firmware.elf(), firmware.path());
  return !impl_->chip().failed();
}

std::string Device::failure_message() const { return impl_->chip().failure_message(); }

std::string Device::ExplainDeadlock() const { return impl_->chip().ExplainDeadlock(); }

int Device::core_count() const { return static_cast<int>(impl_->chip().config().core.count); }

sc_core::sc_time Device::clock_period() const {
  return sc_core::sc_time::from_value(impl_->chip().clock().TicksAt(1));
}

}  // namespace tpuvp
