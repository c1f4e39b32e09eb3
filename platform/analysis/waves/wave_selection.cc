#include "platform/analysis/waves/wave_selection.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>

#include "models/mxu/systolic_array.h"
#include "support/input_error.h"
#include "support/option_text.h"
#include "support/spelling.h"

namespace tpuvp {
namespace {

constexpr int64_t kMaxArrayCells = 1 << 20;
constexpr int64_t kMaxShownMultipliers = 1 << 19;

// A change for each instruction or transaction would outweigh all the rest.
bool IsShownByDefault(std::string_view path) {
  for (const std::string_view scope : {".registers.", ".csrs.", ".sockets."}) {
    if (path.find(scope) != std::string_view::npos) return false;
  }
  return path.substr(path.rfind('.')) != ".pc";
}

CycleWindow CyclesOf(const std::string& text) {
  const std::vector<std::string> ends = PartsOf(text, "-:");
  const auto first = ends.front().empty() ? 0 : CountOf(ends.front());
  const auto last = ends.back().empty() ? CycleWindow::kOpenEnd : CountOf(ends.back());
  if (ends.size() != 2 || !first || !last || first > last) {
    throw InputError("--wave-cycles",
                     fmt::format("expected FIRST:LAST, FIRST: or :LAST, not '{}'", text));
  }
  return {*first, *last};
}

std::set<uint64_t> RegionsOf(const std::string& pattern, const Manifest& manifest) {
  std::set<uint64_t> ids;
  std::vector<std::string_view> names;
  for (const RegionDeclaration& region : manifest.regions) {
    names.push_back(region.name);
    if (region.name == pattern ||
        fnmatch(pattern.c_str(), region.name.c_str(), FNM_LEADING_DIR) == 0) {
      ids.insert(region.id);
    }
  }
  if (!ids.empty()) return ids;
  throw InputError("--wave-region", names.empty()
                                        ? "the program declares no regions"
                                        : fmt::format("no region is named '{}'{}", pattern,
                                                      DidYouMean(pattern, names)));
}

WavefrontChoice MxuOf(const std::string& text, const ChipConfig& chip, int chip_count) {
  WavefrontChoice choice;
  const std::vector<std::string> parts = PartsOf(LowerCase(text), "./");
  auto part = parts.begin() + (parts.front() == "tpu");
  const auto take = [&](const std::string& name, int64_t count, int& index) {
    if (part == parts.end() || part->rfind(name, 0) != 0) return false;
    const std::optional<uint64_t> number = CountOf(part->substr(name.size()));
    if (!number || *number >= static_cast<uint64_t>(count)) return false;
    index = static_cast<int>(*number);
    ++part;
    return true;
  };
  take("chip", chip_count, choice.chip);
  take("core", chip.core.count, choice.core);
  if (take("mxu", chip.mxu.count, choice.mxu) && part == parts.end()) return choice;
  throw InputError("--wavefront",
                   fmt::format("expected an MXU from mxu0 to chip{}.core{}.mxu{}, not '{}'",
                               chip_count - 1, chip.core.count - 1, chip.mxu.count - 1, text));
}

void ChooseCells(const std::optional<std::string>& text, const MxuConfig& mxu,
                 WavefrontChoice& choice) {
  const std::vector<std::string> sizes =
      PartsOf(text.value_or(fmt::format("{}x{}", mxu.rows, mxu.cols)), "xX,");
  const auto rows = static_cast<int64_t>(CountOf(sizes.front()).value_or(0));
  const auto cols = static_cast<int64_t>(CountOf(sizes.back()).value_or(0));
  if (sizes.size() != 2 || rows < 1 || cols < 1 || rows > mxu.rows || cols > mxu.cols) {
    throw InputError("--wavefront-cells", fmt::format("expected from 1x1 to {}x{}, not '{}'",
                                                      mxu.rows, mxu.cols, *text));
  }
  if (rows * cols * SystolicArray::LanesOf(mxu) > kMaxShownMultipliers) {
    throw InputError(
        "--wavefront",
        fmt::format("shows at most {} multipliers; choose fewer with --wavefront-cells",
                    kMaxShownMultipliers));
  }
  choice.rows = static_cast<int>(rows);
  choice.cols = static_cast<int>(cols);
}

WavefrontChoice WavefrontOf(const WaveOptions& options, const ChipConfig& chip, int chip_count) {
  WavefrontChoice choice = MxuOf(*options.wavefront, chip, chip_count);
  if (chip.mxu.design != "systolic" || chip.mxu.dataflow != "ws" ||
      chip.mxu.rows * chip.mxu.cols > kMaxArrayCells) {
    throw InputError(
        "--wavefront",
        fmt::format("models plain weight-stationary arrays of up to {} cells", kMaxArrayCells));
  }
  if (!options.cycles && !options.region) {
    throw InputError("--wavefront",
                     "needs --wave-cycles or --wave-region, since one cycle can take a megabyte");
  }
  ChooseCells(options.wavefront_cells, chip.mxu, choice);
  return choice;
}

}  // namespace

std::string WavefrontChoice::Prefix() const {
  return fmt::format("chip{}.core{}.mxu{}.array.", chip, core, mxu);
}

WaveSelection::WaveSelection(const WaveOptions& options, const ChipConfig& chip, int chip_count,
                             const Manifest& manifest)
    : chips_(chip_count, !options.chips) {
  if (options.cycles && options.region)
    throw InputError("--wave-region", "contradicts --wave-cycles");
  if (options.wavefront_cells && !options.wavefront) {
    throw InputError("--wavefront-cells", "needs --wavefront");
  }
  for (const std::string& pattern : options.signals) has_matched_[pattern] = false;
  if (options.chips) {
    for (const int index : ChipsListedIn(*options.chips, chip_count, "--wave-chips")) {
      chips_[index] = true;
    }
  }
  if (options.cycles) cycles_ = CyclesOf(*options.cycles);
  if (options.region) regions_ = RegionsOf(*options.region, manifest);
  if (options.wavefront) wavefront_ = WavefrontOf(options, chip, chip_count);
  if (wavefront_ && !chips_[wavefront_->chip]) {
    throw InputError("--wavefront", "names a chip that --wave-chips leaves out");
  }
}

bool WaveSelection::WantsSignal(std::string_view path) {
  constexpr std::string_view kChip = "chip";
  if (path.substr(0, kChip.size()) != kChip) return true;
  int chip = 0;
  std::from_chars(path.data() + kChip.size(), path.data() + path.size(), chip);
  if (!chips_[chip]) return false;
  if (wavefront_ && path.rfind(wavefront_->Prefix(), 0) == 0) return true;
  if (has_matched_.empty()) return IsShownByDefault(path);

  const std::string names = fmt::format(".tpu.{}.", path);
  bool is_wanted = false;
  for (auto& [pattern, has_matched] : has_matched_) {
    const bool matches = pattern == "default" ? IsShownByDefault(path)
                                              : fnmatch(("*." + pattern + ".*").c_str(),
                                                        names.c_str(), FNM_CASEFOLD) == 0;
    if (matches) is_wanted = has_matched = true;
  }
  return is_wanted;
}

std::vector<int> WaveSelection::Chips() const {
  std::vector<int> chips;
  for (size_t chip = 0; chip < chips_.size(); ++chip) {
    if (chips_[chip]) chips.push_back(static_cast<int>(chip));
  }
  return chips;
}

std::vector<std::string> WaveSelection::PatternsThatMatchedNothing() const {
  std::vector<std::string> patterns;
  for (const auto& [pattern, has_matched] : has_matched_) {
    if (!has_matched) patterns.push_back(pattern);
  }
  return patterns;
}

}  // namespace tpuvp
