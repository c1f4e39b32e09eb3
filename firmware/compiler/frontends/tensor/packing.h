#pragma once

#include <optional>
#include <vector>

#include "firmware/compiler/frontends/tensor/indexing.h"

// Tensors of 4-bit elements, two to a byte. To the graph they are u8, and the shifts that unpack
// them fuse into whatever computes with them. Views, updates, gathers and loops work on the bytes.

namespace tpuvp::compiler {

bool IsPackable(const TensorType& type);
// As on a TPU, the second-minor one if its size is even: then each half of a row of bytes fills the
// lanes.
int DimensionToPack(const Shape& shape);

Tensor Unpack(const PackedForm& form, const TensorType& type, GraphBuilder& builder);
// The form that it has already, if it has one.
PackedForm Pack(const Tensor& x);
PackedForm Pack(const Tensor& x, int dimension);

// Each gives nothing unless the first operand is packed, and can stay so.
std::optional<Tensor> ViewOfPacked(const Tensor& source, const Shape& shape,
                                   const Positions& positions);
std::optional<Tensor> ReshapeOfPacked(const Tensor& source, const Shape& shape);
std::optional<Tensor> UpdateOfPacked(const Tensor& base, const Tensor& update,
                                     const Positions& positions);
std::optional<Tensor> GatherOfPacked(const Tensor& source, const Tensor& indices,
                                     const IndexMap& map, const Shape& slice_sizes);

// Between a loop's carries as its regions see them, and as they are stored.
class PackedCarries {
 public:
  explicit PackedCarries(const Tensors& starts);

  Tensors Stored(Tensors carries) const;
  Tensors Seen(Tensors carries) const;

 private:
  struct Carry {
    size_t index;
    TensorType type;
    int dimension;
  };
  std::vector<Carry> packed_;
};

}  // namespace tpuvp::compiler
