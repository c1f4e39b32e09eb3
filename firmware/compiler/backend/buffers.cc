#include "firmware/compiler/backend/buffers.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "firmware/compiler/backend/live_ranges.h"
#include "firmware/compiler/ir/tile/walk.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

constexpr BytesBySpace kAlignmentBytes = {8, 64, 512, 512};
// Memory rests for this many kernels before it is used again, if there is room. Its next user then
// need not wait for them.
constexpr int kRestingSteps = 2;
constexpr size_t kMostTightlyPacked = 10000;

struct Request {
  Buffer* buffer;
  int64_t bytes;
  LiveRange live;
};

// The buffers of one space.
struct Requests {
  std::vector<Request> permanent;
  std::vector<Request> lasting;
  // By kernel, each in the order of first use.
  std::map<int, std::vector<Request>> scratch;
};

int64_t TotalBytes(const std::vector<Request>& requests) {
  int64_t bytes = 0;
  for (const Request& request : requests) bytes += request.bytes;
  return bytes;
}

// A step is a kernel, or a command outside any.
class BufferLiveness {
 public:
  explicit BufferLiveness(const Program& program) : ranges_(program.buffers.size()) {
    Walk(program.body);
    // The host reads a result, so one that a loop fills part by part is used outside the loop.
    for (const BufferId id : by_first_use_) {
      if (program.buffers[id].live_at_end) ranges_.Use(id, /*reads=*/true);
    }
    live_ = ranges_.AcrossLoops();
  }

  const std::vector<BufferId>& by_first_use() const { return by_first_use_; }
  int end() const { return ranges_.step(); }
  const std::vector<LiveRange>& ranges() const { return live_; }
  LiveRange RangeOf(BufferId id) const { return live_[id]; }
  // The step of the only kernel that uses the buffer.
  std::optional<int> OnlyKernelOf(BufferId id) const {
    const LiveRange uses = ranges_.uses()[id];
    const bool alone = uses.first == uses.last && kernel_steps_.count(uses.first) != 0;
    return alone ? std::optional(uses.first) : std::nullopt;
  }

 private:
  void Walk(const Block& block) {
    for (const Statement& statement : block) {
      const auto* kernel = std::get_if<Kernel>(&statement.what);
      if (kernel != nullptr && kernel->is_pallas()) {
        WalkPallas(*kernel);
        continue;
      }
      const bool is_kernel = kernel != nullptr;
      const std::vector<const Block*> blocks = BlocksOf(statement);
      if (is_kernel || blocks.empty()) {
        AddStep(BufferUsesOf(statement), is_kernel);
        continue;
      }
      const bool loops = !std::holds_alternative<If>(statement.what);
      if (loops) ranges_.EnterLoop();
      for (const Block* inner : blocks) Walk(*inner);
      if (loops) ranges_.LeaveLoop();
    }
  }

  void WalkPallas(const Kernel& kernel) {
    std::vector<BufferUse> held;
    for (const BufferId id : kernel.reads) held.push_back({id, kScalarQueue, /*writes=*/false});
    for (const BufferId id : kernel.writes) held.push_back({id, kScalarQueue, /*writes=*/true});
    AddStep(held, /*is_kernel=*/false);
    Walk(kernel.body);
    AddStep(held, /*is_kernel=*/false);
  }

  void AddStep(const std::vector<BufferUse>& uses, bool is_kernel) {
    if (uses.empty()) return;
    if (is_kernel) kernel_steps_.insert(ranges_.step());
    for (const BufferUse& use : uses) {
      if (!ranges_.uses()[use.buffer].used()) by_first_use_.push_back(use.buffer);
      ranges_.Use(use.buffer, !use.writes);
    }
    ranges_.NextStep();
  }

  LiveRanges ranges_;
  std::vector<LiveRange> live_;
  std::vector<BufferId> by_first_use_;
  std::set<int> kernel_steps_;
};

