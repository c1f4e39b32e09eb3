#include "models/arch/chip/chip_loader.h"

#include <gmock/gmock.h>

#include "models/arch/chip/chip_values.h"
#include "models/arch/chip/key.h"
#include "support/input_error.h"
#include "tests/harness/files.h"

namespace tpuvp {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

std::string Complaint(const std::string& chip, const std::vector<std::string>& settings = {}) {
  try {
    LoadChip(chip, settings);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string ComplaintAboutFile(const std::string& text) {
  return Complaint(ScratchFolder().Write("chip.toml", text));
}

TEST(ChipLoader, TheScheduleGivesTheRulesThatNothingOverrides) {
  EXPECT_EQ(LoadChip("v5p").compiler.stream_rows, 1024);
  EXPECT_EQ(LoadChip("v6e").compiler.stream_rows, 1024);
  const CompilerConfig best =
      LoadChip("v6e", {"compiler.min_tiles_kib=7", "compiler.schedule=best"}).compiler;
  EXPECT_EQ(best.stream_rows, 0);
  EXPECT_EQ(best.min_tiles_kib, 7);
}

TEST(ChipLoader, AnotherScheduleDropsTheOverridesOfTheFirst) {
  const ScratchFolder folder;
  const std::string chip =
      folder.Write("chip.toml", "extends = 'v4'\n[compiler]\nkernel_vmem_mib = 6\n");
  EXPECT_EQ(LoadChip(chip, {"compiler.schedule=xla"}).compiler.kernel_vmem_mib, 6);
  EXPECT_EQ(LoadChip(chip, {"compiler.schedule=best"}).compiler.kernel_vmem_mib, 0);
}

TEST(ChipLoader, ShippedChipsReachTheirPublishedPeaks) {
  // By ArrayFormat, in Tops/s.
  const std::map<std::string, std::array<double, kArrayFormats>> published = {
      {"edge", {0, 0, 4, 0}},      {"v1", {0, 0, 92, 0}},          {"v2", {46, 0, 0, 0}},
      {"v3", {123, 0, 0, 0}},      {"v4i", {138, 0, 138, 0}},      {"v4", {275, 0, 275, 0}},
      {"v5e", {197, 0, 393, 788}}, {"v5p", {459, 459, 918, 1840}}, {"v6e", {918, 918, 1836, 3680}},
      {"7x", {2307, 4614, 0, 0}}};
  for (const auto& [name, tops] : published) {
    const ChipConfig chip = LoadChip(name);
    const double cells = chip.core.count * chip.mxu.count * chip.mxu.rows * chip.mxu.cols;
    for (size_t format = 0; format < kArrayFormats; ++format) {
      EXPECT_NEAR(2e-6 * cells * chip.mxu.rows_per_cycle[format] * chip.core.clock_mhz,
                  tops[format], 0.003 * tops[format])
          << name << " " << kArrayFormatNames[format];
    }
  }
}

TEST(ChipLoader, EveryShippedValueSaysWhereItComesFrom) {
  for (const std::string& name : ShippedChips()) {
    for (const auto& [key, comment] : ResolveChip(name, {}).provenance) {
      EXPECT_THAT(comment, ContainsRegex("^(published|derived|fitted|assumed|from the schedule)"))
          << name << key;
    }
  }
}

TEST(ChipLoader, SettingsOverrideInOrderHoweverTheyAreTyped) {
  const ChipConfig chip =
      LoadChip("V5E", {"mxu.rows=8", "MXU.Rows = 32", "hbm.bandwidth_gb_s=1e3", "ici.twisted=True",
                       "ici.wrap=Never", "mxu.dataflow=\"ws\"", "vmem.size_kib=512"});
  EXPECT_EQ(chip.name, "v5e");
  EXPECT_EQ(chip.mxu.rows, 32);
  EXPECT_EQ(chip.hbm.bandwidth_gb_s, 1000);
  EXPECT_TRUE(chip.ici.twisted);
  EXPECT_EQ(chip.ici.wrap, "never");
  EXPECT_EQ(chip.vmem.size_kib, 512);
}

TEST(ChipLoader, AFileExtendsItsNeighbourAndAShippedChip) {
  const ScratchFolder folder;
  folder.Write("wide.toml", "extends = 'v4'\nmxu.cols = 256\nmxu.rows = 256\n");
  const ChipConfig chip = LoadChip(folder.Write("mine.toml",
                                                "\xEF\xBB\xBF"
                                                "extends = 'wide.toml'\r\n[mxu]\r\nrows = 64\r\n"));
  EXPECT_EQ(chip.name, "mine");
  EXPECT_EQ(chip.mxu.rows, 64);
  EXPECT_EQ(chip.mxu.cols, 256);
  EXPECT_EQ(chip.core.count, 2);
}

TEST(ChipLoader, APrintedChipLoadsAsItself) {
  const ResolvedChip chip = ResolveChip("v6e", {ParseSetting("core.clock_mhz=1234.5678901234567")});
  const ScratchFolder folder;
  const ResolvedChip again = ResolveChip(folder.Write("copy.toml", ChipFileText(chip)), {});
  EXPECT_EQ(again.config.core.clock_mhz, 1234.5678901234567);
  EXPECT_EQ(ChipFileText(again), ChipFileText(chip));
}

TEST(ChipLoader, AnAbsentKeyGetsItsValueForOlderFiles) {
  int64_t given = 7;
  double added = 0;
  std::string mode = "new";
  std::vector<Key> keys = {{"t.given", Key::Integer{&given, 0, 9}, "", "1"},
                           {"t.added_ns", Key::Real{&added, 0, 9}, "", "2.5"},
                           {"t.mode", Key::Text{&mode, {"old", "new"}}, "", "old"}};
  Provenance provenance = {{"t.given", "published"}};
  FillAbsentKeys(keys, provenance, "old.toml");
  EXPECT_EQ(given, 7);
  EXPECT_EQ(added, 2.5);
  EXPECT_EQ(mode, "old");
  EXPECT_THAT(provenance["t.mode"], HasSubstr("not given"));

  keys.push_back({"t.required", Key::Integer{&given, 0, 9}, ""});
  EXPECT_THROW(FillAbsentKeys(keys, provenance, "old.toml"), InputError);
}

// Fails when a key is added without a value for older files.
TEST(ChipLoader, TheFirstReleasesChipFileLoads) {
  EXPECT_EQ(Complaint(SourceFolder() / "tests/released/0.1/chip.toml"), "accepted");
}

TEST(ChipLoader, AStoredChipTakesNothingFromTheShippedOnes) {
  std::vector<Setting> stored;
  for (const ChipValue& row : ValuesOf(LoadChip("v4"))) {
    if (row.key != "mxu.rows") stored.push_back({std::string(row.key), row.ToText(), "r.json"});
  }
  EXPECT_THROW(ResolveStoredChip("r.json", stored, {}), InputError);
  const ChipConfig chip = ResolveStoredChip("r.json", stored, {ParseSetting("mxu.rows=8")}).config;
  EXPECT_EQ(chip.mxu.rows, 8);
  EXPECT_EQ(chip.core.count, 2);
}

TEST(ChipLoader, RefusesBadSettings) {
  EXPECT_THAT(Complaint("v5e", {"mxu.rowz=8"}), HasSubstr("'mxu.rowz'; did you mean 'mxu.rows'?"));
  EXPECT_THAT(Complaint("v5e", {"hbm.bandwidth=8"}), HasSubstr("'hbm.bandwidth_gb_s'?"));
  EXPECT_THAT(Complaint("v5e", {"mxu.rows=0"}),
              HasSubstr("mxu.rows must be a whole number from 1"));
  EXPECT_THAT(Complaint("v5e", {"mxu.rows=1.5"}), HasSubstr("not 1.5"));
  EXPECT_THAT(Complaint("v5e", {"mxu.rows=true"}), HasSubstr("not true"));
  EXPECT_THAT(Complaint("v5e", {"hbm.bandwidth_gb_s=nan"}), HasSubstr("must be a number"));
  EXPECT_THAT(Complaint("v5e", {"ici.wrap=yes"}), HasSubstr("auto, always or never"));
  EXPECT_THAT(Complaint("v5e", {"ici.twisted=2"}), HasSubstr("true or false"));
  EXPECT_THAT(Complaint("v5e", {"mxu.rows"}), HasSubstr("KEY=VALUE"));
  EXPECT_THAT(Complaint("v5e", {"compiler.f32_matmul_passes=2"}), HasSubstr("one of 1, 3, 6"));
  EXPECT_THAT(Complaint("v99"), HasSubstr("v5e"));
}

TEST(ChipLoader, NamesTheLineOfAMistakeInAFile) {
  EXPECT_THAT(ComplaintAboutFile("[mxu]\nrows = = 3\n"), HasSubstr("chip.toml:2: "));
  EXPECT_THAT(ComplaintAboutFile("extends = 'v4'\n[mxu]\nrow = 3\n"),
              HasSubstr("chip.toml:3: unknown key 'mxu.row'; did you mean 'mxu.rows'?"));
  EXPECT_THAT(ComplaintAboutFile("extend = 'v4'\n"), HasSubstr("did you mean 'extends'?"));
  EXPECT_THAT(ComplaintAboutFile("extends = 'v4'\nmxu.rows = '3'\n"),
              HasSubstr("chip.toml:2: mxu.rows must be"));
  EXPECT_THAT(ComplaintAboutFile("\nformat = 2\n"), HasSubstr("chip.toml:2: has format 2"));
  EXPECT_THAT(ComplaintAboutFile("extends = 'chip.toml'\n"), HasSubstr("circle"));
  EXPECT_THAT(ComplaintAboutFile("mxu.rows = 3\n"), HasSubstr("core.count is missing"));
  EXPECT_THAT(ComplaintAboutFile("[mxu]\nrows = 8\nRows = 4\n"),
              HasSubstr("mxu.rows is given twice"));
  EXPECT_THAT(ComplaintAboutFile("extends = 'v4'\n[hbm]\n[mxuu]\n"),
              HasSubstr("chip.toml:3: unknown key 'mxuu'"));
  EXPECT_THAT(ComplaintAboutFile("name = ''\n"), HasSubstr("chip.toml:1: name is empty"));
  EXPECT_THAT(ComplaintAboutFile("extends = 'report.json'\n"),
              HasSubstr("chip.toml:1: extends takes no report"));
  std::string deep_key;
  for (int i = 0; i < 100'000; ++i) deep_key += "a.";
  EXPECT_THAT(ComplaintAboutFile(deep_key + "a = 1\n"), HasSubstr("chip.toml:1: a key has more"));
}

}  // namespace
}  // namespace tpuvp
