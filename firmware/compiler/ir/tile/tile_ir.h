#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "firmware/compiler/ir/graph/weights.h"
#include "firmware/compiler/ir/tile/expr.h"
#include "models/arch/isa/memory_map.h"
#include "models/arch/isa/queues.h"
#include "models/arch/isa/vector_isa.h"
#include "models/arch/program/manifest.h"

// Loops, views and commands: the one program that every core of every chip runs.
//
// It means what it would if each statement ended before the next began, and if the cores of a chip
// went in step outside shared kernels. The semaphore pass keeps that meaning while the units
// overlap.

namespace tpuvp::compiler {

using BufferId = int;

struct Buffer {
  std::string name;
  MemorySpace space = MemorySpace::kHbm;
  int64_t bytes = 0;
  // Of a constant, in HBM or scalar memory.
  std::string contents;
  // The host writes it before the launch, or reads it after the exit.
  bool live_at_start = false;
  bool live_at_end = false;
  // From the start of the space, or in scalar memory of the part for buffers. The buffer pass sets
  // it.
  int64_t offset = 0;
  // In place of the contents.
  std::shared_ptr<const Weights> weights;
  // If not 0, core 1 has a copy of its own so many bytes further on.
  int64_t second_copy_distance = 0;
};

// Offset and strides are in bytes.
struct View {
  BufferId buffer = 0;
  Expr offset;
  std::vector<int64_t> strides;
};

struct Statement;
using Block = std::vector<Statement>;

// Any number of axes, in any order. An extent may be 0.
struct Copy {
  struct Padding {
    Expr before;
    Expr after;

    bool empty() const { return before.Is(0) && after.Is(0); }
  };
  int dma_queue = 0;
  int64_t element_bytes = 1;
  std::vector<Expr> extents;
  // Without a source, every element gets the low bytes of `fill`.
  std::optional<View> source;
  uint32_t fill = 0;
  View destination;
  // Only in an Exchange or a Pallas kernel, and as in DmaDescriptor. Such a copy has at most
  // kDmaAxes axes, and only its semaphores order it.
  Expr peer = kThisCore;
  Expr done_semaphore = kNoSemaphore;
  Expr arrival_semaphore = kNoSemaphore;
  // Empty, or by axis: the first and last positions, which get `fill` and read nothing. At most
  // kDmaAxes axes have any.
  std::vector<Padding> padding;
};

// As IndexedCopyDescriptor. The first stride of `table` and of `list` goes from row to row.
struct IndexedCopy {
  enum class Direction : uint8_t { kGather, kScatter };
  Direction direction = Direction::kGather;
  int dma_queue = 0;
  View table;
  int64_t index_count = 0;
  View list;
  Expr count;
  Expr row_bytes;
  View indices;
  ElementType index_type = ElementType::kU32;

  bool gathers() const { return direction == Direction::kGather; }
};

// acc[batch, m, n] = lhs[batch, m, k] x rhs[batch, k, n], of any size, by all MXUs of the core.
// Strides are in those orders. Along n, acc is contiguous; lhs and rhs are along one of their last
// two. Each block of acc is a chain of commands on one MXU, chosen by the block's place alone, so
// Matmuls of equal batch, m and n into the same view of one buffer stay in order without
// semaphores.
struct Matmul {
  View acc;
  View lhs;
  View rhs;
  ElementType lhs_type = ElementType::kBf16;
  ElementType rhs_type = ElementType::kBf16;
  int f32_passes = 1;
  Expr batch, m, n, k;  // At least 1.
  Expr accumulate;      // 0 or 1.
  // The size of one command, short of the edges.
  int64_t block_m = 1, block_n = 1, block_k = 1;
};

// One command of the vector unit. Extents and strides are by axis of the descriptor.
struct Vector {
  struct Operand {
    View view;
    ElementType type = ElementType::kF32;
    bool written = false;
    // Of v.gather.
    int64_t index_stride = 0;
    int64_t index_count = 0;
  };
  static Operand Input(View view, ElementType type) { return {std::move(view), type}; }
  static Operand Output(View view, ElementType type) {
    Operand operand = Input(std::move(view), type);
    operand.written = true;
    return operand;
  }

