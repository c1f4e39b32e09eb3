#include "platform/analysis/debug/monitor.h"

#include <fmt/core.h>

#include <cstring>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "models/arch/isa/memory_map.h"
#include "models/arch/isa/units.h"
#include "models/arch/numerics/tensor.h"
#include "models/arch/program/mesh.h"

namespace tpuvp {
namespace {

using Words = std::vector<std::string>;

constexpr int64_t kMaxTileElements = 1 << 16;
constexpr int64_t kCornerSide = 8;
constexpr const char* kUsage =
    "monitor focus N|all  the thread that breakpoints and watchpoints stop\n"
    "monitor reset        start the run again from cycle 0\n"
    "monitor cycle        the simulated time\n"
    "monitor queues       the entries in the queues, oldest first\n"
    "monitor semaphores   the semaphores that are not zero\n"
    "monitor tile NAME    the first rows and columns of a declared tensor\n"
    "monitor tile ADDRESS TYPE ROWS COLS [PITCH]\n"
    "                     a matrix in any memory, such as: tile vmem+0x400 bf16 4 8 256\n"
    "The last four show the thread that stopped last, or another as in: monitor thread 3 queues\n";

std::string ListQueues(const Debuggee& debuggee, Peer core) {
  std::string text;
  for (const QueueId queue : QueuesOf(debuggee.chip)) {
    for (const Entry* entry : debuggee.EntriesOf(core, queue)) {
      text += fmt::format("{:<7} {}, issued in cycle {}: {}\n", QueueName(queue),
                          debuggee.program.On(entry->id.core).SourceOf(entry->pc),
                          entry->issue_cycle, Describe(*entry));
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

const TensorDeclaration* FindTensor(const Debuggee& debuggee, const std::string& name) {
  for (const TensorDeclaration& tensor : debuggee.program.manifest.tensors) {
    if (tensor.name == name) return &tensor;
  }
  return nullptr;
}

// C reaches tensor memory through variables of type tpu_address, so such a one stands for its
// value.
uint64_t AddressMeantBy(const Symbol& symbol, const Debuggee& debuggee, Peer core) {
  uint64_t value = 0;
  if (symbol.size_bytes != sizeof value || SpaceOf(symbol.address) != MemorySpace::kScalar) {
    return symbol.address;
  }
  const std::string bytes = debuggee.Read(core, symbol.address, sizeof value);
  std::memcpy(&value, bytes.data(), bytes.size());
  const bool points =
      SpaceOf(value) != MemorySpace::kScalar && !debuggee.Read(core, value, 1).empty();
  return points ? value : symbol.address;
}

// A number, or a memory, a tensor or a symbol with an optional "+offset".
uint64_t ParseAddress(const std::string& word, const Debuggee& debuggee, Peer core) {
  const size_t plus = word.find('+');
  const std::string name = word.substr(0, plus);
  const uint64_t offset = plus == std::string::npos ? 0 : ParseNumber(word.substr(plus + 1));
  if (name == "vmem") return kVmemBase + offset;
  if (name == "cmem") return kCmemBase + offset;
  if (name == "hbm") return kHbmBase + offset;
  if (const TensorDeclaration* tensor = FindTensor(debuggee, name)) return tensor->address + offset;
  for (const Symbol& symbol : debuggee.program.symbols) {
    if (symbol.name == name) return AddressMeantBy(symbol, debuggee, core) + offset;
  }
  return ParseNumber(name) + offset;
}

struct Tile {
  uint64_t address = 0;
  ElementType type = ElementType::kF32;
  int64_t rows = 1;
  int64_t cols = 1;
  int64_t row_stride_bytes = 0;
  int64_t col_stride_bytes = 0;
};

// The corner of the first matrix in this chip's part of a tensor.
Tile CornerOf(const Debuggee& debuggee, const std::string& name) {
  const TensorDeclaration* tensor = FindTensor(debuggee, name);
  if (tensor == nullptr) {
    throw std::invalid_argument("'" + name + "' is no declared tensor, so give TYPE ROWS COLS too");
  }
  const Mesh mesh(debuggee.program.manifest, debuggee.chip_count);
  const TensorDeclaration stored = mesh.StoredShard(*tensor);
  Shape shape = stored.shape;
  Shape strides = mesh.ShardStrides(stored);
  shape.insert(shape.begin(), 2, 1);
  strides.insert(strides.begin(), 2, 0);
  return {tensor->address,
          stored.type,
          std::min(shape.end()[-2], kCornerSide),
          std::min(shape.back(), kCornerSide),
          strides.end()[-2],
          strides.back()};
}

Tile ParseTile(const Debuggee& debuggee, Peer core, const Words& words) {
  if (words.size() == 2) return CornerOf(debuggee, words[1]);
  const uint64_t address = ParseAddress(words[1], debuggee, core);
  const std::optional<ElementType> type = ElementTypeNamed(words[2]);
  if (!type) throw std::invalid_argument("'" + words[2] + "' is not a type, such as f32 or i8");
  const int64_t rows = ParseNumber(words[3]);
  const int64_t cols = ParseNumber(words[4]);
  if (rows < 1 || cols < 1 || rows > kMaxTileElements / cols) {
    throw std::invalid_argument(fmt::format("a tile has 1 to {} elements", kMaxTileElements));
  }
  const int64_t pitch = words.size() > 5 ? ParseNumber(words[5]) : cols * BytesOf(*type);
  return {address, *type, rows, cols, pitch, BytesOf(*type)};
}

std::string ShowTile(const Debuggee& debuggee, Peer core, const Tile& tile) {
  std::string text;
  uint64_t address = tile.address;
  for (int64_t row = 0; row < tile.rows; ++row, address += tile.row_stride_bytes) {
    std::string line = fmt::format("{:#x}:", address);
    for (int64_t col = 0; col < tile.cols; ++col) {
      const std::string bytes =
          debuggee.Read(core, address + col * tile.col_stride_bytes, BytesOf(tile.type));
      if (bytes.empty()) return text + fmt::format("row {} is outside memory\n", row);
      const auto* element = reinterpret_cast<const uint8_t*>(bytes.data());
      line += fmt::format(" {:>10}", NumberText(LoadElement(tile.type, element)));
    }
    text += line + '\n';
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
  if ((words.size() != 2 && words.size() != 5 && words.size() != 6) || words[0] != "tile") {
    return kUsage;
  }
  return title + ShowTile(debuggee, core, ParseTile(debuggee, core, words));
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
