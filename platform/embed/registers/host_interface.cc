#include "platform/embed/registers/host_interface.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "firmware/elf/elf_reader.h"
#include "models/dma/copy_plan.h"
#include "models/kernel/spawn_method.h"

namespace tpuvp {
namespace {

static_assert(host::kHostMemoryBase == kHostBase);

int CoreAt(uint64_t chip_address) {
  return static_cast<int>(chip_address / host::kCoreWindowBytes);
}

uint64_t QueueNamed(const std::string& unit) {
  for (QueueId queue = 0; queue < kQueueIdLimit; ++queue) {
    if (QueueName(queue) == unit) return queue;
  }
  return kScalarQueue;
}

}  // namespace

HostInterface::HostInterface(Device& device, HostedChip& chip)
    : device_(device),
      chip_(chip),
      port_(
          "registers", [this](const PortAccess& access) { return Serve(access); },
          ByteEnables::kHonoured),
      probe_(chip.slice()
                 .trace()
                 .Child("chip", chip.index())
                 .Child("host_link")
                 .Child("sockets")
                 .Child("host_port")) {
  device.host_port.bind(port_.socket);
  chip.host().link().memory().UseExternal(device.host_memory);
  chip.on_change = [this] { UpdateInterrupt(); };
  SpawnMethod("on_reset", device.reset.pos(), [this] { Reset(); });
  SpawnMethod("end_copy", copy_arrived_, [this] {
    if (end_copy_) std::exchange(end_copy_, nullptr)();
  });
  // A signal may have only one process that writes it.
  SpawnMethod("drive_interrupt", status_changed_,
              [this] { device_.interrupt.write((Status() & settings_.interrupt_enable) != 0); });
  UpdateInterrupt();
}

void HostInterface::Reset() {
  chip_.Reset();
  decoder_.Reset();
  settings_ = {};
  copying_ = copied_ = false;
  end_copy_ = nullptr;
  copy_arrived_.cancel();
  UpdateInterrupt();
}

uint64_t HostInterface::Status() const {
  return (chip_.running() ? host::kRunning : 0) |
         (chip_.exited() && !exit_acknowledged_ ? host::kExited : 0) |
         (chip_.host().mailbox().empty() ? 0 : host::kHasSignal) |
         (chip_.fault() ? host::kFailed : 0) | (copying_ && !chip_.fault() ? host::kCopying : 0) |
         (copied_ ? host::kCopied : 0);
}

void HostInterface::Show(const PortAccess& access) {
  const int job = chip_.slice().job_number();
  if (std::exchange(shown_job_, job) != job) probe_.Restart();
  const Cycle now = chip_.host().now();
  probe_.Issue(now);
  probe_.BeginTransfer(
      now, {access.is_write ? Transaction::Direction::kWrite : Transaction::Direction::kRead,
            access.address, access.bytes});
  probe_.EndTransfer(now + 1);
  probe_.Complete(now + 1);
}

bool HostInterface::Serve(const PortAccess& access) {
  if (probe_ && !access.is_debug) Show(access);
  const uint64_t bar = chip_.slice().options().port_is_bar ? 0 : host::kRegisterBase;
  if (access.address < bar) return AccessMemory(access.address, access);
  return decoder_.Serve(access.address - bar, access);
}

bool HostInterface::AccessWindow(uint64_t offset_in_window, const PortAccess& access) {
  return AccessMemory(settings_.window_base + offset_in_window, access);
}

bool HostInterface::AccessMemory(uint64_t address, const PortAccess& access) {
  const auto move = [&](uint64_t first, uint64_t end) {
    return chip_.host().AccessMemory(CoreAt(address), address % host::kCoreWindowBytes + first,
                                     access.data + first, end - first, access.is_write);
  };
  if (access.payload->get_byte_enable_ptr() == nullptr) return move(0, access.bytes);
  for (uint64_t first = 0, end = 0; first < access.bytes; first = ++end) {
    while (end < access.bytes && access.IsEnabled(end)) ++end;
    if (end > first && !move(first, end)) return false;
  }
  return true;
}

uint64_t* HostInterface::SettingAt(uint32_t offset) {
  // clang-format off
  switch (offset) {
    case TPUVP_REG_HOST_ADDRESS: return &settings_.host_address;
    case TPUVP_REG_CHIP_ADDRESS: return &settings_.chip_address;
    case TPUVP_REG_COPY_BYTES: return &settings_.copy_bytes;
    case TPUVP_REG_INTERRUPT_ENABLE: return &settings_.interrupt_enable;
    case TPUVP_REG_WINDOW_BASE: return &settings_.window_base;
    default: return nullptr;
  }
  // clang-format on
}

uint64_t HostInterface::ReadRegister(uint32_t offset, bool peeks) {
  if (const uint64_t* setting = SettingAt(offset)) return *setting;
  const HostedSlice& slice = chip_.slice();
  // clang-format off
  switch (offset) {
    case TPUVP_REG_STATUS: return Status();
    case TPUVP_REG_MAILBOX: return TakeSignal(peeks);
    case TPUVP_REG_CYCLES: return chip_.cycles();
    case TPUVP_REG_ID: return TPUVP_ID;
    case TPUVP_REG_VERSION: return TPUVP_MAP_VERSION;
    case TPUVP_REG_CHIP: return chip_.index();
    case TPUVP_REG_CHIP_COUNT: return slice.topology().chip_count();
    case TPUVP_REG_CORE_COUNT: return slice.config().core.count;
    case TPUVP_REG_CLOCK_KHZ: return std::llround(slice.config().core.clock_mhz * 1e3);
    default: return chip_.fault() ? ReadFaultRegister(offset) : 0;
  }
  // clang-format on
}

uint64_t HostInterface::ReadFaultRegister(uint32_t offset) const {
  const ChipFault& fault = chip_.fault().value();
  // clang-format off
  switch (offset) {
    case TPUVP_REG_FAULT_CAUSE: return fault.cause;
    case TPUVP_REG_FAULT_CHIP: return fault.place.chip;
    case TPUVP_REG_FAULT_CORE: return fault.place.core;
    case TPUVP_REG_FAULT_QUEUE: return QueueNamed(fault.place.unit);
    case TPUVP_REG_FAULT_PC: return fault.place.pc;
    case TPUVP_REG_FAULT_CYCLE: return fault.place.cycle;
    default: return fault.exit_status;
  }
  // clang-format on
}

std::string HostInterface::ReadText(uint32_t offset) {
  if (offset == TPUVP_REG_CHIP_NAME) return chip_.slice().config().name;
  return chip_.fault() ? chip_.fault()->message : "";
}

uint64_t HostInterface::TakeSignal(bool peeks) {
  std::deque<HostSignal>& mailbox = chip_.host().mailbox();
  if (mailbox.empty()) return 0;
  const HostSignal signal = mailbox.front();
  if (!peeks) {
    mailbox.pop_front();
    UpdateInterrupt();
  }
  return host::SignalWord(signal.core, signal.semaphore, signal.count);
}

bool HostInterface::WriteRegister(uint32_t offset, uint64_t value, const sc_core::sc_time& delay) {
  if (device_.reset.read()) return false;
  UpdateInterrupt();
  const Cycle cycle = CycleAfter(chip_.host(), delay) + 1;
  if (offset == TPUVP_REG_CONTROL) return Execute(value, cycle);
  if (offset == TPUVP_REG_DOORBELL) return RingDoorbell(value, cycle);
  if (uint64_t* setting = SettingAt(offset)) {
    *setting = offset == TPUVP_REG_INTERRUPT_ENABLE ? value & host::kInterruptBits : value;
    return true;
  }
  if ((value & Status() & host::kExited) != 0) exit_acknowledged_ = true;
  if ((value & host::kCopied) != 0) copied_ = false;
  return true;
}

bool HostInterface::RingDoorbell(uint64_t word, Cycle cycle) {
  const auto core = static_cast<uint16_t>(word >> 16);
  const auto semaphore = static_cast<SemaphoreId>(word);
  const CoreConfig& config = chip_.slice().config().core;
  if (core >= config.count || semaphore == kNoSemaphore || semaphore > config.semaphores) {
    return false;
  }
  chip_.host().RingDoorbell(cycle, core, semaphore, word >> 32);
  return true;
}

bool HostInterface::Execute(uint64_t command, Cycle cycle) {
  if (command == host::kReset) {
    Reset();
    return true;
  }
  if (chip_.fault() || copying_) return false;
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

void HostInterface::StartLoad(Cycle cycle) {
  const std::string name = fmt::format("the ELF at {:#x}", settings_.host_address);
  if (settings_.copy_bytes > kMaxElfBytes) {
    return chip_.Fail(fmt::format("{}: is longer than {} bytes", name, kMaxElfBytes));
  }
  const auto elf = std::make_shared<std::string>();
  HostCopy copy = NewCopy(/*to_host=*/false, cycle, [this, elf, name] { chip_.Load(*elf, name); });
  copy.chip_end = [elf](StreamRange /*range*/, std::vector<uint8_t>& burst) {
    elf->append(burst.begin(), burst.end());
  };
  chip_.host().Copy(std::move(copy));
}

void HostInterface::StartCopy(bool to_host, Cycle cycle) {
  if (settings_.copy_bytes > kMaxHostCopyBytes) {
    return chip_.Fail(
        fmt::format("host link: no memory of the chip has {} bytes", settings_.copy_bytes));
  }
  const uint64_t address = settings_.chip_address;
  chip_.host().Copy(NewCopy(to_host, cycle, [] {}), CoreAt(address),
                    address % host::kCoreWindowBytes);
}

HostCopy HostInterface::NewCopy(bool to_host, Cycle cycle, std::function<void()> then) {
  copying_ = true;
  copied_ = false;
  HostCopy copy{to_host, static_cast<int64_t>(settings_.copy_bytes), cycle};
  const uint64_t address = kHostBase + settings_.host_address;
  copy.descriptor = {address, address, settings_.copy_bytes};
  copy.on_end = [this, then = std::move(then)](Cycle arrival, const std::string& error) {
    end_copy_ = [this, then, error] {
      if (chip_.fault()) return;
      error.empty() ? then() : chip_.Fail("host link: " + error);
      copying_ = false;
      copied_ = !chip_.fault();
      UpdateInterrupt();
    };
    NotifyAt(copy_arrived_, chip_.host().clock().TicksAt(error.empty() ? arrival : 0));
  };
  return copy;
}

}  // namespace tpuvp
