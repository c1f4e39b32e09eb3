#pragma once

#include "tests/firmware/compiler/differential/model_writer.h"

// StableHLO operations, each with its definition from the specification.

namespace tpuvp::differential {

Array Convert(ModelWriter& model, const Array& x, const std::string& element);
// add, subtract, multiply, maximum, minimum or remainder
Array Binary(ModelWriter& model, const std::string& name, const Array& a, const Array& b);
// a < b ? a : otherwise
Array SelectLess(ModelWriter& model, const Array& a, const Array& b, const Array& otherwise);
Array Iota(ModelWriter& model, const std::string& element, const Dims& shape, int64_t dimension);

Array Broadcast(ModelWriter& model, const Array& x, const Dims& shape, const Dims& dimensions);
Array Transpose(ModelWriter& model, const Array& x, const Dims& order);
Array Reshape(ModelWriter& model, const Array& x, const Dims& shape);
Array Reverse(ModelWriter& model, const Array& x, int64_t dimension);
Array Slice(ModelWriter& model, const Array& x, const Dims& starts, const Dims& limits,
            const Dims& strides);
Array Pad(ModelWriter& model, const Array& x, const Dims& low, const Dims& high,
          const Dims& interior);
Array Concatenate(ModelWriter& model, const Array& a, const Array& b, int64_t dimension);
Array DynamicSlice(ModelWriter& model, const Array& x, const std::vector<Array>& starts,
                   const Dims& sizes);
Array DynamicUpdate(ModelWriter& model, const Array& x, const Array& update,
                    const std::vector<Array>& starts);
// x[rows], with `rows` of shape [count, 1].
Array GatherRows(ModelWriter& model, const Array& x, const Array& rows);
// x.at[rows].add(updates)
Array ScatterAddRows(ModelWriter& model, const Array& x, const Array& rows, const Array& updates);
Array Sort(ModelWriter& model, const Array& x, int64_t dimension);

// add or maximum
Array Reduce(ModelWriter& model, const std::string& name, const Array& x, const Dims& dimensions);

struct DotDimensions {
  Dims lhs_batch, rhs_batch, lhs_contracting, rhs_contracting;
};
Array Dot(ModelWriter& model, const Array& a, const Array& b, const DotDimensions& dimensions,
          const std::string& element);

}  // namespace tpuvp::differential
