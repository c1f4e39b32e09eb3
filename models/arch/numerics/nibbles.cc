#include "models/arch/numerics/nibbles.h"

#include <algorithm>

#include "models/arch/numerics/number_formats.h"
#include "support/arithmetic.h"

namespace tpuvp {

Shape PackedShape(Shape shape, int dimension) {
  shape[dimension] = CeilDiv(shape[dimension], 2);
  return shape;
}

NibbleRun::NibbleRun(const Shape& shape, int dimension, int64_t first, int64_t count)
    : size_(shape[dimension]),
      row_length_(ElementCount({shape.begin() + dimension + 1, shape.end()})),
      first_(first),
      end_(first + count) {
  if (count == 0) return;
  const int64_t first_row = first / row_length_;
  const int64_t last_row = (end_ - 1) / row_length_;
  first_byte_ = FirstByteOfRow(first_row) + (first_row == last_row ? first % row_length_ : 0);
  end_byte_ = first_row == last_row ? first_byte_ + count : FirstByteOfRow(last_row) + row_length_;
}

int64_t NibbleRun::FirstByteOfRow(int64_t row) const {
  return (row / size_ * CeilDiv(size_, 2) + row % size_ / 2) * row_length_;
}

// Calls `visit(element, byte, shift)`, with both places counted from the run's first.
template <typename Visit>
void NibbleRun::ForEachNibble(Visit visit) const {
  for (int64_t element = first_; element < end_;) {
    const int64_t row = element / row_length_;
    const int shift = row % size_ % 2 * 4;
    const int64_t end = std::min(end_, (row + 1) * row_length_);
    int64_t byte = FirstByteOfRow(row) + element % row_length_ - first_byte_;
    for (; element < end; ++element, ++byte) visit(element - first_, byte, shift);
  }
}

void NibbleRun::Pack(const uint8_t* elements, uint8_t* bytes) const {
  ForEachNibble([=](int64_t element, int64_t byte, int shift) {
    bytes[byte] = (bytes[byte] & (0xf0 >> shift)) | (elements[element] & 15) << shift;
  });
}

void NibbleRun::Unpack(const uint8_t* bytes, ElementType type, uint8_t* elements) const {
  ForEachNibble([=](int64_t element, int64_t byte, int shift) {
    elements[element] = Int4Value(type, bytes[byte] >> shift);
  });
}

}  // namespace tpuvp
