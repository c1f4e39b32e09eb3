#pragma once

#include <string>
#include <string_view>

namespace tpuvp {

// Where the debug information of a program says that the SDK's sources lie, unless told otherwise.
inline constexpr char kNominalSdkFolder[] = "/tpuvp-sdk";

// Writes the SDK's headers, run-time library, linker script and flags. Throws InputError.
void WriteSdk(const std::string& folder);

// Whether a source file of a program is, by its name, one of the SDK's.
bool IsSdkSource(std::string_view path);

}  // namespace tpuvp
