#pragma once

#include <cstdint>
#include <stdexcept>

namespace tpuvp::assembler {

struct Location {
  uint32_t file = 0;
  uint32_t line = 0;  // 0 for none.
};

// Where a statement was written and, inside a macro, where the outermost macro was used.
struct Origin {
  Location written;
  Location used;
};

// A cause alone. Assemble adds the origin of the statement that it was working on.
class SourceError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

}  // namespace tpuvp::assembler
