#pragma once

#include <string>
#include <vector>

#include "firmware/compiler/frontends/model_file.h"
#include "firmware/compiler/frontends/onnx/proto.h"

namespace tpuvp::compiler::onnx {

// The one define that names no dimension.
inline constexpr std::string_view kTypeDefine = "type";

// The shape of each input, with its symbolic sizes taken from the defines and the input files.
// Throws InputError.
std::vector<Shape> ShapesOfInputs(const std::vector<ValueInfoProto>& inputs,
                                  const ModelOptions& options, const std::string& file);

}  // namespace tpuvp::compiler::onnx
