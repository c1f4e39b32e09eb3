#pragma once

#include <cstddef>
#include <string_view>

#include "firmware/compiler/frontends/mosaic/survey.h"
#include "firmware/compiler/frontends/mosaic/writer.h"

namespace tpuvp::compiler::mosaic {

// An operation that a method of `Owner` compiles.
template <typename Owner>
struct OperationRow {
  std::string_view name;
  size_t least_operands;
  size_t results;
  void (Owner::*run)(const Op&);
};

// Returns false if no row has the operation's name.
template <typename Owner, typename Rows>
bool RunRow(Owner& owner, const Rows& rows, const Op& op, const KernelWriter& writer) {
  for (const OperationRow<Owner>& row : rows) {
    if (row.name != op.name) continue;
    writer.Require(
        op.operands.size() >= row.least_operands && op.result_types.size() == row.results,
        "it has the wrong number of operands or results");
    (owner.*row.run)(op);
    return true;
  }
  return false;
}

}  // namespace tpuvp::compiler::mosaic