Requests RequestsFor(MemorySpace space, Program& program, const BufferLiveness& liveness) {
  const auto request = [space](Buffer& buffer, LiveRange live) {
    return Request{&buffer, RoundUp(buffer.bytes, kAlignmentBytes[static_cast<size_t>(space)]),
                   live};
  };
  const auto is_permanent = [&](BufferId id) {
    const Buffer& buffer = program.buffers[id];
    return buffer.live_at_start || !buffer.contents.empty() ||
           (buffer.live_at_end && !liveness.RangeOf(id).used());
  };
  // The ELF holds the bytes up to the last one that is loaded, and weights may not be.
  const auto group_of = [](const Buffer& buffer) {
    return !buffer.contents.empty() ? 0 : buffer.weights ? 1 : 2;
  };
  Requests requests;
  for (const int group : {0, 1, 2}) {
    for (size_t id = 0; id < program.buffers.size(); ++id) {
      Buffer& buffer = program.buffers[id];
      if (buffer.space == space && is_permanent(id) && group_of(buffer) == group) {
        requests.permanent.push_back(request(buffer, {}));
      }
    }
  }
  for (const BufferId id : liveness.by_first_use()) {
    Buffer& buffer = program.buffers[id];
    if (buffer.space != space || is_permanent(id) || buffer.bytes == 0) continue;
    const LiveRange live = liveness.RangeOf(id);
    if (buffer.live_at_end) {
      requests.lasting.push_back(request(buffer, {live.first, liveness.end()}));
    } else if (const std::optional<int> kernel = liveness.OnlyKernelOf(id)) {
      requests.scratch[*kernel].push_back(request(buffer, {}));
    } else {
      requests.lasting.push_back(request(buffer, live));
    }
  }
  return requests;
}

// Best fit, in memory that grows upward as needed.
class Heap {
 public:
  explicit Heap(int64_t bottom) : top_(bottom), highest_(bottom) {}

  int64_t highest() const { return highest_; }

  int64_t Take(int64_t bytes) {
    const auto fit = by_size_.lower_bound({bytes, 0});
    if (fit == by_size_.end()) {
      top_ += bytes;
      highest_ = std::max(highest_, top_);
      return top_ - bytes;
    }
    const auto [size, offset] = *fit;
    RemoveHole(offset);
    if (size > bytes) AddHole(offset + bytes, size - bytes);
    return offset;
  }

  void Give(int64_t offset, int64_t bytes) {
    if (holes_.count(offset + bytes) != 0) bytes += RemoveHole(offset + bytes);
    if (const auto above = holes_.lower_bound(offset); above != holes_.begin()) {
      const auto [below, size] = *std::prev(above);
      if (below + size == offset) {
        offset = below;
        bytes += RemoveHole(below);
      }
    }
    if (offset + bytes == top_) {
      top_ = offset;
    } else {
      AddHole(offset, bytes);
    }
  }

 private:
  void AddHole(int64_t offset, int64_t bytes) {
    holes_[offset] = bytes;
    by_size_.insert({bytes, offset});
  }
  int64_t RemoveHole(int64_t offset) {
    const int64_t bytes = holes_.extract(offset).mapped();
    by_size_.erase({bytes, offset});
    return bytes;
  }

  int64_t top_;
  int64_t highest_;
  std::map<int64_t, int64_t> holes_;
  std::set<std::pair<int64_t, int64_t>> by_size_;
};

// Returns the end of the memory used.
int64_t PlaceLasting(std::vector<Request>& requests, int64_t bottom, int resting_steps) {
  std::stable_sort(requests.begin(), requests.end(), [](const Request& a, const Request& b) {
    return std::tie(a.live.first, b.bytes) < std::tie(b.live.first, a.bytes);
  });
  Heap heap(bottom);
  std::multimap<int, const Request*> held_until;
  for (const Request& request : requests) {
    while (!held_until.empty() && held_until.begin()->first < request.live.first) {
      const Request& over = *held_until.extract(held_until.begin()).mapped();
      heap.Give(over.buffer->offset, over.bytes);
    }
    request.buffer->offset = heap.Take(request.bytes);
    held_until.emplace(request.live.last + resting_steps, &request);
  }
  return heap.highest();
}

