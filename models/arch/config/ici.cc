#include "models/arch/config/ici.h"

#include "models/arch/config/key.h"

namespace tpuvp {

std::vector<Key> KeysOf(IciConfig& config) {
  return {
      {"ici.link_gb_s", Key::Real{&config.link_gb_s, 0.01, 1e6}, "Raw rate of a link, each way"},
      {"ici.wrap", Key::Text{&config.wrap, {"auto", "always", "never"}},
       "Which axes wrap; auto is as the real chip's would"},
      {"ici.twisted", Key::Flag{&config.twisted},
       "Whether the wrap links of short axes are twisted"},
  };
}

}  // namespace tpuvp
