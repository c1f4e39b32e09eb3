#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "models/arch/program/manifest.h"

// The manifest as ELF notes. A note's descriptor is the ISA version and a count of words, in 32
// bits each; those 64-bit words; strings that end in NUL; and zeros up to a multiple of 8 bytes.
// A C initialiser can spell all of that, with addresses that the linker fills in.

namespace tpuvp {

inline constexpr std::string_view kNoteSection = ".note.tpuvp";
inline constexpr std::string_view kNoteOwner = "TPU";

// A list is its length and then its items.
enum class NoteType : uint32_t {
  kProgram = 0x100,  // Nothing but the version
  kTensor,           // role, type, address, shape, strides, sharding, [index limit]; name
  kRegion,           // id; name, kind, source, detail
  kRequirement,      // key, value
  kTorus,            // topology, mesh, placement
  kNotice,           // text
  kNeedsValues,      // reason
  kSteering,         // first and end of each range, index regions
  kHolder,           // space, bytes; kind, name
  // About the tensor before them.
  kPacked = 0x180,
  kComplex,
  // About the region before it.
  kOperands = 0x1c0,  // needed bytes or -1, spilled bytes; shapes
};

// The contents of the note section.
std::string EncodeNotes(const Manifest& manifest);

// These throw std::invalid_argument with the cause.
void DecodeNote(uint32_t type, std::string_view descriptor, Manifest& manifest);
void CheckTorus(const Manifest& manifest);
void CheckTensor(const TensorDeclaration& tensor, const Manifest& manifest);

}  // namespace tpuvp
