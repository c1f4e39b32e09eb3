#pragma once

#include <string>
#include <vector>

#include "firmware/compiler/frontends/stablehlo/syntax.h"
#include "firmware/compiler/ir/graph/builder.h"

// Pallas kernels, from the Mosaic modules that JAX lowers them to.

namespace tpuvp::compiler::mosaic {

// A custom call of @tpu_custom_call.
struct CallSite {
  const stablehlo::Op& call;
  const stablehlo::Module& module;
  const std::string& file;
  const Origin& origin;
  // Of the graph around the kernel.
  GraphBuilder& builder;
};

// One of the module's kernels.
const stablehlo::Op& KernelOf(const CallSite& site);
// Adds the node that runs it, and gives its results.
Values CallKernel(const stablehlo::Op& kernel, const CallSite& site, const Values& operands,
                  const std::vector<TensorType>& results);

}  // namespace tpuvp::compiler::mosaic
