#pragma once

#include <string>

#include "models/arch/numerics/tensor.h"

namespace tpuvp {

// Reads a .npy file of this shape and converts it to the type: floating-point types round, and
// integers must hold each value exactly. Throws InputError, in which `what` names the tensor.
Tensor ReadNpy(const std::string& path, ElementType type, const Shape& shape,
               const std::string& what);

// Throws what ReadNpy would for the file's header and length, without reading its values.
void CheckNpy(const std::string& path, ElementType type, const Shape& shape,
              const std::string& what);

// Throws InputError.
Shape ShapeOfNpy(const std::string& path);

// bf16 is written as float32, since NumPy has no such type.
void WriteNpy(const std::string& path, const Tensor& tensor);
// Of f32 with a last dimension of 2, as ReadNpy reads complex numbers.
void WriteComplexNpy(const std::string& path, const Tensor& pairs);

}  // namespace tpuvp
