#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <random>

#include "tests/platform/system/rig/rig.h"

namespace tpuvp {
namespace {

constexpr int kBuffers = 8;
constexpr int kBufferBytes = 4096;
constexpr int kRandomCommands = 40;
constexpr QueueId kQueues[] = {kVectorQueue, MxuQueue(0), MxuQueue(1), DmaQueue(0), DmaQueue(1)};
constexpr int kQueueCount = std::size(kQueues);
constexpr int kArrivalSemaphore = 100;

uint64_t VmemOf(int buffer) { return kVmemBase + buffer * kBufferBytes; }
uint64_t HbmOf(int buffer) { return kHbmBase + buffer * kBufferBytes; }

// Places waits with vector clocks of its own, so that none is missing and none is spare.
class Writer {
 public:
  explicit Writer(std::vector<std::string>& lines) : lines_(lines) {}

  // Buffers from kBuffers on are in HBM.
  void Add(int queue, const std::vector<int>& reads, int write, const std::string& text) {
    std::vector<Use> needs = uses_[write];
    for (const int read : reads) {
      if (!uses_[read].empty()) needs.push_back(uses_[read].front());
    }
    // The latest first, since it may know of the others.
    std::sort(needs.begin(), needs.end(), [](Use a, Use b) { return a.number > b.number; });
    for (const Use& need : needs) Await(queue, need);

    lines_.push_back(text);
    const Use use{queue, ++commands_};
    // Copies of one queue are not ordered among themselves.
    if (!IsDmaQueue(kQueues[queue])) known_[queue][queue] = use.number;
    Clock at_end = known_[queue];
    at_end[queue] = use.number;
    ends_[use.number] = {at_end, lines_.size() - 1};
    for (const int read : reads) uses_[read].push_back(use);
    uses_[write] = {use};
  }

 private:
  struct Use {
    int queue;
    int number;
  };
  using Clock = std::array<int, kQueueCount>;
  struct End {
    Clock clock;
    size_t line;
  };

  void Await(int queue, Use need) {
    if (known_[queue][need.queue] >= need.number) return;
    const End& end = ends_.at(need.number);
    const int semaphore = 1 + need.queue * kQueueCount + queue;
    lines_[end.line] += fmt::format("; signal {}, {}", kQueues[need.queue], semaphore);
    lines_.push_back(fmt::format("wait {}, {}", kQueues[queue], semaphore));
    for (int i = 0; i < kQueueCount; ++i)
      known_[queue][i] = std::max(known_[queue][i], end.clock[i]);
  }

  std::vector<std::string>& lines_;
  int commands_ = 0;
  std::array<Clock, kQueueCount> known_{};
  std::map<int, End> ends_;
  // For each buffer, its last write and the reads since.
  std::map<int, std::vector<Use>> uses_;
};

// Each core has HBM buffers of its own.
std::string HbmCopy(int queue, uint64_t source, uint64_t destination, bool reads_hbm) {
  return fmt::format(
      ".data; .balign 8; 1: .tpu.dma source={}, destination={}, row_bytes={}; .text; la t4, 1b; "
      "ld t5, {field}(t4); add t5, t5, s0; sd t5, {field}(t4); li t3, {}; tpu.dma t3, t4",
      source, destination, kBufferBytes, kQueues[queue],
      fmt::arg("field", reads_hbm ? "DMA_SOURCE" : "DMA_DESTINATION"));
}

}  // namespace

RandomProgram::RandomProgram(uint32_t seed, int cores) {
  std::mt19937 random(seed);
  const auto below = [&random](int limit) { return static_cast<int>(random() % limit); };
  Writer writer(lines);
  lines.emplace_back("csrr s0, core_id; slli s0, s0, 20");
  for (int buffer = 0; buffer < kBuffers; ++buffer) {
    const int queue = 3 + below(2);
    writer.Add(queue, {}, buffer,
               fmt::format("copy {}, destination={}, row_bytes={}, rank=1, count=[1], "
                           "pad_before=[1], fill={}",
                           kQueues[queue], VmemOf(buffer), kBufferBytes, below(1 << 30)));
  }

  bool stored[kBuffers] = {};
  for (int i = 0; i < kRandomCommands; ++i) {
    if (below(4) == 0) {
      lines.push_back(
          fmt::format("csrr t0, mhartid; addi t0, t0, {}; csrwi region, {}; "
                      "1: addi t0, t0, -1; bgez t0, 1b",
                      below(300), below(4)));
    }
    const int queue = below(kQueueCount);
    const int to = below(kBuffers);
    const int from = (to + 1 + below(kBuffers - 1)) % kBuffers;
    if (kQueues[queue] == kVectorQueue) {
      writer.Add(queue, {from}, to,
                 fmt::format("increment {}, {}, 1024", VmemOf(to), VmemOf(from)));
    } else if (IsMxuQueue(kQueues[queue])) {
      writer.Add(
          queue, {from}, to,
          fmt::format("matmul {}, acc={}, lhs={from}, rhs={from}, m=32, k={}, n=32, "
                      "acc_pitch=128, lhs_pitch=128, rhs_pitch=32, lhs_type=i8, rhs_type=i8",
                      kQueues[queue], VmemOf(to), 1 + below(128), fmt::arg("from", VmemOf(from))));
    } else if (stored[from] && below(2) == 0) {
      writer.Add(queue, {kBuffers + from}, to, HbmCopy(queue, HbmOf(from), VmemOf(to), true));
    } else {
      stored[to] = true;
      writer.Add(queue, {from}, kBuffers + to, HbmCopy(queue, VmemOf(from), HbmOf(to), false));
    }
  }

  writer.Add(
      3, {0}, -1,
      fmt::format(".data; .balign 8; 1: .tpu.dma source={}, destination={}, row_bytes={}, "
                  "arrival_semaphore={}; .text; la t4, 1b; csrr t5, mhartid; addi t5, t5, 1; "
                  "li t6, {}; remu t5, t5, t6; addi t5, t5, 1; sw t5, DMA_PEER(t4); "
                  "li t3, {}; tpu.dma t3, t4",
                  VmemOf(0), VmemOf(kBuffers), kBufferBytes, kArrivalSemaphore, cores, kQueues[3]));
  lines.push_back(fmt::format("wait {}, {}", kVectorQueue, kArrivalSemaphore));
  lines.push_back(fmt::format("increment {}, {}, 1024", VmemOf(kBuffers + 1), VmemOf(kBuffers)));
  lines.push_back(fmt::format("signal {0}, {2}; signal {1}, {2}; wait 0, {2}, 2", kQueues[3],
                              kQueues[4], kArrivalSemaphore + 1));
}

std::string RandomProgram::Text() const { return fmt::format("{}", fmt::join(lines, "\n")); }

}  // namespace tpuvp