// Kernels take their scratch in turn around a ring. One that must overlap the kernel before starts
// from the far end, so that the buffers which it needs first are free first.
void PlaceScratch(const std::map<int, std::vector<Request>>& kernels, int64_t bottom, int64_t top) {
  int64_t begin = bottom;
  int64_t end = bottom;
  for (const auto& [step, requests] : kernels) {
    const int64_t bytes = TotalBytes(requests);
    const bool follows = end + bytes <= top;
    const bool descends = !follows && top - end > begin - bottom;
    begin = follows ? end : descends ? top - bytes : bottom;
    end = begin + bytes;
    int64_t placed = 0;
    for (const Request& request : requests) {
      request.buffer->offset = descends ? end - placed - request.bytes : begin + placed;
      placed += request.bytes;
    }
  }
}

// The largest first, each at the lowest place that is free while it lives. This leaves few gaps,
// but no memory rests, and its time is quadratic. Returns the end of the memory used.
int64_t PackTightly(const Requests& requests, int64_t bottom) {
  std::vector<Request> all = requests.lasting;
  for (const auto& [step, scratch] : requests.scratch) {
    for (const Request& request : scratch)
      all.push_back({request.buffer, request.bytes, {step, step}});
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const Request& a, const Request& b) { return a.bytes > b.bytes; });
  std::vector<Request> by_offset;
  int64_t end = bottom;
  for (const Request& request : all) {
    int64_t offset = bottom;
    for (const Request& other : by_offset) {
      if (other.live.last < request.live.first || other.live.first > request.live.last) continue;
      if (other.buffer->offset >= offset + request.bytes) break;
      offset = std::max(offset, other.buffer->offset + other.bytes);
    }
    request.buffer->offset = offset;
    by_offset.insert(
        std::partition_point(by_offset.begin(), by_offset.end(),
                             [&](const Request& other) { return other.buffer->offset < offset; }),
        request);
    end = std::max(end, offset + request.bytes);
  }
  return end;
}

// Returns the bytes needed; the offsets are good only if those fit.
int64_t Place(Requests& requests, int64_t capacity) {
  int64_t bottom = 0;
  for (const Request& request : requests.permanent) {
    request.buffer->offset = bottom;
    bottom += request.bytes;
  }
  int64_t scratch_bytes = 0;
  for (const auto& [step, scratch] : requests.scratch) {
    scratch_bytes = std::max(scratch_bytes, TotalBytes(scratch));
  }
  int64_t end = PlaceLasting(requests.lasting, bottom, kRestingSteps);
  if (end + scratch_bytes > capacity) end = PlaceLasting(requests.lasting, bottom, 0);
  if (end + scratch_bytes > capacity &&
      requests.lasting.size() + requests.scratch.size() <= kMostTightlyPacked)
    return PackTightly(requests, bottom);
  PlaceScratch(requests.scratch, end, capacity);
  return end + scratch_bytes;
}

}  // namespace

std::optional<Shortage> PlaceBuffers(Program& program, const BytesBySpace& capacity) {
  // This also keeps the sums below from overflowing.
  for (const Buffer& buffer : program.buffers) {
    if (static_cast<uint64_t>(buffer.bytes) > WindowOf(buffer.space).max_bytes) {
      return Shortage{buffer.space, buffer.bytes};
    }
  }
  const BufferLiveness liveness(program);
  for (const MemoryWindow& window : kMemoryWindows) {
    const auto space = static_cast<size_t>(window.space);
    const int64_t room = capacity[space] / kAlignmentBytes[space] * kAlignmentBytes[space];
    Requests requests = RequestsFor(window.space, program, liveness);
    const int64_t needed_bytes = Place(requests, room);
    if (needed_bytes > room) return Shortage{window.space, needed_bytes};
  }
  return std::nullopt;
}

std::vector<LiveRange> UsesOfBuffers(const Program& program) {
  const BufferLiveness liveness(program);
  std::vector<LiveRange> ranges = liveness.ranges();
  // Scratch carries nothing from one turn of a loop to the next.
  for (const BufferId id : liveness.by_first_use()) {
    const std::optional<int> kernel = liveness.OnlyKernelOf(id);
    if (kernel && !program.buffers[id].live_at_end) ranges[id] = {*kernel, *kernel};
  }
  return ranges;
}

}  // namespace tpuvp::compiler
