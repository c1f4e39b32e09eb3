#include <gmock/gmock.h>

#include <sstream>

#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {
namespace {

using testing::HasSubstr;

// What bash offers for the last of the words.
std::string Complete(const std::string& words) {
  const ScratchFolder folder;
  const std::string script = folder.Write("tpuvp", RunTpuvp({"--completion", "bash"}).out + R"(
COMP_WORDS=(tpuvp $1)
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_tpuvp tpuvp "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
echo -n "${COMPREPLY[@]}"
)");
  return RunTool({"bash", script, words}).out;
}

TEST(Completion, OffersCommandsOptionsChipsAndKeys) {
  EXPECT_EQ(Complete("disa"), "disasm");
  EXPECT_EQ(Complete("run x.s --timing"), "--timing-only");
  EXPECT_EQ(Complete("disasm --timing"), "");
  EXPECT_EQ(Complete("run --chip v5"), "v5e v5p");
  EXPECT_EQ(Complete("sweep --set mxu.col"), "mxu.cols=");
  EXPECT_EQ(Complete("run v5"), "");
  EXPECT_EQ(RunTpuvp({"--completion", "fish"}).status, 2);
}

TEST(ManPage, FormatsWithoutWarningsAndHasEveryOptionOfHelp) {
  const ScratchFolder folder;
  const std::string source = folder.Write("tpuvp.1", RunTpuvp({"--man"}).out);
  const ToolResult page = RunTool({"groff", "-man", "-ww", "-Tascii", "-P-cbou", source});
  EXPECT_EQ(page.err, "");
  EXPECT_THAT(page.out, HasSubstr("tpuvp diff BEFORE AFTER"));
  std::istringstream help(RunTpuvp({"run", "--help"}).out);
  for (std::string word; help >> word;) {
    if (word.rfind("--", 0) == 0) {
      EXPECT_THAT(page.out, HasSubstr(word));
    }
  }
}

}  // namespace
}  // namespace tpuvp
