#pragma once

#include <fmt/core.h>

#include <boost/json/parse.hpp>

#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {

// The report of a timing-only run.
class TimedModel {
 public:
  // `body` defines %r from the arguments, and may call `functions`. A setting is KEY=VALUE, or an
  // option.
  TimedModel(const std::string& arguments, const std::string& body, const std::string& result_type,
             const std::vector<std::string>& settings = {}, const std::string& functions = "") {
    const ScratchFolder folder;
    const std::string text =
        fmt::format("func.func @main({0}) -> {2} {{\n{1}\nreturn %r : {2}\n}}\n{3}", arguments,
                    body, result_type, functions);
    std::vector<std::string> words = {"run",
                                      folder.Write("model.mlir", text),
                                      "--timing-only",
                                      "--out",
                                      folder.path() / "out",
                                      "--set=compiler.schedule=best"};
    for (const std::string& setting : settings)
      words.push_back(setting[0] == '-' ? setting : "--set=" + setting);
    const ToolResult run = RunTpuvp(words);
    if (run.status != 0) throw std::runtime_error(run.err);
    report_ = boost::json::parse(ContentsOf(folder.path() / "out/report.json"));
  }

  int64_t At(std::string_view pointer) const {
    return report_.at_pointer(pointer).to_number<int64_t>();
  }
  int64_t read_bytes() const { return At("/memories/hbm/read_bytes"); }
  int64_t written_bytes() const { return At("/memories/hbm/written_bytes"); }

 private:
  boost::json::value report_;
};

}  // namespace tpuvp
