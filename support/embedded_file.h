#pragma once

#include <string_view>

namespace tpuvp {

// A text file that tpuvp_embed_files built into the binary.
struct EmbeddedFile {
  std::string_view name;  // Without its folder.
  std::string_view text;
};

}  // namespace tpuvp
