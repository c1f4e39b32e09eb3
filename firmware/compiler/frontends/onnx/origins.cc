#include "firmware/compiler/frontends/onnx/origins.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace tpuvp::compiler::onnx {
namespace {

// The innermost scopes and frames come last, so more is never needed.
std::string_view EndOf(std::string_view note) {
  constexpr size_t kMaxReadBytes = 4096;
  return note.substr(note.size() - std::min(note.size(), kMaxReadBytes));
}

// From "['', 'layer1', 'layer1.0', 'conv2d']": each module's whole path, and then the operation.
std::string_view ModuleIn(std::string_view scopes) {
  const size_t end = scopes.rfind("', '");
  if (end == std::string_view::npos || end == 0) return "";
  const size_t start = scopes.rfind('\'', end - 1) + 1;
  return scopes.substr(start, end - start);
}

// The innermost frame outside PyTorch itself, from lines like: File "a/b.py", line 12, in forward
std::string PythonLineIn(std::string_view trace) {
  constexpr std::string_view kBeforePath = "File \"";
  constexpr std::string_view kBeforeLine = "\", line ";
  std::string found;
  for (size_t at = 0; (at = trace.find(kBeforePath)) != std::string_view::npos;) {
    trace.remove_prefix(at + kBeforePath.size());
    const size_t end = trace.find(kBeforeLine);
    if (end == std::string_view::npos) break;
    const std::string_view path = trace.substr(0, end);
    trace.remove_prefix(end + kBeforeLine.size());
    if (!found.empty() && path.find("/torch/") != std::string_view::npos) continue;
    found = fmt::format("{}:{}", path.substr(path.rfind('/') + 1),
                        trace.substr(0, trace.find_first_not_of("0123456789")));
  }
  return found;
}

}  // namespace

std::string NameOfNode(const NodeProto& node) {
  std::string_view name = node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name;
  // PyTorch's older exporter puts the modules in the name itself, as a path.
  if (name.substr(0, 1) == "/") name.remove_prefix(1);
  const std::string_view module = ModuleIn(EndOf(node.name_scopes));
  return module.empty() ? std::string(name) : fmt::format("{}/{}", module, name);
}

Origin OriginOf(const NodeProto& node, const std::string& file) {
  std::string source = PythonLineIn(EndOf(node.stack_trace));
  if (source.empty()) source = std::filesystem::path(file).filename();
  return {NameOfNode(node), std::string(node.op_type), std::move(source)};
}

}  // namespace tpuvp::compiler::onnx
