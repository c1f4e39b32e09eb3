#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "models/arch/isa/commands/dma.h"
#include "models/kernel/messages.h"
#include "support/boxed.h"

// What a DMA engine exchanges with its chip's router. All of it is plain data.
//
// A remote copy is a stream of bytes: its rows in order. The router paces it:
//   1. The DMA engine sends a CopyOffer.
//   2. The router sends a ReadRequest for each granule, when it has room for it.
//   3. The engine reads those bytes and answers with a Granule.
//   4. The router sends CopySent when the last byte has left.
// The peer's router hands each Granule to the peer's engine, in any order, and cannot be refused.

namespace tpuvp {

// The two ends of a copy, which are on different chips.
struct Endpoints {
  uint16_t source_chip = 0;
  uint16_t destination_chip = 0;
  uint8_t source_core = 0;
  uint8_t destination_core = 0;
};

struct CopyOffer {
  Endpoints ends;
  uint64_t copy_id = 0;  // Never repeats on a core.
  uint64_t bytes = 0;    // An empty copy travels as one empty granule.
};

struct ReadRequest {
  uint64_t copy_id = 0;
  uint64_t offset = 0;
  uint32_t bytes = 0;
  uint32_t ticket = 0;  // The router's own note.
};

struct CopySent {
  uint64_t copy_id = 0;
};

// What routers only carry of a granule.
struct GranuleContents {
  uint64_t copy_bytes = 0;
  DmaDescriptor descriptor = {};
  SyncRequest arrival;        // Also names the entry and the instruction behind the copy.
  std::vector<uint8_t> data;  // In a timing-only run, a marked stream of LiveCopies.
};

struct Granule {
  Endpoints ends;
  ReadRequest part;  // The request that this answers, unchanged.
  // Out of line, since an inbox holds offers and requests in slots with room for a granule.
  Boxed<GranuleContents> contents;
};

struct ToRouter : std::variant<CopyOffer, Granule> {
  using variant::variant;
  uint64_t sender() const {
    const auto* offer = std::get_if<CopyOffer>(this);
    return (offer ? offer->ends : std::get<Granule>(*this).ends).source_core;
  }
};

struct ToDmaEngine : std::variant<ReadRequest, CopySent, Granule> {
  using variant::variant;
  uint64_t sender() const { return 0; }
};

}  // namespace tpuvp
