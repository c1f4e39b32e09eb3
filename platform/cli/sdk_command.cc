#include "firmware/sdk/c_compiler.h"
#include "platform/cli/subcommand.h"

namespace tpuvp {

Subcommand SdkCommand() {
  return {"sdk",
          "DIR",
          "Write the C SDK into a folder, for builds of your own",
          R"(
  tpuvp sdk third_party/tpuvp
)",
          {},
          [](const CommandLine& line) {
            WriteSdk(*line.operand);
            return 0;
          }};
}

}  // namespace tpuvp
