#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "firmware/compiler/ir/graph/weights.h"
#include "models/arch/isa/vector_isa.h"
#include "models/arch/numerics/array_format.h"
#include "models/arch/program/manifest.h"
#include "support/shape.h"

// What one chip computes, in the few operations that every front end reduces its input to.
//
// Elements are at most 32 bits wide: a 64-bit integer is a pair of values. In a lane, a float is an
// f32 and an integer is extended as its type says. A tensor without elements is always Undefined,
// and only a graph's result uses one.

namespace tpuvp::compiler {

struct TensorType {
  ElementType element = ElementType::kF32;
  Shape shape;

  int64_t bytes() const { return ElementCount(shape) * BytesOf(element); }
  // Row-major, in bytes.
  Shape strides() const { return DenseStrides(shape, BytesOf(element)); }
};

struct Node;
struct PallasKernel;

// One result of a node.
struct Value {
  const Node* node = nullptr;
  int index = 0;

  inline const TensorType& type() const;
  const Shape& shape() const { return type().shape; }
  ElementType element() const { return type().element; }
};

// Where a position falls along one dimension of another tensor:
// offset + the sum of step * position[dimension] + a dynamic offset.
struct Coordinate {
  struct Term {
    int dimension;
    int64_t step;
  };
  int64_t offset = 0;
  std::vector<Term> terms;
  // Which of the node's operands is the dynamic offset, a rank-0 i32; or -1. The front end has
  // clamped it, so that every position is in range.
  int dynamic_operand = -1;
};

namespace op {

// A region's parameter. It is one of the region's nodes.
struct Parameter {};
// Row-major, in the element type's own format.
struct Constant {
  std::string bytes;
  // In place of the bytes.
  std::shared_ptr<const Weights> weights;
};
// The same value everywhere, as a lane holds it.
struct Splat {
  uint32_t lane_bits;
};
// Memory for Updates to fill. Each has one user.
struct Undefined {};
// i32.
struct Iota {
  int dimension;
};
// Rank-0 u32.
struct PartitionId {};
// A unary, binary or ternary vector instruction on operands of the result's shape. The result must
// be a value of its type, so narrow integers wrap by instructions of their own; only bf16 and f16
// may keep excess precision, which a store rounds away. v.move changes the type at no cost.
struct Lane {
  const VectorOpInfo* instruction;
};
// result[position] = operand 0 at `coordinates`, one for each of its dimensions. This is every
// broadcast, transpose, slice, reversal, dynamic slice and sliding window.
struct View {
  std::vector<Coordinate> coordinates;
};
// The same elements in row-major order.
struct Reshape {};
// Operand 0, with each position of operand 1 written at its distinct `coordinates`. This is every
// dynamic update, concatenation, and padding other than a window's.
struct Update {
  std::vector<Coordinate> coordinates;
};
// Operand 0 with a border of one value, `low` elements wide before it and whatever the result's
// shape leaves after it. The copies that load a window's tiles add it, so it is seldom stored.
// At most kMaxPaddedDimensions have a border.
struct Pad {
  std::vector<int64_t> low;
  uint32_t lane_bits;
};
inline constexpr int kMaxPaddedDimensions = 4;
// Operand 0, computed into memory: nothing fuses across it.
struct Barrier {};
// Operands: N inputs, then N rank-0 start values. The region takes N accumulators and N elements,
// and has only Lane and Splat nodes, of rank 0. It runs in row-major order of `dimensions`, unless
// it is one add, min or max instruction, which is then free to work across lanes.
// At most three dimensions, with at most Limits::reduce_elements together.
struct Reduce {
  std::vector<int> dimensions;
};
// As Reduce over one dimension, but the results are the accumulators after every element.
struct Scan {
  int dimension;
};
// On the MXUs. The result has the batch dimensions, then the other ones of lhs, then those of rhs.
// Operands are as MatmulDescriptor allows, or f16, which rounds to bf16. The result is f32, bf16,
// f16, i32 or u32.
// A convolution is a Dot of a sliding-window View.
struct Dot {
  std::vector<int> lhs_batch;
  std::vector<int> rhs_batch;
  std::vector<int> lhs_contracting;
  std::vector<int> rhs_contracting;
  int f32_passes = 1;
  // It changes no value, but XLA schedules the two differently.
  bool is_convolution = false;
};
// By DMA: result[i, j] = the element j places after table[rows[i], 0], where the operands are the
// table and the rows. Those are [count, 1], or the halves of 64 bits as [count, 2], and in range.
struct Gather {};
// On the vector unit: result[p, i, c] = table[p, rows[p, i], c], where the operands are the table
// and the i32 rows, which are in range.
struct Lookup {};
// Combines each updates[p, i, c] into bases[p, its row, c], in the order of i and in place.
// Operands: N bases, N updates, and i32 lists that depend on the method. The region takes N old
// values and N updates, and is as that of a Reduce.
struct Scatter {
  enum class Method : uint8_t {
    // The bases pass through VMEM. One list has the rows; one past the last drops its update.
    // A base that is Undefined stands for zeros.
    kWhole,
    // The rest have one plane, and a last list of rows in which -1 is none. The region of this one
    // gives the updates.
    kReplace,
    // Only the rows of `group` updates at a time come to VMEM. A first list says which update of
    // the group is the first with the same row, and only those have a row.
    kInGroups,
  };
  Method method;
  int64_t group = 0;
};
// Sorts each row of its [list, position] operands in VMEM. The region takes an element of each,
// then another, and gives whether the first come before the second. The results are the first
// positions of the operands.
struct Sort {
  enum class Kind : uint8_t {
    // Each element's i32 position is sorted too, as if it were a last operand, and may be a result.
    // Rows are padded to a power of two with any values, which the region must put last.
    kNumbering,
    // These two take rows whose length is a power of two, and for a merge they are bitonic.
    kSorting,
    kMerging,
  };
  Kind kind;
};
// Operands are the first values of the carries. Region 0 gives a rank-0 i1 and region 1 the next
// values; both take the carries. What a loop does not change is no carry: regions use outer values.
struct While {
  // Independent turns: carry 0 counts them from 0, and each updates its own part of the other
  // carries, which none reads. So a chip's cores may share them.
  enum class Turns : uint8_t { kInOrder, kIndependent };
  Turns turns = Turns::kInOrder;
};
// Operand 0, a rank-0 i32, picks a region, or the last one if it is out of range.
struct Case {};
// One operand and one result. With G chips in a group, a gather's result and a scatter's operand
// are G row-major parts, and an all-to-all exchanges G such parts. A reduction has a region as
// Reduce has.
struct Collective {
  enum class Kind { kAllReduce, kAllGather, kReduceScatter, kAllToAll, kPermute, kBroadcast };
  Kind kind;
  // Partition ids. For kPermute, {source, target} pairs; for kBroadcast, the first one sends.
  std::vector<std::vector<int>> groups;
};
// A kernel that comes with its own tile IR. Its operands and results lie whole in HBM.
struct Pallas {
  std::shared_ptr<const PallasKernel> kernel;
  // For each result, the operand that it starts as and may overwrite; or -1.
  std::vector<int> aliases;
};

}  // namespace op

using Operation =
    std::variant<op::Parameter, op::Constant, op::Splat, op::Undefined, op::Iota, op::PartitionId,
                 op::Lane, op::View, op::Reshape, op::Update, op::Pad, op::Barrier, op::Reduce,
                 op::Scan, op::Dot, op::Gather, op::Lookup, op::Scatter, op::Sort, op::While,
                 op::Case, op::Collective, op::Pallas>;

// Nodes stand in the order they run, and each one is used.
struct Region {
  std::vector<std::unique_ptr<Node>> nodes;
  std::vector<Value> parameters;
  std::vector<Value> results;
};

struct Node {
  // Unique in the graph, and higher than that of every operand.
  int id = 0;
  Operation operation;
  std::vector<Value> operands;
  std::vector<TensorType> types;
  std::vector<Region> regions;
  // Index into Graph::origins.
  int origin = 0;

