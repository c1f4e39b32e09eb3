#pragma once

#include <filesystem>
#include <string>
#include <string_view>

// Files of the repository that are made from tables in the code.

namespace tpuvp {

// A table follows the comment that names it, and ends at the next empty line or at the end.
void ReplaceTable(std::string& page, std::string_view name, const std::string& table);

// Fails the test unless the file holds the text. With TPUVP_UPDATE_DOCS set, it writes it first.
void ExpectGenerated(const std::filesystem::path& path, const std::string& text);

}  // namespace tpuvp
