#pragma once

#include <map>
#include <string>
#include <tuple>

#include "firmware/compiler/frontends/onnx/proto.h"

namespace tpuvp::compiler::onnx {

inline constexpr int64_t kLatestOpset = 26;

// A model's own functions.
class Functions {
 public:
  explicit Functions(const ModelProto& model);
  // Null if the node calls none of them.
  const FunctionProto* CalledBy(const NodeProto& node) const;

 private:
  using Key = std::tuple<std::string_view, std::string_view, std::string_view>;
  std::map<Key, const FunctionProto*> by_name_;
};

// Throws one InputError that lists every operator and attribute that has no rule.
void RequireSupported(const ModelProto& model, const std::string& file);

}  // namespace tpuvp::compiler::onnx
