#include <fmt/core.h>
#include <tpuvp/device.h>
#include <tpuvp/torus.h>

#include <stdexcept>
#include <utility>

#include "platform/embed/hosted/ici_ports.h"
#include "platform/embed/registers/host_interface.h"

namespace tpuvp {

Slice::Slice(const std::string& topology, DeviceOptions options)
    : hosted_(std::make_shared<HostedSlice>(topology, std::move(options))) {}

int Slice::chip_count() const { return hosted_->topology().chip_count(); }

std::optional<int> Slice::NeighbourOf(int chip, Side side) const {
  if (chip < 0 || chip >= chip_count()) return std::nullopt;
  return hosted_->topology().Neighbour(chip, static_cast<Direction>(side));
}

class Device::Impl final : private tlm::tlm_bw_transport_if<> {
 public:
  Impl(Device& device, std::shared_ptr<HostedSlice> shared, int index)
      : slice(std::move(shared)), chip(*slice, index), registers(device, chip), links(chip) {
    device.host_memory.bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
  }

  IciPorts::Port& PortOf(Side side) const {
    const auto direction = static_cast<Direction>(side);
    if (IciPorts::Port* port = links.PortOf(direction)) return *port;
    throw std::logic_error(
        fmt::format("chip {} has no link {}", chip.index(), DirectionName(direction)));
  }

  const std::shared_ptr<HostedSlice> slice;
  HostedChip chip;
  HostInterface registers;
  IciPorts links;

 private:
  // The host's memory gets only b_transport.
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& /*payload*/,
                                     tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& /*delay*/) override {
    return tlm::TLM_COMPLETED;
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) override {}
};

Device::Device(const sc_core::sc_module_name& name, DeviceOptions options)
    : sc_module(name),
      impl_(std::make_unique<Impl>(*this, Slice("1x1", std::move(options)).hosted_, 0)) {}

Device::Device(const sc_core::sc_module_name& name, const Slice& slice, int chip)
    : sc_module(name), impl_(std::make_unique<Impl>(*this, slice.hosted_, chip)) {}

Device::~Device() { EndJob(); }

void Device::start_of_simulation() { impl_->chip.OnStartOfSimulation(); }

tlm::tlm_initiator_socket<>& Device::hbm() {
  if (tlm::tlm_initiator_socket<>* socket = impl_->chip.chip().external_hbm()) return *socket;
  throw std::logic_error(fmt::format("{}: hbm() needs DeviceOptions::external_hbm", name()));
}

tlm::tlm_initiator_socket<>& Device::ici_out(Side side) { return impl_->PortOf(side).out; }

tlm::tlm_target_socket<>& Device::ici_in(Side side) { return impl_->PortOf(side).in; }

bool Device::Load(const Firmware& firmware) {
  impl_->registers.Reset();
  impl_->chip.Load(firmware.elf(), firmware.path());
  return !impl_->chip.fault();
}

std::string Device::failure_message() const {
  const std::optional<ChipFault>& fault = impl_->chip.fault();
  return fault ? fault->message : "";
}

std::string Device::ExplainDeadlock() const { return impl_->slice->ExplainDeadlock(); }

void Device::EndJob() { impl_->slice->EndJobNow(); }

int Device::core_count() const { return impl_->slice->run().cores_per_chip; }

sc_core::sc_time Device::clock_period() const {
  return sc_core::sc_time::from_value(impl_->slice->run().clock.period_ticks());
}

Torus::Torus(const sc_core::sc_module_name& name, const std::string& topology,
             DeviceOptions options, const LinkBinder& bind_link)
    : sc_module(name) {
  const Slice slice(topology, std::move(options));
  for (int chip = 0; chip < slice.chip_count(); ++chip) {
    devices_.push_back(std::make_unique<Device>(fmt::format("chip{}", chip).c_str(), slice, chip));
  }
  for (int chip = 0; chip < slice.chip_count(); ++chip) {
    for (const Side side : kSides) {
      const std::optional<int> far = slice.NeighbourOf(chip, side);
      if (!far) continue;
      tlm::tlm_initiator_socket<>& from = devices_[chip]->ici_out(side);
      tlm::tlm_target_socket<>& to = devices_[*far]->ici_in(OppositeOf(side));
      bind_link ? bind_link(chip, side, from, to) : from.bind(to);
    }
  }
}

}  // namespace tpuvp
