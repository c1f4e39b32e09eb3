#include <algorithm>

#include "firmware/sdk/sdk_folder.h"
#include "platform/cli/outputs.h"
#include "platform/cli/subcommand.h"

namespace tpuvp {
namespace {

int WriteSdkFolder(const CommandLine& line) {
  OutputFolder folder = HoldFolder(*line.operand, "sdk", {});
  const std::filesystem::path& drafts = folder.drafts();
  WriteSdk(drafts);
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(drafts)) {
    names.push_back(file.path().filename());
  }
  std::sort(names.begin(), names.end());
  folder.Claim(names);
  folder.RemoveOlder();
  folder.Publish(names);
  return 0;
}

}  // namespace

Subcommand SdkCommand() {
  return {"sdk", "DIR", "Write the C SDK into a folder, for builds of your own",
          R"(
  tpuvp sdk third_party/tpuvp
)",   {},    WriteSdkFolder};
}

}  // namespace tpuvp
