#include <fmt/core.h>
#include <gmock/gmock.h>

#include "firmware/compiler/frontends/layers/layer_table.h"
#include "support/input_error.h"
#include "support/table_file.h"
#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp::compiler {
namespace {

using testing::HasSubstr;

constexpr char kHeader[] =
    "Layer name, IFMAP Height, IFMAP Width, Filter Height, Filter Width, Channels, Num Filter, "
    "Strides,\n";

// The layers in short, or the error.
std::string Read(const std::string& text) {
  const ScratchFolder folder;
  std::string read;
  try {
    for (const Layer& l : ReadLayerTable(folder.Write("net.csv", text)).layers) {
      read += fmt::format("{}:{}x{}x{}x{}*{}x{}x{}/{}x{}{};", l.name, l.batch, l.height, l.width,
                          l.channels, l.filter_height, l.filter_width, l.filters, l.row_stride,
                          l.column_stride, l.depthwise ? " depthwise" : "");
    }
  } catch (const InputError& error) {
    return error.what();
  }
  return read;
}

TEST(LayerTable, ReadsAGemmHoweverItIsSaved) {
  for (const char* text :
       {"Layer, M, N, K,\nfc, 4, 5, 6,\n", "\xEF\xBB\xBFlayer;m;n;k\r\n\r\n;;;\r\nfc;4;5;6",
        "Layer\tK\tM\tN\rfc\t6\t4.0\t5\r",
        "My net\n# made by hand\nLayer|M|N|K\nBlock 1 of 2\n\"fc\"|\xC2\xA0"
        "4|5|6|# a note\nLayer|M|N|K\n",
        "Layer,M,N,K,Sparsity\nfc,4,5,6,1:1\n"}) {
    EXPECT_EQ(Read(text), "fc:1x4x1x6*1x1x5/1x1;") << text;
  }
}

TEST(LayerTable, ReadsStridesDepthwiseLayersAndBatches) {
  EXPECT_EQ(Read(kHeader + std::string("a, 9, 8, 3, 2, 5, 7, 2,\nb_DP, 9, 8, 3, 2, 5, 1, 2, 2,\n")),
            "a:1x9x8x5*3x2x7/2x2;b_DP:1x9x8x5*3x2x1/2x2 depthwise;");
  EXPECT_EQ(Read("Layer,Batch,IFMAP Height,IFMAP Width,Filter Height,Filter Width,Channels,Num "
                 "Filter,Stride Height,Stride Width\n"
                 "a,4,9,8,3,2,5,7,1,2\n"),
            "a:4x9x8x5*3x2x7/1x2;");
}

TEST(LayerTable, ReadsARepeatedHeadingAndAnEmptyColumn) {
  EXPECT_EQ(Read("Layer,IFMAP Width,IFMAP Width,Filter Height,Filter Width,Channels,Num Filter,"
                 "Strides,Strides,Batch Size,\na,9,8,3,2,5,7,1,2,\n"),
            "a:1x9x8x5*3x2x7/1x2;");
}

TEST(LayerTable, SaysWhatItLeftOutAndWhatIsDepthwise) {
  const ScratchFolder folder;
  const LayerTable table = ReadLayerTable(folder.Write(
      "net.csv", kHeader + std::string("Stem,\n\"#1\",9,8,3,2,5,7,1\n#old,9,8,3,2,5,7,1\n"
                                       "DP2,9,8,3,2,5,1,1\nTotal,18,16,6,4,10,8,2\n")));
  ASSERT_EQ(table.layers.size(), 2);
  EXPECT_EQ(table.layers[0].name, "#1");
  EXPECT_THAT(table.notices, testing::ElementsAre(testing::EndsWith("totals: 2, 4, 6"),
                                                  testing::EndsWith("depthwise: DP2")));
}

TEST(LayerTable, NamesTheLineAndCauseOfWhatItRefuses) {
  const std::pair<std::string, const char*> cases[] = {
      {"a,b\n1,2\n", "net.csv:1: found no header"},
      {"Layer,M,N,K\n", "net.csv:1: there are no rows"},
      {"Layer,M,N,K\n\nfc,4,5\n", "net.csv:3: 'K' is missing"},
      {"Layer,M,N,K\nfc,4,0,6\n", "net.csv:2: 'N' is '0'"},
      {"Layer;M;N;K\nfc;1.000;5;6\n", "net.csv:2: 'M' is '1.000'"},
      {"Layer;M;N;K\nfc;1,024;5;6\n", "net.csv:2: 'M' is '1,024'"},
      {"Layer,M,N,K\nfc,1,280,5,6\n", "net.csv:2: a comma in this row may part thousands"},
      {"Layer,M,N,K,Notes\nfc,1,280,5,6\n", "net.csv:2: a comma in this row"},
      {"Layer,M,N,K,Batch\na,4,5,6\nfc,1,280,5,6\n", "net.csv:3: a comma in this row"},
      {kHeader + std::string("a, 7, 7, 1, 1, 320, 1,280, 1,\n"), "net.csv:2: a comma in this row"},
      {kHeader + std::string("a, 9, 9, 1, 1, 3, 4, 1, 8,\n"),
       "net.csv:2: 8 in column 9 is under no heading"},
      {"Layer,IFMAP H,IFMAP W,Filter H,Filter W,Channels,Filters,Padding\na,9,9,3,3,4,4,3\n",
       "net.csv:1: found no column 'strides'"},
      {"Layer,M,N,K,M\na,4,5,6,7\n", "net.csv:1: columns 2 and 5 are both 'm'"},
      {"Layer,M,N,K,Groups\na,4,5,6,2\n", "net.csv:2: 'groups' is 2"},
      {"Layer,M,N,K\na,4,5,6\nb,,,\n", "net.csv:3: 'b' has no sizes"},
      {"Layer,M,N,K\na,4,5,6\n#1,4,5,6\n", "net.csv:3: this may be a note or a layer"},
      {"Layer,M,N,K\na,4,5,6\nTotal,9,9,9\n", "net.csv:3: this looks like a row of totals"},
      {"Layer,M,N,K\na,4,5,6\nb,1,1,1\n,5,6,7\n", "net.csv:4: this looks like a row of totals"},
      {kHeader + std::string("a,1,1,1,1,1,024,10,1,\n"), "net.csv:2: this row has 9 cells"},
      {"Layer,M,N,K\na,4,5,6\nb;4;5;6\n", "net.csv:3: 'M' is missing"},
      {"Layer,M,N,K\na,4,5,6\nb 4 5 6\n", "net.csv:3: 'M' is missing"},
      {"Layer;M;N;K\na;4,0;5;6\nb;1.500;5;6\n", "net.csv:3: 'M' is '1.500'; expected a decimal"},
      {"Layer,M,N,K\n\"fc,4,5,6\n", "net.csv:2: a quotation mark"},
      {"Layer,M,N,K\nfc,4,5,6,2:4\n", "net.csv:2: sparsity 2:4"},
      {kHeader + std::string("a,2,8,3,3,1,1,1\n"), "net.csv:2: the 3x3 filter is larger"},
      {std::string(2 << 20, ','), "net.csv:1: a line has over 1 MiB"},
      {std::string("\xFF\xFEL\0a\0", 6), "UTF-8"}};
  for (const auto& [text, cause] : cases) EXPECT_THAT(Read(text), HasSubstr(cause));
}

TEST(LayerTable, BoundsItsCells) {
  std::string text = "Layer,M,N,K\n";
  for (int row = 0; row < 6; ++row) text += "fc,4,5,6" + std::string(1'000'000, ',') + "\n";
  EXPECT_THAT(Read(text), HasSubstr("net.csv:6: the table has over 4194304 cells"));
}

TEST(LayerTable, NeedsHbmForOneLayerAtATime) {
  const ScratchFolder folder;
  // Each layer has 1.5 MiB.
  const std::string table =
      folder.Write("net.csv", "Layer,M,N,K\na,512,512,512\nb,512,512,512\nc,512,512,512\n");
  const std::filesystem::path out = folder.path() / "out";
  ASSERT_EQ(RunTpuvp({"run", table, "--set", "hbm.size_mib=2", "--out", out}).status, 0);
  EXPECT_THAT(ContentsOf(out / "layers.csv"), HasSubstr("\nc,134217728,"));
  folder.Write("net.csv", "Layer,M,N,K\na,512,2048,512\n");
  EXPECT_EQ(RunTpuvp({"run", table, "--set", "hbm.size_mib=2", "--out", out}).status, 2);
}

TEST(CsvLine, KeepsTextAsText) {
  EXPECT_EQ(CsvLine({"a,\"b\"", "=1+1", "-2.5", ""}), "\"a,\"\"b\"\"\",'=1+1,-2.5,\n");
}

TEST(LayerTable, ARunWritesLayersCsvButNeverOverAUsersTable) {
  const ScratchFolder folder;
  const std::string table = folder.Write("layers.csv", "Layer,M,N,K\n=fc,10,40,33\n");
  const std::filesystem::path out = folder.path() / "out";
  for (int run = 0; run < 2; ++run)
    ASSERT_EQ(RunTpuvp({"run", table, "--chip", "scalesim", "--out", out}).status, 0);
  // Four folds of 2 * 32 + 32 + 10 - 2 cycles.
  EXPECT_THAT(ContentsOf(out / "layers.csv"), testing::ContainsRegex("\n'=fc,13200,[0-9]+,416,"));

  EXPECT_EQ(RunTpuvp({"run", table, "--out", folder.path()}).status, 2);
  EXPECT_THAT(ContentsOf(table), testing::StartsWith("Layer,M"));
}

}  // namespace
}  // namespace tpuvp::compiler
