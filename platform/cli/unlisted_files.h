#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace tpuvp {

// What the command wrote in a folder that has no ledger of it, as release 0.1 left them. The
// command's report must be there. Each other file must look as that release wrote it, and be no
// newer than the report.
std::vector<std::string> UnlistedFilesOf(std::string_view command,
                                         const std::filesystem::path& folder);

}  // namespace tpuvp