  template <typename Op>
  const Op* As() const {
    return std::get_if<Op>(&operation);
  }
  Value result(int index = 0) const { return {this, index}; }
};

const TensorType& Value::type() const { return node->types[index]; }
// Such a node reads its operands whole from memory, and is no fusion.
inline bool HasIndexingKernel(const Node& node) {
  return node.As<op::Gather>() || node.As<op::Scatter>() || node.As<op::Sort>();
}
// Its operands and results are in HBM, where other chips can reach them.
inline bool WorksInHbm(const Node& node) {
  return node.As<op::Collective>() || node.As<op::Pallas>();
}
// The operand whose memory a result takes over, if nothing else still needs it; or -1.
inline int OperandUpdatedBy(Value result) {
  const Node& node = *result.node;
  if (const auto* pallas = node.As<op::Pallas>()) return pallas->aliases[result.index];
  return node.As<op::Update>() || node.As<op::Scatter>() ? result.index : -1;
}
inline bool operator==(Value a, Value b) { return a.node == b.node && a.index == b.index; }
inline bool operator!=(Value a, Value b) { return !(a == b); }
inline bool operator<(Value a, Value b) {
  return a.node->id != b.node->id ? a.node->id < b.node->id : a.index < b.index;
}

inline bool HasIndependentTurns(const Node& node) {
  const auto* loop = node.As<op::While>();
  return loop != nullptr && loop->turns == op::While::Turns::kIndependent;
}

// It shares its operand's memory.
inline bool IsAlias(const Node& node) { return node.As<op::Reshape>() || node.As<op::Barrier>(); }
// The value whose memory an alias shares.
inline Value Underlying(Value value) {
  while (IsAlias(*value.node)) value = value.node->operands[0];
  return value;
}

// The operation of the input file that a node came from.
struct Origin {
  std::string name;    // The JAX scope, or the layer's name.
  std::string kind;    // "dot_general"
  std::string source;  // The Python line if known, else the input file's.
  int line = 0;        // In the input file, if that is text.
};

struct Graph {
  std::string file;
  Region body;
  std::vector<Origin> origins;
  // Its tensors, which have no addresses yet, are the body's parameters in order and then the
  // body's results in order, dumps included. Those values are one chip's shards; for a 64-bit type
  // they are u32 with a last dimension of 2 added.
  Manifest manifest;
  // For each parameter, whether the program may overwrite it.
  std::vector<bool> donated;
  // Each origin is a layer: its work is neither fused nor overlapped with another's.
  bool separate_origins = false;
  // The model calls a fused attention kernel, so it gets one under any schedule.
  bool fuses_attention = false;
};

// What a front end must know of the chip.
struct Limits {
  int64_t reduce_elements = 0;
  int64_t lanes = 0;
  int f32_passes = 1;
  int chips = 1;
  // By ArrayFormat.
  std::array<bool, kArrayFormats> mxu_lacks{};
  // The VMEM that one kernel may fill.
  int64_t tile_room_bytes = 0;
  // The most tokens that pass an expert together.
  int64_t expert_rows = 1;
  int64_t vmem_bytes = 0;
  int cores = 1;
};

}  // namespace tpuvp::compiler
