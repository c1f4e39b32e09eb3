#pragma once

#include <tpuvp/device.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace tpuvp {

// All the devices of a slice, with their links bound. Their other ports are yours to bind.
class Torus : public sc_core::sc_module {
 public:
  // Binds one direction of one link, perhaps through a model of your own.
  using LinkBinder = std::function<void(int chip, Side side, tlm::tlm_initiator_socket<>& from,
                                        tlm::tlm_target_socket<>& to)>;

  // Throws as Slice does.
  Torus(const sc_core::sc_module_name& name, const std::string& topology,
        DeviceOptions options = {}, const LinkBinder& bind_link = {});

  int chip_count() const { return static_cast<int>(devices_.size()); }
  Device& operator[](int chip) { return *devices_.at(chip); }

 private:
  std::vector<std::unique_ptr<Device>> devices_;
};

}  // namespace tpuvp
