#pragma once

#include <gmock/gmock.h>

#include <boost/json/parse.hpp>
#include <string>
#include <vector>

#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {

// Writes programs for the SDK, and runs them as a user does.
class Sdk : public testing::Test {
 protected:
  // The code starts on line 2.
  std::string Write(const std::string& code, const std::string& name = "k.c") {
    return folder_.Write(name, "#include <tpu.h>\n" + code);
  }

  ToolResult Run(const std::string& program, std::vector<std::string> options = {}) {
    options.insert(options.begin(), {"run", program, "--out", folder_.path() / "out"});
    return RunTpuvp(options);
  }

  boost::json::value Report() {
    return boost::json::parse(ContentsOf(folder_.path() / "out/report.json"));
  }

  ScratchFolder folder_;
};

}  // namespace tpuvp
