#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "firmware/assembler/assembly.h"

namespace tpuvp::assembler {

// What each mnemonic or directive, in lower case, does with the rest of its statement.
using Handler = std::function<void(Assembly& assembly, std::string_view operands)>;
using Keywords = std::unordered_map<std::string, Handler>;

void AddScalarInstructions(Keywords& keywords);
void AddVectorInstructions(Keywords& keywords);
void AddDataDirectives(Keywords& keywords);
void AddSectionAndSymbolDirectives(Keywords& keywords);
void AddTpuDirectives(Keywords& keywords);

}  // namespace tpuvp::assembler
