#pragma once

#include <string_view>

// A chip file describes hardware. How to compile for it is a schedule, the same on every chip: a
// value for each of these rules. A chip file or a setting may override any.

namespace tpuvp {

inline constexpr std::string_view kScheduleKey = "compiler.schedule";
inline constexpr std::string_view kXlaSchedule = "xla";
inline constexpr std::string_view kBestSchedule = "best";

// Values are as --set takes them.
struct ScheduleRule {
  std::string_view key;
  // What Google's compiler is seen to do (docs/studies/accuracy.md).
  std::string_view xla;
  // What holds the hardware back least.
  std::string_view best;
};

inline constexpr ScheduleRule kScheduleRules[] = {
    {"compiler.stage_operand_mib", "96", "0"},     {"compiler.kernel_vmem_mib", "32", "0"},
    {"compiler.min_tiles_kib", "2600", "0"},       {"compiler.stream_rows", "1024", "0"},
    {"compiler.expert_rows", "256", "1024"},       {"compiler.overlap_kernels", "false", "true"},
    {"compiler.fuse_reductions", "false", "true"}, {"compiler.pack_vectors", "false", "true"},
    {"compiler.overlap_f16", "false", "true"},     {"compiler.overlap_units", "true", "true"},
};

}  // namespace tpuvp
