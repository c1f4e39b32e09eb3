#pragma once

#include "platform/run/checkpoint/stored_matrix.h"

namespace tpuvp {

// Of an MXFP4 scale.
inline constexpr int kExponentBias = 127;

// Of the low four bits, as E2M1.
float Fp4Value(unsigned bits);

// Gives each column's groups of rows the scale that just holds them. The rows start at a group.
void ChooseScales(const CheckpointWeight& weight, MatrixRows& matrix);

// As the program's arguments hold them. Numbers are rounded to the nearest.
Tensor PackedCodes(const CheckpointWeight& weight, const MatrixRows& matrix, ElementType type);
Tensor PackedScales(const CheckpointWeight& weight, const MatrixRows& matrix, ElementType type);
Tensor PlainValues(const MatrixRows& matrix, ElementType type);

}  // namespace tpuvp
