#include "firmware/elf/manifest_notes.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <stdexcept>

#include "firmware/elf/bytes.h"
#include "support/arithmetic.h"

namespace tpuvp {
namespace {

constexpr size_t kWordBytes = 8;
constexpr int64_t kMaxChips = 1 << 24;
constexpr int64_t kMaxElements = int64_t{1} << 56;

using Words = std::vector<int64_t>;

template <typename T>
void AppendList(Words& words, const std::vector<T>& list) {
  words.push_back(list.size());
  words.insert(words.end(), list.begin(), list.end());
}

void AppendNote(std::string& notes, NoteType type, const Words& words,
                std::initializer_list<std::string_view> strings = {}) {
  std::string descriptor;
  AppendValue(descriptor, kIsaVersion);
  AppendValue<uint32_t>(descriptor, words.size());
  for (int64_t word : words) AppendValue(descriptor, word);
  for (std::string_view text : strings) AppendTerminated(descriptor, text);
  descriptor.resize(RoundUp(descriptor.size(), kWordBytes));

  AppendValue<uint32_t>(notes, kNoteOwner.size() + 1);
  AppendValue<uint32_t>(notes, descriptor.size());
  AppendValue(notes, type);
  AppendTerminated(notes, kNoteOwner);
  notes += descriptor;
}

Words WordsOf(const TensorDeclaration& tensor) {
  Words words = {static_cast<int64_t>(tensor.role), static_cast<int64_t>(tensor.type),
                 static_cast<int64_t>(tensor.address)};
  AppendList(words, tensor.shape);
  AppendList(words, tensor.strides);
  words.push_back(tensor.sharding.size());
  for (const std::vector<int>& axes : tensor.sharding) AppendList(words, axes);
  if (tensor.index_limit != 0) words.push_back(tensor.index_limit);
  return words;
}

Words WordsOf(const Steering& steering) {
  Words words = {static_cast<int64_t>(steering.ranges.size())};
  for (const AddressRange& range : steering.ranges) {
    words.push_back(range.first);
    words.push_back(range.end);
  }
  AppendList(words, steering.index_regions);
  return words;
}

class NoteReader {
 public:
  explicit NoteReader(std::string_view descriptor) {
    Expect(descriptor.size() >= kWordBytes);
    if (const auto version = ValueAt<uint32_t>(descriptor, 0); version != kIsaVersion) {
      throw std::invalid_argument(fmt::format(
          "built for version {} of the ISA, but this tpuvp has version {}; {}", version,
          kIsaVersion, version > kIsaVersion ? "it needs a later tpuvp" : "build it again"));
    }
    const size_t word_bytes = ValueAt<uint32_t>(descriptor, 4) * kWordBytes;
    Expect(word_bytes <= descriptor.size() - kWordBytes);
    words_ = descriptor.substr(kWordBytes, word_bytes);
    strings_ = descriptor.substr(kWordBytes + word_bytes);
  }

  size_t words_left() const { return words_.size() / kWordBytes; }

  int64_t Word() {
    Expect(!words_.empty());
    const auto word = ValueAt<int64_t>(words_, 0);
    words_.remove_prefix(kWordBytes);
    return word;
  }

  size_t WordUpTo(size_t most) {
    const uint64_t word = Word();
    Expect(word <= most);
    return word;
  }

  template <typename T>
  std::vector<T> List() {
    std::vector<T> list(WordUpTo(words_.size() / kWordBytes));
    for (T& item : list) {
      const int64_t word = Word();
      item = static_cast<T>(word);
      Expect(item == word);
    }
    return list;
  }

  std::string String() {
    const size_t end = strings_.find('\0');
    Expect(end != std::string_view::npos);
    std::string text(strings_.substr(0, end));
    strings_.remove_prefix(end + 1);
    return text;
  }

 private:
  static void Expect(bool condition) {
    if (!condition) throw std::invalid_argument("a note of its manifest is damaged");
  }

