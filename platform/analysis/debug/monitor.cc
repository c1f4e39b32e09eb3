#include "platform/analysis/debug/monitor.h"

#include <fmt/core.h>

#include <iterator>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "models/arch/isa/memory_map.h"
#include "models/arch/isa/units.h"
#include "models/arch/numerics/tensor.h"

namespace tpuvp {
namespace {

using Words = std::vector<std::string>;

constexpr int64_t kMaxTileElements = 1 << 16;
constexpr const char* kUsage =
    "monitor focus N|all  the thread that breakpoints and watchpoints stop\n"
    "monitor cycle        the simulated time\n"
    "monitor queues       the entries in the queues, oldest first\n"
    "monitor semaphores   the semaphores that are not zero\n"
    "monitor tile ADDRESS TYPE ROWS COLS [PITCH]\n"
    "                     a matrix in any memory, such as: tile vmem+0x400 bf16 4 8 256\n"
    "The last three show the thread that stopped last, or another as in: monitor thread 3 queues\n";

std::string ListQueues(const Debuggee& debuggee, Peer core) {
  std::string text;
  for (const QueueId queue : QueuesOf(debuggee.chip)) {
    for (const Entry* entry : debuggee.EntriesOf(core, queue)) {
      text +=
          fmt::format("{:<7} {}, issued in cycle {}: {}\n", QueueName(queue),
                      debuggee.program.SourceOf(entry->pc), entry->issue_cycle, Describe(*entry));
    }
  }
  return text.empty() ? "all queues are empty\n" : text;
}

std::string ListSemaphores(const Debuggee& debuggee, Peer core) {
  std::string text;
  for (const auto& [semaphore, value] :
       debuggee.system.SemaphoresOf(debuggee.ChipOf(core), debuggee.CoreOf(core))) {
    text += fmt::format("semaphore {} = {}\n", semaphore, value);
  }
  return text.empty() ? "all semaphores are zero\n" : text;
}

int64_t ParseNumber(const std::string& word) {
  std::istringstream in(word);
  int64_t number = 0;
  in.unsetf(std::ios::basefield);
  if (!(in >> number) || !in.eof()) throw std::invalid_argument("'" + word + "' is not a number");
  return number;
}

// A number, or a memory or a symbol with an optional "+offset".
uint64_t ParseAddress(const std::string& word, const ProgramImage& program) {
  const size_t plus = word.find('+');
  const std::string name = word.substr(0, plus);
  const uint64_t offset = plus == std::string::npos ? 0 : ParseNumber(word.substr(plus + 1));
  if (name == "vmem") return kVmemBase + offset;
  if (name == "cmem") return kCmemBase + offset;
  if (name == "hbm") return kHbmBase + offset;
  for (const Symbol& symbol : program.symbols) {
    if (symbol.name == name) return symbol.address + offset;
  }
  return ParseNumber(name) + offset;
}

std::string ShowTile(const Debuggee& debuggee, Peer core, const Words& words) {
  const uint64_t address = ParseAddress(words[1], debuggee.program);
  const std::optional<ElementType> type = ElementTypeNamed(words[2]);
  if (!type) throw std::invalid_argument("'" + words[2] + "' is not a type, such as f32 or i8");
  const int64_t rows = ParseNumber(words[3]);
  const int64_t cols = ParseNumber(words[4]);
  if (rows < 1 || cols < 1 || rows > kMaxTileElements / cols) {
    throw std::invalid_argument(fmt::format("a tile has 1 to {} elements", kMaxTileElements));
  }
  const int64_t row_bytes = cols * BytesOf(*type);
  const uint64_t pitch = words.size() > 5 ? ParseNumber(words[5]) : row_bytes;

  std::string text;
  for (int64_t row = 0; row < rows; ++row) {
    const std::string bytes = debuggee.Read(core, address + row * pitch, row_bytes);
    if (bytes.empty()) return text + fmt::format("row {} is outside memory\n", row);
    text += fmt::format("{:#x}:", address + row * pitch);
    for (int64_t at = 0; at < row_bytes; at += BytesOf(*type)) {
      const auto* element = reinterpret_cast<const uint8_t*>(&bytes[at]);
      text += fmt::format(" {:>10}", NumberText(LoadElement(*type, element)));
    }
    text += '\n';
  }
  return text;
}

Peer ParseThread(const Debuggee& debuggee, const std::string& word) {
  const int64_t thread = ParseNumber(word);
  if (thread >= 1 && thread <= debuggee.last_core()) return static_cast<Peer>(thread);
  throw std::invalid_argument(fmt::format("the threads are 1 to {}", debuggee.last_core()));
}

std::string Answer(const Debuggee& debuggee, RunControl& control, Peer core, Words words) {
  if (words.size() == 2 && words[0] == "focus") {
    const bool all = words[1] == "all";
    control.set_focus(all ? 0 : ParseThread(debuggee, words[1]));
    return fmt::format("breakpoints and watchpoints stop {}\n",
                       all ? "all threads" : "thread " + words[1]);
  }
  if (words.size() > 2 && words[0] == "thread") {
    core = ParseThread(debuggee, words[1]);
    words.erase(words.begin(), words.begin() + 2);
  }
  const std::string title = fmt::format("thread {}, {}:\n", core, DescribeCore(debuggee, core));
  if (words == Words{"cycle"}) return fmt::format("cycle {}\n", debuggee.system.now());
  if (words == Words{"queues"}) return title + ListQueues(debuggee, core);
  if (words == Words{"semaphores"}) return title + ListSemaphores(debuggee, core);
  if ((words.size() != 5 && words.size() != 6) || words[0] != "tile") return kUsage;
  return title + ShowTile(debuggee, core, words);
}

}  // namespace

std::string RunMonitorCommand(const Debuggee& debuggee, RunControl& control, Peer core,
                              const std::string& line) {
  std::istringstream in(line);
  try {
    return Answer(debuggee, control, core, Words(std::istream_iterator<std::string>(in), {}));
  } catch (const std::invalid_argument& error) {
    return fmt::format("{}\n", error.what());
  }
}

std::string DescribeCore(const Debuggee& debuggee, Peer core) {
  const std::string name =
      fmt::format("chip {} core {}", debuggee.ChipOf(core), debuggee.CoreOf(core));
  if (debuggee.HasExited(core)) return name + ", exited";
  const std::vector<const Entry*> waits = debuggee.EntriesOf(core, kScalarQueue);
  return waits.empty() ? name : fmt::format("{}, in {}", name, Describe(*waits.front()));
}

}  // namespace tpuvp
