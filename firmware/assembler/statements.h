#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "firmware/assembler/origin.h"

namespace tpuvp::assembler {

// A label with its colon, an instruction, a directive or an assignment. Never empty.
struct Statement {
  std::string_view text;
  Location location;
};

// Blanks the comments in `text` and appends its statements, which point into it. `location` starts
// as that of the first line, and is that of the error if this throws.
void SplitStatements(std::string& text, Location& location, std::vector<Statement>& statements);

}  // namespace tpuvp::assembler
