#pragma once

namespace tpuvp {

// 0 of nothing, since JSON has no NaN.
inline double Share(double part, double whole) { return whole > 0 ? part / whole : 0; }

}  // namespace tpuvp
