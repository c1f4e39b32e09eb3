// Stands in for libFuzzer: runs a target on its seeds, whole and cut short.

#include <cstdlib>
#include <iostream>

#include "support/input_error.h"
#include "tests/fuzz/parsers/fuzz_target.h"

namespace {

bool Accepts(tpuvp::FuzzTarget& target, std::string_view input) {
  try {
    target.Run(input);
    return true;
  } catch (const tpuvp::InputError&) {
    return false;
  }
}

}  // namespace

int main() {
  const std::unique_ptr<tpuvp::FuzzTarget> target = tpuvp::MakeFuzzTarget();
  const tpuvp::FuzzTarget::Texts seeds = target->Seeds();
  size_t accepted = 0;
  for (const std::string_view seed : seeds) {
    accepted += Accepts(*target, seed);
    Accepts(*target, seed.substr(0, seed.size() / 2));
  }
  std::cout << accepted << " of " << seeds.size() << " seeds were accepted\n";
  // From seeds that are mostly refused, a fuzzer would hardly get past the first check.
  return 2 * accepted > seeds.size() && !target->Words().empty() ? EXIT_SUCCESS : EXIT_FAILURE;
}
