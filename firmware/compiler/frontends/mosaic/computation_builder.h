#pragma once

#include <map>
#include <optional>
#include <vector>

#include "firmware/compiler/frontends/mosaic/writer.h"

namespace tpuvp::compiler::mosaic {

// A value of the open computation. Fusion may put off its loads until it is used.
struct Deferred {
  Value value;
  // By their numbers, each with whether every element depends only on the one at its own position.
  std::map<int, bool> loads;
};

// Builds one Computation from loads, arithmetic and stores.
class ComputationBuilder {
 public:
  explicit ComputationBuilder(KernelWriter& writer);

  // At the writer's origin.
  GraphBuilder& graph();

  Value FromScalar(const Expr& scalar, ElementType element);
  // Nothing unless the scalar core can compute it.
  std::optional<Expr> AsScalar(Value value) const;

  Deferred Read(const Ref& ref);
  // Whether a store would change what the value still has to load.
  bool IsSpoiltBy(const Deferred& deferred, const Ref& store) const;
  // Computed here and now.
  Deferred Settled(const Deferred& deferred);
  void Write(const Ref& ref, Deferred deferred);
  // Gives the value a buffer, for later computations.
  Ref Save(Value value);

  // Hands the computation to the writer, unless it has no effect.
  void Finish() &&;

 private:
  // A parameter for the whole buffer, and where in it each position of the ref lies.
  std::pair<Value, Position> Locate(const Ref& stored);
  Value CopyOf(Value value);

  KernelWriter& writer_;
  GraphBuilder builder_;
  int origin_line_ = -1;
  Computation computation_;
  Values results_;
  std::vector<Ref> loads_;
};

}  // namespace tpuvp::compiler::mosaic
