#include "platform/analysis/firmware_profile/callgrind_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <optional>

#include "models/arch/program/code_map.h"

namespace tpuvp {
namespace {

std::string CallgrindHeader() {
  std::string events = "Cycles Instructions Stalls";
  for (size_t reason = 0; reason < kStallReasons; ++reason) {
    events += fmt::format(" Stalls_{}", NameOf(static_cast<StallReason>(reason)));
  }
  return fmt::format(
      "# callgrind format\nversion: 1\ncreator: tpuvp\npositions: instr line\nevents: {}\n",
      events);
}

std::string EventsText(const Cost& cost) {
  const uint64_t stalls =
      std::accumulate(cost.stall_cycles.begin(), cost.stall_cycles.end(), uint64_t{0});
  return fmt::format("{} {} {} {}", cost.busy_cycles + stalls, cost.instructions, stalls,
                     fmt::join(cost.stall_cycles, " "));
}

class CallgrindWriter {
 public:
  void AddProgram(const CodeCosts& costs) {
    const CodeMap code(*costs.program);
    program_ = costs.program;
    code_ = &code;
    // A trap may be charged to an instruction that never completed.
    std::map<uint64_t, Cost> by_pc(costs.by_pc.begin(), costs.by_pc.end());
    for (const auto& [places, call] : costs.calls) by_pc.try_emplace(places.first);
    std::optional<const Symbol*> function;
    auto call = costs.calls.begin();
    for (const auto& [pc, cost] : by_pc) {
      if (function != code.FunctionAt(pc)) {
        function = code.FunctionAt(pc);
        file_ = FileOfFunctionAt(pc);
        text_ += fmt::format("\nfl={}\nfn={}\n", file_, FunctionAt(pc));
      }
      if (const std::string file = FileAt(pc); std::exchange(file_, file) != file) {
        text_ += fmt::format("fi={}\n", file);
      }
      text_ += fmt::format("{} {}\n", PositionOf(pc), EventsText(cost));
      total_ += cost;
      for (; call != costs.calls.end() && call->first.first == pc; ++call) {
        const uint64_t target = call->first.second;
        text_ += fmt::format("cfi={}\ncfn={}\ncalls={} {}\n{} {}\n", FileOfFunctionAt(target),
                             FunctionAt(target), call->second.calls, PositionOf(target),
                             PositionOf(pc), EventsText(call->second.inclusive));
      }
    }
  }

  std::string Text() const {
    return fmt::format("{}summary: {}\n{}", CallgrindHeader(), EventsText(total_), text_);
  }

 private:
  // A name is a whole line, and one that starts with "(1)" would refer to another.
  static std::string Plain(std::string name) {
    std::replace(name.begin(), name.end(), '\n', '?');
    if (name.size() > 1 && name[0] == '(' && name[1] >= '0' && name[1] <= '9') name[0] = '?';
    return name;
  }

  std::string FunctionAt(uint64_t pc) const { return Plain(code_->FunctionNameAt(pc)); }
  std::string FileAt(uint64_t pc) const {
    const LineRow* row = code_->LineAt(pc);
    return row ? Plain(program_->file_paths[row->file]) : "???";
  }
  std::string FileOfFunctionAt(uint64_t pc) const {
    const Symbol* function = code_->FunctionAt(pc);
    return FileAt(function ? function->address : pc);
  }
  std::string PositionOf(uint64_t pc) const {
    const LineRow* row = code_->LineAt(pc);
    return fmt::format("{:#x} {}", pc, row ? row->line : 0);
  }

  const ProgramImage* program_ = nullptr;
  const CodeMap* code_ = nullptr;
  std::string file_;
  std::string text_;
  Cost total_;
};

}  // namespace

std::string CallgrindText(const std::deque<CodeCosts>& programs) {
  CallgrindWriter writer;
  for (const CodeCosts& costs : programs) writer.AddProgram(costs);
  return writer.Text();
}

}  // namespace tpuvp
