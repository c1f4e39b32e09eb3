#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "firmware/compiler/frontends/transformer/config/description.h"
#include "firmware/compiler/frontends/transformer/network/traced.h"

namespace tpuvp::compiler::transformer {

// The chips of an axis each have a part of a dimension.
struct Cut {
  int dimension = 0;
  Axis axis;
};
// Two cuts of one dimension are listed major first.
using Cuts = std::vector<Cut>;

Shape PartShape(Shape whole, const Cuts& cuts);

// One chip's part of a program, under construction.
class Shard {
 public:
  Shard(const Description& model, const Workload& workload, const Limits& limits);

  GraphBuilder& builder() { return builder_; }
  const Description& model() const { return model_; }
  const Workload& workload() const { return workload_; }
  const Plan& plan() const { return workload_.plan; }
  // Of activations, and of weights as they are multiplied.
  ElementType element() const { return workload_.element; }

  // New nodes belong to the region named pass + scope + name, such as "backward/full/q".
  void SetPass(std::string pass) { pass_ = std::move(pass); }
  void SetScope(std::string scope) { scope_ = std::move(scope); }
  void Enter(const std::string& name, const std::string& kind);
  // The pullback's nodes get the current name and kind, in the pass and scope of their own time.
  Traced Trace(const Tensor& value, std::vector<Traced> operands, const Pullback& pullback);

  // Gives this chip's part. All arguments come before the first result.
  Tensor Argument(const std::string& name, const TensorType& whole, const Cuts& cuts = {});
  // An argument that the program may overwrite.
  Tensor State(const std::string& name, const TensorType& whole, const Cuts& cuts);
  // An i32 argument of words of the vocabulary, with a first dimension of sequences.
  Tensor Tokens(const std::string& name, const Shape& shape);
  void Result(const std::string& name, const Tensor& part, const Cuts& cuts = {});
  // For each layer of a kind to write its own place in. Any spare places hold zeros.
  Tensor NewStack(const TensorType& type);
  Graph Finish() { return builder_.Finish(results_); }

  // This chip's place on the axis, as an i32.
  Tensor PlaceOn(Axis axis);
  // Combines by that vector instruction.
  Tensor AllReduce(const char* mnemonic, const Tensor& x, Axis axis);
  Tensor AllGather(const Tensor& part, const Cut& cut);
  Tensor SumAndScatter(const Tensor& whole, const Cut& cut);
  // Part i of the first dimension goes to the chip at place i, which sends its own in return.
  Tensor SwapParts(const Tensor& parts, Axis axis);
  // To the stage `step` further on. A stage that receives nothing gets zeros.
  Tensor SendToStage(const Tensor& x, int step);

 private:
  using Label = std::pair<std::string, std::string>;

  void Declare(TensorRole role, const std::string& name, const TensorType& whole, const Cuts& cuts);
  std::vector<std::vector<int>> GroupsOf(Axis axis) const;
  // In a region of the current name and that kind.
  Tensor Exchange(const char* kind, const std::function<Tensor()>& collective);

  const Description& model_;
  const Workload& workload_;
  GraphBuilder builder_;
  // Of the mesh's axes.
  std::vector<int64_t> strides_;
  std::string pass_;
  std::string scope_;
  Label label_;
  std::map<Label, int> origins_;
  Values results_;
};

}  // namespace tpuvp::compiler::transformer
