#pragma once

#include <cstdint>

#include "models/arch/numerics/element_type.h"
#include "support/shape.h"

// 4-bit elements, packed two to a byte: positions 2i and 2i + 1 of one dimension are the low and
// the high half of byte i. After an odd size, the last high halves hold nothing.

namespace tpuvp {

// Of the bytes.
Shape PackedShape(Shape shape, int dimension);

// A run of a packed tensor's elements, which are numbered in row-major order.
class NibbleRun {
 public:
  NibbleRun(const Shape& shape, int dimension, int64_t first, int64_t count);

  // The bytes that hold the run, and perhaps other elements too.
  int64_t first_byte() const { return first_byte_; }
  int64_t byte_count() const { return end_byte_ - first_byte_; }

  // Between those bytes, and the run with a byte for each element.
  void Pack(const uint8_t* elements, uint8_t* bytes) const;
  void Unpack(const uint8_t* bytes, ElementType type, uint8_t* elements) const;

 private:
  // A row is the elements at one position of the packed dimension.
  int64_t FirstByteOfRow(int64_t row) const;
  template <typename Visit>
  void ForEachNibble(Visit visit) const;

  int64_t size_;
  int64_t row_length_;
  int64_t first_;
  int64_t end_;
  int64_t first_byte_ = 0;
  int64_t end_byte_ = 0;
};

}  // namespace tpuvp
