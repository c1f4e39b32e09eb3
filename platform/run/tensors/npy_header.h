#pragma once

#include <istream>
#include <string>

#include "models/arch/numerics/tensor.h"

namespace tpuvp {

// What precedes the data of a NumPy .npy file.
struct NpyHeader {
  char kind = 'f';  // NumPy's letter: b, i, u or f, or V for the opaque pairs that hold bfloat16.
  int element_bytes = 4;
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape;
  // The other fields then describe the parts, with a last dimension of 2.
  bool is_complex = false;
};

// Reads versions 1 to 3, and leaves the stream at the data. Throws InputError naming `file`.
NpyHeader ReadNpyHeader(std::istream& stream, const std::string& file);

// Version 1, little-endian and row-major.
std::string NpyHeaderBytes(char kind, int element_bytes, const Shape& shape);

}  // namespace tpuvp