  std::string_view words_;
  std::string_view strings_;
};

TensorDeclaration ReadTensor(NoteReader& note) {
  TensorDeclaration tensor;
  tensor.role = static_cast<TensorRole>(note.WordUpTo(static_cast<size_t>(TensorRole::kDump)));
  tensor.type = static_cast<ElementType>(note.WordUpTo(std::size(kElementTypes) - 1));
  tensor.address = note.Word();
  tensor.shape = note.List<int64_t>();
  tensor.strides = note.List<int64_t>();
  tensor.sharding.resize(note.WordUpTo(kMaxTensorRank));
  for (std::vector<int>& axes : tensor.sharding) axes = note.List<int>();
  // The SDK's notes end in padding instead, which is either several words or a 0.
  if (note.words_left() == 1) tensor.index_limit = note.WordUpTo(INT64_MAX);
  tensor.name = note.String();
  return tensor;
}

Steering ReadSteering(NoteReader& note) {
  Steering steering;
  for (uint64_t left = note.Word(); left > 0; --left) {
    steering.ranges.push_back(
        {static_cast<uint64_t>(note.Word()), static_cast<uint64_t>(note.Word())});
  }
  for (const int64_t region : note.List<int64_t>()) steering.index_regions.push_back(region);
  return steering;
}

void ReadOperands(NoteReader& note, std::vector<RegionDeclaration>& regions) {
  if (regions.empty()) throw std::invalid_argument("a note about a region follows none");
  RegionDeclaration& region = regions.back();
  if (const int64_t bytes = note.Word(); bytes >= 0) region.needed_bytes = bytes;
  region.spilled_bytes = note.WordUpTo(INT64_MAX);
  region.shapes = note.String();
}

MemoryHolder ReadHolder(NoteReader& note) {
  const auto space = static_cast<MemorySpace>(note.WordUpTo(std::size(kMemoryWindows) - 1));
  const int64_t bytes = note.WordUpTo(WindowOf(space).max_bytes);
  return {space, note.String(), note.String(), bytes};
}

// Every file that includes a tensor's declaration leaves a note of it.
void AddTensor(TensorDeclaration tensor, std::vector<TensorDeclaration>& tensors) {
  const auto twin = std::find_if(tensors.begin(), tensors.end(), [&](const auto& other) {
    return other.address == tensor.address && other.role == tensor.role &&
           other.name == tensor.name;
  });
  if (twin == tensors.end() || tensor.name.empty()) {
    tensors.push_back(std::move(tensor));
  } else if (WordsOf(*twin) != WordsOf(tensor)) {
    throw std::invalid_argument("tensor '" + tensor.name +
                                "' is declared twice, with different types or shapes");
  }
}

TensorDeclaration& LastTensor(Manifest& manifest) {
  if (manifest.tensors.empty()) throw std::invalid_argument("a note about a tensor follows none");
  return manifest.tensors.back();
}

int64_t PositionsIn(const std::vector<int>& shape, std::string_view what) {
  int64_t count = 1;
  for (int size : shape) {
    count *= size;
    if (size < 1 || count > kMaxChips) {
      throw std::invalid_argument(
          fmt::format("the {} must have from 1 to {} chips", what, kMaxChips));
    }
  }
  return count;
}

}  // namespace

std::string EncodeNotes(const Manifest& manifest) {
  std::string notes;
  AppendNote(notes, NoteType::kProgram, {});
  for (const TensorDeclaration& tensor : manifest.tensors) {
    AppendNote(notes, NoteType::kTensor, WordsOf(tensor), {tensor.name});
    const auto [packed_dimension, is_complex] = tensor.form;
    if (packed_dimension) AppendNote(notes, NoteType::kPacked, {*packed_dimension});
    if (is_complex) AppendNote(notes, NoteType::kComplex, {});
  }
  for (const RegionDeclaration& region : manifest.regions) {
    AppendNote(notes, NoteType::kRegion, {static_cast<int64_t>(region.id)},
               {region.name, region.kind, region.source, region.detail});
    if (region.shapes.empty() && !region.needed_bytes) continue;
    AppendNote(notes, NoteType::kOperands, {region.needed_bytes.value_or(-1), region.spilled_bytes},
               {region.shapes});
  }
  for (const MemoryHolder& holder : manifest.memory) {
    AppendNote(notes, NoteType::kHolder, {static_cast<int64_t>(holder.space), holder.bytes},
               {holder.kind, holder.name});
  }
  for (const Requirement& requirement : manifest.requirements) {
    AppendNote(notes, NoteType::kRequirement, {}, {requirement.key, requirement.value});
  }
  if (!manifest.topology.empty()) {
    Words words;
    AppendList(words, manifest.topology);
    AppendList(words, manifest.mesh);
    AppendList(words, manifest.placement);
    AppendNote(notes, NoteType::kTorus, words);
  }
  for (const std::string& notice : manifest.notices) {
    AppendNote(notes, NoteType::kNotice, {}, {notice});
  }
  if (!manifest.needs_values.empty()) {
    AppendNote(notes, NoteType::kNeedsValues, {}, {manifest.needs_values});
  }
  if (manifest.steering) AppendNote(notes, NoteType::kSteering, WordsOf(*manifest.steering));
  return notes;
}

void DecodeNote(uint32_t type, std::string_view descriptor, Manifest& manifest) {
  NoteReader note(descriptor);
  switch (static_cast<NoteType>(type)) {
    case NoteType::kProgram:
      return;
    case NoteType::kTensor:
      AddTensor(ReadTensor(note), manifest.tensors);
      return;
    case NoteType::kPacked:
      LastTensor(manifest).form.packed_dimension = note.WordUpTo(kMaxTensorRank);
      return;
    case NoteType::kComplex:
      LastTensor(manifest).form.is_complex = true;
      return;
    case NoteType::kRegion:
      manifest.regions.push_back({static_cast<uint64_t>(note.Word()), note.String(), note.String(),
                                  note.String(), note.String()});
      return;
    case NoteType::kOperands:
      ReadOperands(note, manifest.regions);
      return;
    case NoteType::kHolder:
      manifest.memory.push_back(ReadHolder(note));
      return;
    case NoteType::kRequirement:
      manifest.requirements.push_back({note.String(), note.String()});
      return;
    case NoteType::kTorus:
      manifest.topology = note.List<int>();
      manifest.mesh = note.List<int>();
      manifest.placement = note.List<int>();
      return;
    case NoteType::kNotice:
      manifest.notices.push_back(note.String());
      return;
    case NoteType::kNeedsValues:
      manifest.needs_values = note.String();
      return;
    case NoteType::kSteering:
      manifest.steering = ReadSteering(note);
      return;
  }
  throw std::invalid_argument(fmt::format("its manifest has a note of unknown type {:#x}", type));
}

void CheckTorus(const Manifest& manifest) {
  const int64_t chips = PositionsIn(manifest.topology, "torus");
  if (manifest.topology.size() > 3) throw std::invalid_argument("a torus has at most 3 axes");
  const int64_t shards = manifest.mesh.empty() ? chips : PositionsIn(manifest.mesh, "mesh");
  if (shards != chips && shards != 2 * chips) {
    throw std::invalid_argument(
        fmt::format("the mesh must have the torus's {} chips, or two cores of each", chips));
  }
  if (manifest.placement.empty()) return;
  std::vector<int> sorted = manifest.placement;
  std::sort(sorted.begin(), sorted.end());
  std::vector<int> positions(chips);
  std::iota(positions.begin(), positions.end(), 0);
  if (sorted != positions) {
    throw std::invalid_argument(
        fmt::format("the placement must hold each of 0 to {} once", chips - 1));
  }
}

void CheckTensor(const TensorDeclaration& tensor, const Manifest& manifest) {
  const auto require = [&tensor](bool condition, const std::string& problem) {
    if (!condition) throw std::invalid_argument("tensor '" + tensor.name + "' " + problem);
  };
  const size_t rank = tensor.shape.size();
  require(rank <= kMaxTensorRank, fmt::format("has over {} dimensions", kMaxTensorRank));
  require(tensor.strides.empty() || tensor.strides.size() == rank,
          "needs a stride for each dimension");
  require(tensor.sharding.empty() || tensor.sharding.size() == rank,
          "needs a list of mesh axes for each dimension");
  const std::optional<int> packed = tensor.form.packed_dimension;
  require(!packed || (WidthInBits(tensor.type) == 4 && *packed < static_cast<int>(rank) &&
                      tensor.strides.empty()),
          "can be packed only along one of its dimensions, with a 4-bit type and no strides");
  require(!tensor.form.is_complex ||
              (tensor.type == ElementType::kF32 && rank > 0 && tensor.shape.back() == 2),
          "can be complex only as f32 with a last dimension of 2");
  int64_t elements = 1;
  for (int64_t size : tensor.shape) {
    require(size >= 0, "has a negative dimension");
    require(size <= kMaxElements / elements, "is too large");
    elements *= std::max<int64_t>(size, 1);
  }
  const int mesh_axes = std::max<int>(manifest.mesh.size(), 1);
  std::set<int> used;
  for (const std::vector<int>& axes : tensor.sharding) {
    for (int axis : axes) {
      require(axis >= 0 && axis < mesh_axes,
              fmt::format("is split over axis {}, which the mesh does not have", axis));
      require(used.insert(axis).second, fmt::format("is split over mesh axis {} twice", axis));
    }
  }
}

}  // namespace tpuvp
