#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "firmware/compiler/frontends/transformer/config/description.h"
#include "firmware/compiler/frontends/transformer/traced.h"

namespace tpuvp::compiler::transformer {

// A tensor is cut along one dimension. If there are fewer parts than chips, consecutive chips have
// the same part.
struct Split {
  int dimension = 0;
  int64_t parts = 1;
};

// One chip's part of a tensor-parallel program, under construction.
class Shard {
 public:
  Shard(const Description& model, ElementType element, const Limits& limits);

  GraphBuilder& builder() { return builder_; }
  // Of weights and activations.
  ElementType element() const { return element_; }
  int64_t chips() const { return builder_.limits().chips; }

  // New nodes belong to the region named scope + name.
  void SetScope(std::string scope) { scope_ = std::move(scope); }
  void Enter(const std::string& name, const std::string& kind);
  // The pullback's nodes get the current name and kind, in the scope of their own time.
  Traced Trace(const Tensor& value, std::vector<Traced> operands, const Pullback& pullback);

  // Gives this chip's part. All arguments come before the first result.
  Tensor Argument(const std::string& name, TensorType whole, Split split = {},
                  bool donated = false);
  // An i32 argument whose values must be from 0 to `limit` - 1.
  Tensor Indices(const std::string& name, const Shape& shape, int64_t limit);
  void Result(const std::string& name, const Tensor& part, Split split = {});
  Graph Finish() { return builder_.Finish(results_); }

  // Combines by that vector instruction, among the chips that have the same one of `parts`.
  Tensor OverChips(const char* mnemonic, const Tensor& x, int64_t parts = 1);

 private:
  using Label = std::pair<std::string, std::string>;

  void Declare(TensorRole role, const std::string& name, const TensorType& whole, Split split);

  std::string file_;
  ElementType element_;
  GraphBuilder builder_;
  std::string scope_;
  Label label_;
  std::map<Label, int> origins_;
  Values results_;
};

}  // namespace tpuvp::compiler::transformer
