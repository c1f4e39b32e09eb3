#pragma once

#include <string>
#include <vector>

#include "firmware/compiler/frontends/mosaic/value_table.h"

namespace tpuvp::compiler::mosaic {

// Scratch memory or semaphores.
Ref AllocateRef(const Type& type, const std::string& name, KernelWriter& writer);

// Mosaic's operations on refs: allocation, views, loads and stores.
class MemoryOperations {
 public:
  MemoryOperations(KernelWriter& writer, const Survey& survey, ValueTable& values)
      : writer_(writer), survey_(survey), values_(values) {}

  // Returns false if the operation is none of them.
  bool Run(const Op& op);

 private:
  void Alloca(const Op& op);
  void Slice(const Op& op);
  void Recast(const Op& op);
  void LoadScalar(const Op& op);
  void StoreScalar(const Op& op);
  void LoadVector(const Op& op);
  void StoreVector(const Op& op);

  // There is an index for each dimension of the ref.
  std::vector<Expr> StartsIn(ValueId ref, const std::vector<ValueId>& indices);
  // What an access of this shape touches. Its ref and its indices are operands from `first` to
  // `end`.
  Ref PlaceOf(const Op& op, size_t first, size_t end, const Shape& shape);

  KernelWriter& writer_;
  const Survey& survey_;
  ValueTable& values_;
};

}  // namespace tpuvp::compiler::mosaic
