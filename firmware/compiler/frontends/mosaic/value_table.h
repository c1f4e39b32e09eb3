#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "firmware/compiler/frontends/mosaic/computation_builder.h"
#include "firmware/compiler/frontends/mosaic/survey.h"

namespace tpuvp::compiler::mosaic {

// Where each of a kernel's values is. Integer scalars are in the scalar core. Vectors, and floats
// that it cannot compute, are in the open computation; one that outlives that is saved in VMEM,
// unless it is cheaper to make again.
class ValueTable {
 public:
  ValueTable(KernelWriter& writer, const Survey& survey);

  // Values die as the operations go by.
  void Reach(const Op& op) { position_ = survey_.PositionOf(op); }
  // Those that only the current operation needs are dead from now on.
  void PassOperation() { ++position_; }
  const Type& TypeOf(ValueId value) const;
  // Scalars that are computed meanwhile are not reused afterwards.
  void WithScope(const std::function<void()>& run);

  void SetScalar(ValueId value, const Expr& scalar);
  void SetRef(ValueId value, Ref ref);
  // The ref must not change while the value lives.
  void SetStored(ValueId value, const Ref& home);
  // A vector that loads nothing.
  void SetComputed(ValueId value, const std::function<Value(ComputationBuilder&)>& build) {
    open_[value] = {build(*computation_), {}};
  }
  // An operation that has a rule.
  void Compute(const Op& op);
  void Load(ValueId value, const Ref& ref, bool is_constant);

  Expr ScalarOf(ValueId value);
  std::vector<Expr> ScalarsOf(const std::vector<ValueId>& values);
  const Ref& RefOf(ValueId value) const;
  Deferred VectorOf(ValueId value);

  struct StoreOptions {
    std::optional<ValueId> mask;
    bool adds = false;
  };
  void Store(ValueId value, const Ref& ref, const StoreOptions& options);
  // As if all were read before any is written.
  void StoreAll(const std::vector<std::pair<ValueId, Ref>>& stores);

  // Before anything that must come after the work so far.
  void EndComputation();

 private:
  // How to get a value in any computation.
  struct Recipe {
    std::function<Deferred()> make;
    int cost = 0;
  };

  Deferred Apply(const Op& op);
  // Between 4-bit elements and the bytes of a packed ref.
  Deferred WithElements(const Deferred& vector, ElementType element);
  void NoteRecipe(const Op& op);
  Expr Fetch(const Deferred& scalar);
  // Values from this position on are kept from the store.
  void Write(const Ref& ref, Deferred deferred, ValueId stored, int first_live_position);

  KernelWriter& writer_;
  const Survey& survey_;
  int position_ = 0;
  std::map<ValueId, Expr> scalars_;
  std::map<ValueId, Ref> refs_;
  std::map<ValueId, Recipe> recipes_;
  std::optional<ComputationBuilder> computation_;
  std::map<ValueId, Deferred> open_;
  // By their text, in each scope.
  std::vector<std::map<std::string, Expr>> computed_{1};
};

}  // namespace tpuvp::compiler::mosaic
