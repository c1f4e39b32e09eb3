#pragma once

#include <optional>
#include <string>

#include "platform/run/scenario/reference.h"
#include "platform/run/scenario/scenario.h"

namespace tpuvp {

// Compares a result with what a scenario expects of it.
class ResultCheck {
 public:
  // Throws InputError for all that can be found wrong before the run. The arguments must outlive
  // this.
  ResultCheck(const ExpectedResult& expected, const TensorDeclaration& declared,
              const NamedTensors& arguments);

  const std::string& name() const { return expected_.name; }
  Verdict Judge(const Tensor& result) const;

 private:
  std::vector<int64_t> RowsToCheck(int64_t row_count) const;
  bool IsClose(Number value, Number expected) const;
  std::string Tolerance() const;

  ExpectedResult expected_;
  Tensor values_;
  std::optional<LazyTensor> reference_;
};

}  // namespace tpuvp
