#pragma once

#include "platform/system/system.h"

namespace tpuvp {

// Makes a timing-only run fold its torus and skip periods of its loops, as far as it turns out that
// it can (docs/internals/fast.md). Its memories cannot be read, and nothing may watch it: the
// System then throws InputError.
void TakeShortcuts(SystemOptions& options, bool serves_host);

}  // namespace tpuvp
