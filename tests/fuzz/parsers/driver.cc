// The two functions that libFuzzer calls.

#include <fmt/core.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "support/input_error.h"
#include "tests/fuzz/parsers/fuzz_target.h"

namespace tpuvp {
namespace {

FuzzTarget& Target() {
  static const std::unique_ptr<FuzzTarget> target = MakeFuzzTarget();
  return *target;
}

void WriteSeedsAndDictionary(const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder / "seeds");
  int number = 0;
  for (const std::string& seed : Target().Seeds()) {
    std::ofstream(folder / "seeds" / std::to_string(number++), std::ios::binary) << seed;
  }
  std::ofstream dictionary(folder / "dictionary");
  for (const std::string& word : Target().Words()) {
    dictionary << '"';
    for (const unsigned char byte : word) dictionary << fmt::format("\\x{:02x}", byte);
    dictionary << "\"\n";
  }
}

}  // namespace
}  // namespace tpuvp

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  if (const char* folder = std::getenv("TPUVP_FUZZ_FOLDER")) tpuvp::WriteSeedsAndDictionary(folder);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    tpuvp::Target().Run({reinterpret_cast<const char*>(data), size});
  } catch (const tpuvp::InputError&) {
    // A refusal is a right answer.
  }
  return 0;
}

// The SystemC library, which the test helpers link, refers to this.
extern "C" int sc_main(int /*argc*/, char** /*argv*/) { return EXIT_FAILURE; }
