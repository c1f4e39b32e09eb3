#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "firmware/compiler/ir/graph/graph.h"

namespace tpuvp::compiler {

inline constexpr int kMaxGraphNodes = 2'000'000;
inline constexpr int64_t kMaxElements = int64_t{1} << 56;

using Values = std::vector<Value>;
// Adds a region's nodes, given its parameters, and returns its results.
using RegionBody = std::function<Values(const Values&)>;

// A Coordinate that holds its dynamic offset, if it has one.
struct Position {
  int64_t offset = 0;
  std::vector<Coordinate::Term> terms;
  Value dynamic;

  static Position Along(int dimension, int64_t step = 1, int64_t offset = 0) {
    return {offset, {{dimension, step}}, {}};
  }
};
using Positions = std::vector<Position>;

// Each dimension follows the result's of the same number.
Positions SamePositions(int rank);
// Of a View or an Update.
Positions PositionsOf(const Node& node, const std::vector<Coordinate>& coordinates);

// Whether the product of the sizes other than 0 is at most kMaxElements.
bool IsCountable(const Shape& shape);
std::optional<uint32_t> SplatBits(Value value);

// Adds nodes to a graph and keeps it in the form that graph.h promises. It shares equal nodes,
// composes views, and folds integer arithmetic on splats; float arithmetic is left to the chip.
// So a method may return an older value, or one of another operation.
class GraphBuilder {
 public:
  GraphBuilder(std::string file, const Limits& limits);

  const Limits& limits() const { return limits_; }
  Manifest& manifest() { return graph_.manifest; }
  void AddNotice(const std::string& notice);

  // New nodes and errors belong to the current origin.
  void StartOrigin(Origin origin);
  int origin() const { return origin_; }
  void ResumeOrigin(int origin) { origin_ = origin; }
  [[noreturn]] void Fail(const std::string& cause) const;

  Value Parameter(const TensorType& type, bool donated = false);
  Value Constant(const TensorType& type, std::string bytes);
  Value Splat(const TensorType& type, uint32_t lane_bits);
  Value Undefined(const TensorType& type);
  Value Iota(const Shape& shape, int dimension);
  Value PartitionId();
  Value Lane(std::string_view mnemonic, ElementType element, const Values& operands);
  Value View(Value source, const Shape& shape, Positions positions);
  Value Reshape(Value source, const Shape& shape);
  Value Update(Value base, Value update, Positions positions);
  Value Barrier(Value value);
  // The same elements in a tensor of their own.
  Value Copy(Value value);
  // For a Dot, a Gather, a Lookup or a Collective without a region.
  Value Add(Operation operation, Values operands, const TensorType& type);
  Values Pallas(op::Pallas call, Values operands, std::vector<TensorType> types);
  // For a Reduce, a Scan or a Collective that combines. `combine` works on rank-0 values.
  Values AddCombining(Operation operation, Values operands, std::vector<TensorType> types,
                      const RegionBody& combine);
  // The same for a region whose parameters have the element types of `like`.
  Values AddWithRegion(Operation operation, Values operands, std::vector<TensorType> types,
                       const Values& like, const RegionBody& body);
  // Whether such a region uses no outer values, and leaves room in a vector program for more.
  bool IsShortRegion(const Values& like, const RegionBody& body);
  Values While(const Values& starts, const RegionBody& condition, const RegionBody& body,
               op::While kind = {});
  Values Case(Value index, const std::vector<RegionBody>& branches);

  // The region of a reduction, to be built again.
  RegionBody Replay(const Region& region);
  // Runs a function of rank-0 values on each position of the operands.
  Values Map(const RegionBody& function, const Values& operands);
  // The instruction, if `combine` is just one that takes both of its rank-0 parameters.
  const VectorOpInfo* SoleInstruction(const RegionBody& combine, ElementType element);

  // Drops the nodes that the results do not need.
  Graph Finish(Values results);

  // Shows each node of a graph in order to `rewrite`, which may build a value to take its place.
  // Nodes keep their addresses, but not their ids.
  using Rewriter = std::function<std::optional<Value>(const Node&, GraphBuilder&)>;
  static Graph Rewrite(Graph graph, const Rewriter& rewrite);

 private:
  struct Scope {
    Region region;
    std::unordered_map<std::string, const Node*> shared;
    // It shares no nodes with the scopes around it.
    bool isolated = false;
  };

  void Adopt(Region& region, const Rewriter& rewrite,
             std::unordered_map<const Node*, Value>& replacements);
  const Node& Append(Node node);
  const Node& Share(Node node);
  Value AddParameter(const TensorType& type);
  Region BuildRegion(const std::vector<TensorType>& parameters, const RegionBody& body,
                     bool isolated);
  Region BuildElementwise(const Values& like, const RegionBody& body);
  std::optional<Value> SimplifyLane(const VectorOpInfo& instruction, const TensorType& type,
                                    const Values& operands);
  void Normalize(Positions& positions, const Shape& shape, const Shape& target) const;
  std::optional<Value> KnownElement(Value source, const Positions& positions);

  Limits limits_;
  Graph graph_;
  std::vector<Scope> scopes_;
  int origin_ = 0;
  int next_id_ = 0;
};

}  // namespace tpuvp::compiler
