#pragma once

#include <tpuvp/device.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "models/arch/chip/topology.h"
#include "platform/system/chip.h"

namespace tpuvp {

// A chip that runs one job after another in a kernel that is someone else's, as System is for one
// job in a kernel of its own.
class HostedChip {
 public:
  // Make it in a module's constructor. `on_change` is called when a job ends or signals the host.
  HostedChip(DeviceOptions options, std::function<void()> on_change);

  const ChipConfig& config() const { return config_; }
  const Clock& clock() const { return run_.clock; }
  HostPort& host() const { return chip_.host(); }
  tlm::tlm_initiator_socket<>* external_hbm() const { return chip_.external_hbm(); }

  // Resets the chip first. An ELF that does not suit it is a failure.
  void Load(std::string_view elf, const std::string& name);
  // Sockets work only from now on.
  void OnStartOfSimulation();
  void Start(Cycle cycle);
  // For what is not the firmware's doing.
  void Fail(std::string message);
  void Reset();

  bool running() const { return launch_cycle_ && !exit_cycle_ && !failed(); }
  bool failed() const { return !host_failure_.empty() || run_.failures.first(); }
  bool exited() const { return exit_cycle_ && !failed(); }
  // From the latest launch to the exit, the failure or now.
  Cycle cycles() const;
  std::string failure_message() const;
  std::string ExplainDeadlock() const;

 private:
  ChipSetup MakeSetup();
  void Print(int core, int descriptor, const std::string& text) const;
  void LoadHbm();
  void Stop();
  Cycle SinceLaunch(Cycle cycle) const;
  std::string MessageOf(Failure failure) const;

  const DeviceOptions options_;
  const std::function<void()> on_change_;
  const ChipConfig config_;
  const Topology topology_;
  RunContext run_;
  ProgramImage program_;
  ScalarImage image_;
  const ChipSetup setup_;
  Chip chip_;

  bool simulating_ = false;
  bool loaded_ = false;
  std::optional<Cycle> launch_cycle_;
  std::optional<Cycle> exit_cycle_;
  std::optional<Cycle> failure_cycle_;
  std::string host_failure_;
};

}  // namespace tpuvp
