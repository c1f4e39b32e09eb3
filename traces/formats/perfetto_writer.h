#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "support/output_file.h"

namespace tpuvp {

// Streams a trace in Perfetto's own format. Perfetto sorts it, so events may come in any order.
// Times are rounded to its nanoseconds. Throws std::system_error if the file cannot be written.
class PerfettoWriter {
 public:
  using Track = uint32_t;
  static constexpr Track kRoot = 0;

  struct Argument {
    std::string_view name;
    std::variant<uint64_t, std::string_view> value;
  };

  PerfettoWriter(const std::filesystem::path& path, double clock_mhz);

  // A parent shows its tracks by rising rank.
  Track AddTrack(Track parent, std::string_view name, int rank);
  Track AddCounter(Track parent, std::string_view name, std::string_view unit, int rank);

  // Slices of a track may overlap. It has fewest rows if they come in the order of their ends.
  void Slice(Track track, std::string_view name, uint64_t start_cycle, uint64_t end_cycle,
             std::initializer_list<Argument> arguments = {});
  void Arrow(Track from, std::string_view from_name, uint64_t from_cycle, Track to,
             std::string_view to_name, uint64_t to_cycle);
  void Sample(Track counter, uint64_t cycle, double value);

  void Finish();

 private:
  // Slices of one Perfetto track must nest, so overlapping ones go to sibling tracks of the same
  // name, which it shows as one.
  struct Lanes {
    Track parent;
    std::string name;
    int rank;
    std::vector<uint64_t> free_cycles;
  };

  void Describe(Track track, uint32_t lane, std::string_view unit = {});
  uint64_t FreeLane(Track track, uint64_t start_cycle, uint64_t end_cycle);
  template <typename Fill>
  void Event(uint64_t uuid, uint64_t cycle, int type, Fill fill);

  OutputFile file_;
  double ns_per_cycle_;
  std::string buffer_;
  std::vector<Lanes> tracks_{1};
  uint64_t arrows_ = 0;
};

}  // namespace tpuvp
