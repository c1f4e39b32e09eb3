#include "tests/harness/process.h"

#include "tests/harness/files.h"

namespace tpuvp {

ToolResult RunTpuvp(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), BuildFolder() / "tpuvp");
  return RunTool(arguments);
}

}  // namespace tpuvp