  std::vector<VectorInstruction> program;
  std::vector<Expr> extents;
  std::vector<Operand> operands;
  std::vector<Expr> parameters;
};

struct Assign {
  Variable variable;
  Expr value;
};

// From a buffer in scalar memory, extended as a lane would hold it and then by its sign bit.
struct Load {
  Variable variable;
  View source;
  ElementType type = ElementType::kI32;
};

struct Store {
  View destination;
  ElementType type = ElementType::kI32;
  Expr value;
};

// Fails the run.
struct Abort {
  std::string message;
};

// For variable = begin; variable < end; ++variable. The bounds are evaluated once.
struct For {
  enum class Kind {
    kSerial,
    // No iteration touches memory that another writes.
    kIndependent,
    // Each statement of the body is a stage, and works on its own slots of the
    // buffers. Stages of one iteration never conflict, and a unit conflicts with its stage's
    // earlier iterations only where it keeps them in order or another stage stands between them. So
    // a stage need only wait for what other stages and units issued in earlier iterations.
    kPipelined,
  };
  Kind kind = Kind::kSerial;
  Variable variable;
  Expr begin, end;
  Block body;
};

struct If {
  Expr condition;
  Block then_body;
  Block else_body;
};

// Runs `head`, leaves if the condition is 0, runs `body`, and repeats.
struct While {
  Block head;
  Expr condition;
  Block body;
  // With 2, each core runs its own turns, in which it touches no shared memory that the other
  // writes.
  int sharing_cores = 1;
};

// The commands of one source operation or fusion. Only a Pallas kernel holds other kernels.
struct Kernel {
  std::string comment;
  Block body;
  // With 2, each core does its own share, in which it touches no shared memory that the other
  // writes. With 1, every core does all of it, and it writes only their own memories.
  int sharing_cores = 1;
  // It starts only when everything before it has ended.
  bool after_all = false;
  // Of Program::manifest.regions.
  uint64_t region_id = 0;
  // The buffers that a Pallas kernel has from its start to its end. Its own semaphores order the
  // copies between them, so the core waits for all of them before it starts.
  std::vector<BufferId> reads;
  std::vector<BufferId> writes;

  bool is_pallas() const { return !writes.empty(); }
};

// A collective, or a part of one. It orders its own commands, here and between chips. To the rest
// of the program it is one command of the `gate` queue, which reads and writes whole buffers.
struct Exchange {
  // The body's statements up to `end`. The network then works for about `cycles`, so other work
  // may be issued before the next leg; or, for a leg that is one For, before its next turn too.
  struct Leg {
    size_t end = 0;
    double cycles = 0;
    bool has_turns = false;
  };
  QueueId gate = kFirstDmaQueue;
  std::vector<BufferId> reads;
  std::vector<BufferId> writes;
  // Without any, nothing overlaps it.
  std::vector<Leg> legs;
  Block body;
  // Of steps that stand inside another kernel, whose region resumes after them.
  uint64_t region_id = 0;
};

// Outside an Exchange and a Pallas kernel, only the semaphore pass makes these two.
struct Wait {
  QueueId queue = kScalarQueue;
  Expr semaphore = kNoSemaphore;
  Expr count = 1;
};
struct Signal {
  QueueId queue = kScalarQueue;
  Expr semaphore = kNoSemaphore;
  Expr peer = kThisCore;
  Expr count = 1;
};

struct Statement {
  std::variant<Copy, IndexedCopy, Matmul, Vector, Assign, Load, Store, Abort, For, If, While,
               Kernel, Exchange, Wait, Signal>
      what;
};

struct Program {
  std::vector<Buffer> buffers;
  int variable_count = kFirstFreeVariable;
  // Exchanges and Pallas kernels use those from 1 to this one.
  int reserved_semaphores = 0;
  Block body;
  // Addresses are still missing: tensor i of the manifest lies at the start of tensor_buffers[i].
  Manifest manifest;
  std::vector<BufferId> tensor_buffers;
  // By region: its operation's line in the model's file, or 0.
  std::map<uint64_t, int> lines;
};

}  // namespace tpuvp::compiler
