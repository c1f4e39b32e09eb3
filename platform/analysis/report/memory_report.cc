#include "platform/analysis/report/memory_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/value.hpp>
#include <map>
#include <set>

#include "platform/analysis/report/share.h"
#include "platform/analysis/report/summary_lines.h"

namespace tpuvp {
namespace {

namespace json = boost::json;

// By MemorySpace.
constexpr std::string_view kMemoryNames[] = {"scalar", "vmem", "cmem", "hbm"};
constexpr size_t kShownHolders = 3;

int64_t BytesIn(MemorySpace space, const std::vector<MemoryHolder>& holders) {
  int64_t bytes = 0;
  for (const MemoryHolder& holder : holders) bytes += holder.space == space ? holder.bytes : 0;
  return bytes;
}

std::vector<MemoryHolder> TensorsInHbm(const Manifest& manifest, const Mesh& mesh) {
  std::vector<MemoryHolder> holders;
  // A result may lie where an argument did.
  std::set<uint64_t> addresses;
  for (const TensorDeclaration& tensor : manifest.tensors) {
    if (SpaceOf(tensor.address) != MemorySpace::kHbm) continue;
    if (!addresses.insert(tensor.address).second) continue;
    const AddressRange range = mesh.ShardRange(tensor);
    holders.push_back({MemorySpace::kHbm,
                       tensor.role == TensorRole::kArgument ? "arguments" : "results", tensor.name,
                       static_cast<int64_t>(range.end - range.first)});
  }
  return LargestFirst(holders);
}

std::vector<MemoryHolder> TouchedVmem(const RunRecord& run) {
  std::map<uint64_t, std::string> names;
  for (const RegionDeclaration& region : run.regions) names[region.id] = region.name;
  std::vector<MemoryHolder> holders;
  for (const auto& [id, region] : run.outcome.regions) {
    if (region.vmem_bytes == 0) continue;
    holders.push_back(
        {MemorySpace::kVmem, "touched", names[id], static_cast<int64_t>(region.vmem_bytes)});
  }
  return LargestFirst(holders);
}

void AddPeak(MemorySpace space, int64_t size_bytes, const std::vector<MemoryHolder>& holders,
             json::object& memories) {
  json::array list;
  for (const MemoryHolder& holder : holders) {
    if (holder.space != space) continue;
    list.push_back(
        json::object{{"kind", holder.kind}, {"name", holder.name}, {"bytes", holder.bytes}});
  }
  memories[kMemoryNames[static_cast<size_t>(space)]].as_object().insert(
      {{"size_bytes", size_bytes},
       {"peak_bytes", BytesIn(space, holders)},
       {"holders", std::move(list)}});
}

std::string BinaryBytes(double bytes) {
  constexpr std::string_view kUnitNames[] = {"B", "KiB", "MiB", "GiB", "TiB"};
  size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < std::size(kUnitNames); bytes /= 1024) ++unit;
  return fmt::format("{:.3g} {}", bytes, kUnitNames[unit]);
}

std::string PeakLine(std::string_view label, std::string_view owner, const json::value& memory) {
  if (NumberAt(memory, "/peak_bytes") == 0) return "";
  std::vector<std::string> largest;
  for (const json::value& holder : memory.at("holders").as_array()) {
    if (largest.size() == kShownHolders) break;
    const std::string name = TextAt(holder, "/name");
    largest.push_back(fmt::format("{} {}{}", BinaryBytes(NumberAt(holder, "/bytes")),
                                  TextAt(holder, "/kind"), name.empty() ? "" : " (" + name + ")"));
  }
  return Line(
      label,
      fmt::format("{} at the peak, of {}'s {}: {}{}", BinaryBytes(NumberAt(memory, "/peak_bytes")),
                  owner, BinaryBytes(NumberAt(memory, "/size_bytes")), fmt::join(largest, ", "),
                  memory.at("holders").as_array().size() > kShownHolders ? ", ..." : ""));
}

}  // namespace

int64_t ReservedHbmBytes(const ProgramImage& program) {
  int64_t bytes = 0;
  for (const Segment& segment : program.segments) {
    if (SpaceOf(segment.address) != MemorySpace::kHbm) continue;
    bytes = std::max<int64_t>(bytes, segment.address + segment.size_bytes - kHbmBase);
  }
  return bytes;
}

std::vector<MemoryHolder> DeclaredMemory(const ProgramImage& program, const Mesh& mesh) {
  const Manifest& manifest = program.manifest;
  std::vector<MemoryHolder> holders =
      manifest.memory.empty() ? TensorsInHbm(manifest, mesh) : manifest.memory;
  const int64_t rest = ReservedHbmBytes(program) - BytesIn(MemorySpace::kHbm, holders);
  if (rest > 0) holders.push_back({MemorySpace::kHbm, "other", "", rest});
  return holders;
}

void AddMemories(const RunRecord& run, const Work& work, json::object& report) {
  json::object memories;
  for (size_t space = 0; space < std::size(kMemoryNames); ++space) {
    memories[kMemoryNames[space]] = json::object{{"read_bytes", work.bytes_read[space]},
                                                 {"written_bytes", work.bytes_written[space]}};
  }
  const ChipConfig& chip = run.chip;
  const auto hbm = static_cast<size_t>(MemorySpace::kHbm);
  memories["hbm"].as_object()["utilisation"] =
      Share(work.bytes_read[hbm] + work.bytes_written[hbm], run.Microseconds(run.outcome.cycles) *
                                                                1e3 * chip.hbm.bandwidth_gb_s *
                                                                run.topology.chip_count());

  std::vector<MemoryHolder> holders = run.memory;
  for (MemoryHolder& holder : TouchedVmem(run)) holders.push_back(std::move(holder));
  std::stable_sort(holders.begin(), holders.end(),
                   [](const MemoryHolder& a, const MemoryHolder& b) { return a.bytes > b.bytes; });
  AddPeak(MemorySpace::kVmem, chip.vmem.size_kib << 10, holders, memories);
  AddPeak(MemorySpace::kCmem, chip.cmem.size_mib << 20, holders, memories);
  AddPeak(MemorySpace::kHbm, chip.hbm.size_mib << 20, holders, memories);
  report["memories"] = std::move(memories);
}

std::string MemoryLines(const json::value& report) {
  const json::value& memories = report.at("memories");
  // A transformer's step gives the same peak, in its own terms.
  const bool has_step = report.as_object().contains("transformer");
  return (has_step ? "" : PeakLine("in HBM", "a chip", memories.at("hbm"))) +
         PeakLine("in CMEM", "a chip", memories.at("cmem")) +
         PeakLine("in VMEM", "a core", memories.at("vmem"));
}

}  // namespace tpuvp
