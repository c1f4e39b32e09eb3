#pragma once

#include <cstddef>

namespace tpuvp {

// Asks for the next bytes that the heap grows by to lie in huge pages, if the host has any. They
// take memory only once they are used. A pod's state is in small pieces all over the heap, and with
// small pages nearly every one misses the TLB.
void GrowHeapInHugePages(size_t bytes);

}  // namespace tpuvp
