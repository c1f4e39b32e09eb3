#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace tpuvp {

struct DeviceOptions {
  // A shipped chip's name or a chip file's path, and "KEY=VALUE" overrides of its keys.
  std::string chip = "v5e";
  std::vector<std::string> overrides;
  // Leaves out the built-in HBM, for a model of your own on Device::hbm().
  bool external_hbm = false;
  // The same cycles without tensor values: VMEM, CMEM and HBM keep only what steers.
  bool timing_only = false;
  // How far a scalar core may run ahead of the kernel. It changes no cycle count, unless the host
  // reads or writes scalar memory without a doorbell or a signal to order that.
  uint64_t quantum_cycles = 100000;
  // Takes what a core, numbered by its mhartid, writes to file descriptor 1 or 2. By default that
  // goes to std::cout or std::cerr. It must neither wait nor access the device.
  std::function<void(int core, int descriptor, const std::string& text)> on_output;

  // An external HBM gets this many bursts at a time by nb_transport, each of this power of two and
  // aligned to it. With 0 it gets DMI or b_transport instead.
  uint32_t hbm_outstanding = 0;
  uint32_t hbm_burst_bytes = 64;
  // Device::host_port has only the BAR of bar.h, from address 0.
  bool port_is_bar = false;

  // Each job leaves its report.json, and the files asked for below, in OUT/job1, OUT/job2 and so
  // on.
  std::string out = {};
  // The numbers of the only jobs that leave files or wait for GDB. Empty for all.
  std::vector<int> recorded_jobs = {};

  // The rest are the options of `tpuvp run` that have these names. All but the first three need
  // `out`.
  bool checks = false;
  bool check_finite = false;
  std::optional<uint64_t> jitter = {};
  std::optional<uint16_t> gdb = {};
  bool log_commands = false;
  bool log_instructions = false;
  bool profile = false;
  bool coverage = false;
  bool html = false;
  bool critical_path = false;
  bool timeline = false;
  std::optional<std::string> timeline_chips = {};
  bool vcd = false;
  bool fst = false;
  std::vector<std::string> wave_signals = {};
  std::optional<std::string> wave_chips = {};
  std::optional<std::string> wave_cycles = {};
  std::optional<std::string> wave_region = {};
  std::optional<std::string> wavefront = {};
  std::optional<std::string> wavefront_cells = {};
};

}  // namespace tpuvp
