#pragma once

#include <gmock/gmock.h>

#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>

#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {

// Runs tpuvp in a scratch folder, and reads its report.
class ProfiledRun : public testing::Test {
 protected:
  static constexpr char kExit[] = "  li a0, 0\n  li a7, 93\n  ecall\n";

  static std::string Shipped(const char* scenario) {
    return SourceFolder() / "scenarios" / scenario;
  }
  std::filesystem::path out() const { return folder_.path() / "out"; }

  ToolResult Try(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"run", "--timing-only", "--out", out()});
    return RunTpuvp(arguments);
  }
  void Simulate(const std::vector<std::string>& arguments, int status = 0) {
    const ToolResult result = Try(arguments);
    EXPECT_EQ(result.status, status) << result.err;
    report_ = boost::json::parse(ContentsOf(out() / "report.json"));
  }
  int64_t At(const std::string& pointer) const {
    return report_.at_pointer(pointer).to_number<int64_t>();
  }
  double RealAt(const std::string& pointer) const {
    return report_.at_pointer(pointer).to_number<double>();
  }

  ScratchFolder folder_;
  boost::json::value report_;
};

}  // namespace tpuvp
