#include "tests/harness/generated_text.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <fstream>

#include "tests/harness/files.h"

namespace tpuvp {

void ReplaceTable(std::string& page, std::string_view name, const std::string& table) {
  const std::string comment = fmt::format("<!-- generated: {} -->\n", name);
  const size_t found = page.find(comment);
  ASSERT_NE(found, std::string::npos) << comment;
  const size_t start = found + comment.size();
  const size_t end = std::min(page.find("\n\n", start - 1), page.size() - 1) + 1;
  page.replace(start, end - start, table);
}

void ExpectGenerated(const std::filesystem::path& path, const std::string& text) {
  if (std::getenv("TPUVP_UPDATE_DOCS")) std::ofstream(path) << text;
  EXPECT_EQ(ContentsOf(path), text) << "Run this test with TPUVP_UPDATE_DOCS=1.";
}

}  // namespace tpuvp
