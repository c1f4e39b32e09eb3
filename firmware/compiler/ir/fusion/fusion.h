#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "firmware/compiler/ir/fusion/affine.h"
#include "firmware/compiler/ir/graph/graph.h"
#include "models/arch/isa/commands/vector.h"

// A fusion is what one kernel computes: a loop nest that reads tensors at affine places, perhaps
// multiplies two of them on the MXUs, and does the rest in the vector unit's registers.

namespace tpuvp::compiler {

// Lanes and sublanes may need the other two axes of a vector command.
inline constexpr size_t kMaxReducedAxes = kVectorAxes - 2;

struct Axis {
  // A fusion with a product has only the last four. Only a lookup's table has the indexed axis, and
  // a tile has all of it.
  enum class Role : uint8_t { kParallel, kReduced, kIndexed, kBatch, kRow, kColumn, kContracted };
  int64_t extent = 1;
  Role role = Role::kParallel;
};

// An access is inside its tensor only while `position` is at least 0 and below `size`. The position
// has steps, all positive and along axes of its own, and no run-time part.
struct Border {
  Affine position;
  int64_t size = 0;

  auto Fields() const { return std::tie(position, size); }
  bool operator<(const Border& other) const { return Fields() < other.Fields(); }
  bool operator==(const Border& other) const { return Fields() == other.Fields(); }
};

struct Access {
  Value tensor;
  Affine element;
  std::vector<Border> borders;
  // What a read beyond a border gives, as a lane holds it.
  uint32_t fill_bits = 0;

  auto Fields() const { return std::tie(tensor, element, borders, fill_bits); }
  bool operator<(const Access& other) const { return Fields() < other.Fields(); }
};

// One value of the lane computation. Terms refer to earlier terms only.
struct Term {
  enum class Kind : uint8_t {
    kConstant,     // `number` is its bits
    kInput,        // of Fusion::inputs
    kLookup,       // that input, at the position `operands[0]` of the indexed axis
    kInteger,      // of Fusion::integers
    kProduct,      // the MXUs' sum
    kApply,        // `instruction` of `operands`
    kAccumulator,  // while sweep `number` runs
    kReduced,      // the accumulator `operands[0]` after its sweep
  };
  Kind kind = Kind::kConstant;
  uint32_t number = 0;
  const VectorOpInfo* instruction = nullptr;
  std::vector<int> operands;
};

// One pass over the reduced axes, which gives each accumulator its update at every position.
struct Sweep {
  std::vector<int> accumulators;
  std::vector<int> starts;
  std::vector<int> updates;
  // What joins the accumulators of different lanes. Without it, positions are taken in order.
  const VectorOpInfo* cross_lane = nullptr;
};

// Lane work that makes each tile of a matmul's operand on its way to the MXUs, such as
// dequantising. Its first input is the operand's access, which is the largest.
struct Producer {
  ElementType type = ElementType::kBf16;
  std::vector<Access> further_inputs;
  std::vector<Affine> integers;
  std::vector<Term> terms;
  int result = 0;
};

struct Product {
  Access lhs;
  Access rhs;
  int f32_passes = 1;
  // For lhs and rhs.
  std::array<std::optional<Producer>, 2> producers;
};

struct Output {
  Access access;
  int term = 0;
};

struct Fusion {
  // None has an extent of 1. Reduced axes stand major first.
  std::vector<Axis> axes;
  std::vector<Access> inputs;
  // Positions and scalar registers that the lanes compute with.
  std::vector<Affine> integers;
  std::optional<Product> product;
  std::vector<Term> terms;
  std::vector<Sweep> sweeps;
  std::vector<Output> outputs;
  // The outputs are stored while the last sweep runs.
  bool scans = false;
  // Each vector that it loads has only one row that it needs.
  bool fills_one_sublane = false;
  // If its product is a convolution's, the input features of one tap.
  int64_t tap_features = 0;
  // The source operation that its time counts toward.
  int origin = 0;

  std::vector<int64_t> Extents() const;
  // In order.
  std::vector<int> AxesOf(Axis::Role role) const;
  // Whether reduced axes must stay off the lanes and sublanes.
  bool ReducesInOrder() const;
  // On the MXUs or in the lanes.
  bool HasMacs() const;
  std::vector<Value> TensorsRead() const;
  // Reads and writes alike.
  std::vector<Access*> Accesses();
  std::vector<const Access*> Accesses() const;
};

// These add terms, and give their numbers.
int AddTerm(Term term, Fusion& fusion);
int AddInputTerm(Access input, Fusion& fusion);
int AddIntegerTerm(Affine integer, Fusion& fusion);
int AddLaneTerm(std::string_view mnemonic, std::vector<int> operands, Fusion& fusion);
// The results of a region of Lane and Splat nodes, given its parameters.
std::vector<int> AddRegionTerms(const Region& region, const std::vector<int>& arguments,
                                Fusion& fusion);

// A producer as a fusion over the same axes, with an output that has no tensor.
Fusion ProducerFusion(const Fusion& fusion, int operand);

// Everything in the fusion that depends on its axes.
std::vector<Affine*> AffinesOf(Fusion& fusion);

// The first and last element that an access takes, short of any run-time offset.
struct ElementRange {
  int64_t first;
  int64_t last;
};
ElementRange RangeOf(const Access& access, const std::vector<int64_t>& extents);

// Fixes an axis at position 0.
void RemoveAxis(Fusion& fusion, int removed);
// Joins axes that every access runs through as one.
void MergeAxes(Fusion& fusion);
// Axis i becomes places[i], in every access and integer.
void RenumberAxes(Fusion& fusion, const std::vector<int>& places);
// The inner axis follows the outer one.
void SplitAxis(Fusion& fusion, const AxisSplit& split);

}  // namespace tpuvp::compiler
