#include "tests/traces/read_back/read_back.h"

#include <sstream>
#include <stdexcept>
#include <vector>

#include "tests/harness/process.h"

namespace tpuvp {
namespace {

std::string OutputOf(const std::vector<std::string>& command) {
  const ToolResult result = RunTool(command);
  if (result.status != 0) throw std::runtime_error(command[0] + " failed: " + result.err);
  return result.out;
}

}  // namespace

Changes ReadBack(const std::filesystem::path& wave) {
  const bool is_fst = wave.extension() == ".fst";
  const std::string fst = wave.string() + (is_fst ? "" : ".fst");
  if (!is_fst) OutputOf({"vcd2fst", wave, fst});
  std::istringstream words(OutputOf({"fst2vcd", fst}));
  std::vector<std::string> scopes = {""};
  std::map<std::string, std::string> paths;
  std::string word, kind, bits, code, name;
  while (words >> word && word != "$enddefinitions") {
    if (word == "$scope" && words >> kind >> name) scopes.push_back(scopes.back() + name + '.');
    if (word == "$upscope") scopes.pop_back();
    if (word == "$var" && words >> kind >> bits >> code >> name) paths[code] = scopes.back() + name;
  }
  Changes changes;
  for (uint64_t time = 0; words >> word;) {
    const std::string rest = word.substr(1);
    if (word[0] == '#') time = std::stoull(rest);
    if (word[0] == '0' || word[0] == '1') changes[paths.at(rest)][time] = word[0];
    if ((word[0] == 'b' || word[0] == 's' || word[0] == 'r') && words >> code) {
      changes[paths.at(code)][time] =
          word[0] != 'b' ? rest : std::to_string(std::stoull(rest, nullptr, 2));
    }
  }
  return changes;
}

}  // namespace tpuvp
