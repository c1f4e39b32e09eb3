#include "models/arch/isa/csrs.h"

namespace tpuvp {

std::string CsrInfo::NameOf(uint32_t csr) const {
  return std::string(name) + (is_family() ? std::to_string(IndexOf(csr)) : "");
}

const std::vector<NamedCsr>& AllCsrs() {
  static const std::vector<NamedCsr> kAll = [] {
    std::vector<NamedCsr> all;
    for (const CsrInfo& csr : kCsrs) {
      for (uint16_t number = csr.number; csr.Has(number); number += csr.index_step) {
        all.push_back({number, csr.NameOf(number), csr.summary});
      }
    }
    return all;
  }();
  return kAll;
}

}  // namespace tpuvp
