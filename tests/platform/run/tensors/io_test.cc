#include <gmock/gmock.h>

#include <cstring>
#include <numeric>

#include "models/arch/program/mesh.h"
#include "platform/run/tensors/npy.h"
#include "platform/run/tensors/random_tensor.h"
#include "support/input_error.h"
#include "tests/harness/files.h"

namespace tpuvp {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

template <typename T>
std::string BytesOfValues(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string Npy(const std::string& descr, const std::string& shape, const std::string& data,
                const std::string& fortran = "False", char version = 1) {
  const std::string dictionary =
      "{'descr': '" + descr + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }  \n";
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(dictionary.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + dictionary + data;
}

std::vector<Number> ValuesOf(const Tensor& tensor) {
  std::vector<Number> values;
  for (int64_t i = 0; i < tensor.size(); ++i) values.push_back(tensor.At(i));
  return values;
}

std::vector<Number> Read(const std::string& file, ElementType type, const Shape& shape) {
  return ValuesOf(ReadNpy(ScratchFolder().Write("x.npy", file), type, shape, "'x'"));
}

std::string Complaint(const std::string& file, ElementType type, const Shape& shape) {
  try {
    Read(file, type, shape);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Npy, ReadsEveryVersionOrderAndByteOrder) {
  const std::string six = BytesOfValues<int16_t>({1, 2, 3, 4, 5, 6});
  for (const char version : {1, 2, 3}) {
    EXPECT_THAT(Read(Npy("<i2", "(2, 3)", six, "False", version), ElementType::kI16, {2, 3}),
                ElementsAre(1, 2, 3, 4, 5, 6));
  }
  EXPECT_THAT(Read(Npy("<i2", "(2, 3)", six, "True"), ElementType::kI16, {2, 3}),
              ElementsAre(1, 3, 5, 2, 4, 6));
  EXPECT_THAT(Read(Npy(">f4", "()", "\x3f\xc0\0\0"s), ElementType::kF32, {}), ElementsAre(1.5));
  EXPECT_THAT(Read(Npy("<f4", "(0, 3)", ""), ElementType::kF32, {0, 3}), ElementsAre());
}

TEST(Npy, ConvertsToTheArgumentsType) {
  // Halfway cases round to the even neighbour.
  const std::string halfway = BytesOfValues<float>({257, 259});
  EXPECT_THAT(Read(Npy("<f4", "(2,)", halfway), ElementType::kBf16, {2}), ElementsAre(256, 260));
  EXPECT_THAT(Read(Npy("<V2", "(1,)", "\xc0\x3f"), ElementType::kBf16, {1}), ElementsAre(1.5));
  EXPECT_THAT(Read(Npy("<f8", "(1,)", BytesOfValues<double>({0.1})), ElementType::kF32, {1}),
              ElementsAre(0.1f));
  EXPECT_THAT(Read(Npy("<i8", "(2,)", BytesOfValues<int64_t>({-128, 127})), ElementType::kI8, {2}),
              ElementsAre(-128, 127));
  EXPECT_THAT(Read(Npy("<i8", "()", BytesOfValues<int64_t>({INT64_MAX})), ElementType::kU64, {}),
              ElementsAre(INT64_MAX));
  EXPECT_THAT(Read(Npy("|b1", "(2,)", "\0\1"s), ElementType::kI1, {2}), ElementsAre(0, 1));
}

TEST(Npy, RefusesWhatItWouldHaveToGuessAt) {
  const auto one = [](auto value) { return BytesOfValues<decltype(value)>({value}); };
  const ElementType f32 = ElementType::kF32;
  EXPECT_THAT(Complaint(Npy("<i4", "()", one(128)), ElementType::kI8, {}), HasSubstr("holds 128"));
  EXPECT_THAT(Complaint(Npy("<f4", "()", one(0.5f)), ElementType::kI32, {}),
              HasSubstr("holds 0.5"));
  EXPECT_THAT(Complaint(Npy("<f8", "()", one(1e300)), f32, {}), HasSubstr("does not fit"));
  EXPECT_THAT(Complaint(Npy("<u2", "()", "ab"), ElementType::kBf16, {}), HasSubstr("bits"));
  EXPECT_THAT(Complaint(Npy("<c8", "()", one(0.0)), f32, {}), HasSubstr("has complex numbers"));
  EXPECT_THAT(Complaint(Npy("<f4", "(1,)", one(0.f)), f32, {8, 8}),
              HasSubstr("has shape [1], but 'x' is f32[8, 8]"));
  EXPECT_THAT(Complaint(Npy("<f4", "(x,)", ""), f32, {}), HasSubstr("damaged"));
  EXPECT_THAT(Complaint("PK\3\4 and more", f32, {}), HasSubstr(".npz"));
  const std::string whole = Npy("<f4", "(1,)", one(0.f));
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT(Complaint(whole.substr(0, size), f32, {1}), HasSubstr("x.npy: is truncated"));
  }
}

TEST(Npy, WritesBf16AsFloat32InNumpysOwnLayout) {
  Tensor tensor(ElementType::kBf16, {2});
  ASSERT_TRUE(tensor.Set(0, 1.5) && tensor.Set(1, -2));
  const ScratchFolder folder;
  WriteNpy(folder.path() / "x.npy", tensor);
  EXPECT_EQ(ContentsOf(folder.path() / "x.npy"),
            "\x93NUMPY\1\0\x76\0{'descr': '<f4', 'fortran_order': False, 'shape': (2,), }"s +
                std::string(60, ' ') + '\n' + BytesOfValues<float>({1.5, -2}));
}

TEST(Npy, ComplexNumbersArePairs) {
  Tensor pairs(ElementType::kF32, {1, 2});
  ASSERT_TRUE(pairs.Set(0, 1.5) && pairs.Set(1, -2));
  const ScratchFolder folder;
  WriteComplexNpy(folder.path() / "x.npy", pairs);
  EXPECT_THAT(ContentsOf(folder.path() / "x.npy"),
              HasSubstr("'<c8', 'fortran_order': False, 'shape': (1,)"));
  EXPECT_EQ(ReadNpy(folder.path() / "x.npy", ElementType::kF32, {1, 2}, "").bytes, pairs.bytes);
}

TEST(Npy, EveryTypeSurvivesARoundTrip) {
  const ScratchFolder folder;
  for (const ElementTypeInfo& info : kElementTypes) {
    const Tensor tensor =
        RandomTensor(info.type, {3, 12'000}, DefaultDistribution(info.type), "x", 0);
    WriteNpy(folder.path() / "x.npy", tensor);
    EXPECT_TRUE(ReadNpy(folder.path() / "x.npy", info.type, tensor.shape, "").bytes == tensor.bytes)
        << info.name;
  }
}

TEST(RandomTensor, CoversItsRangeAndDependsOnNameAndSeed) {
  const auto draw = [](std::string_view name, uint64_t seed) {
    return ValuesOf(RandomTensor(ElementType::kI8, {200}, {-2, 2, true}, name, seed));
  };
  const std::vector<Number> values = draw("a", 0);
  EXPECT_THAT(std::set(values.begin(), values.end()), ElementsAre(-2, -1, 0, 1, 2));
  EXPECT_EQ(values, draw("a", 0));
  EXPECT_NE(values, draw("b", 0));
  EXPECT_NE(values, draw("a", 1));
  EXPECT_FALSE(Suits({0, 200, true}, ElementType::kI8));
  EXPECT_FALSE(Suits({0, 1, false}, ElementType::kI32));
}

struct FakeMemories : ChipMemories {
  void Write(int chip, uint64_t address, const uint8_t* data, uint64_t bytes) override {
    std::memcpy(&chips[chip][address], data, bytes);
  }
  void Read(int chip, uint64_t address, uint8_t* data, uint64_t bytes) override {
    std::memcpy(data, &chips[chip][address], bytes);
  }
  std::array<std::array<uint8_t, 8>, 4> chips{};
};

// [[1, 2, 3, 4], [5, 6, 7, 8]] on a 2x2 mesh.
struct MeshBench {
  MeshBench(std::vector<std::vector<int>> sharding, Shape strides, std::vector<int> placement)
      : declared{TensorRole::kArgument, "x", ElementType::kU8, {2, 4}, 0, strides, sharding},
        mesh({{declared}, {}, {}, {}, {2, 2}, placement}, 4) {
    std::iota(whole.bytes.begin(), whole.bytes.end(), 1);
    mesh.Scatter(declared, whole, memories);
  }
  TensorDeclaration declared;
  Mesh mesh;
  Tensor whole{ElementType::kU8, {2, 4}};
  FakeMemories memories;
};

TEST(Mesh, PacksEachShardByItself) {
  TensorDeclaration declared{
      TensorRole::kArgument, "x", ElementType::kI4, {3, 4}, 1, {}, {{}, {0}}};
  declared.form.packed_dimension = 0;
  const Mesh mesh({{declared}}, 2);
  Tensor whole(declared.type, declared.shape);
  for (int i = 0; i < 12; ++i) ASSERT_TRUE(whole.Set(i, i - 4));
  FakeMemories memories;
  mesh.Scatter(declared, whole, memories);
  // The second chip has [[-2, -1], [2, 3], [6, 7]].
  EXPECT_THAT(memories.chips[1], ElementsAre(0, 0x2e, 0x3f, 0x06, 0x07, 0, 0, 0));
  EXPECT_EQ(mesh.ShardRange(declared).end, 5);
  EXPECT_EQ(mesh.Gather(declared, memories).bytes, whole.bytes);
}

TEST(Mesh, ShardsByMeshAxesPlacementAndStrides) {
  MeshBench blocks({{1}, {0}}, {}, {0, 1, 3, 2});
  EXPECT_THAT(blocks.memories.chips[1], ElementsAre(5, 6, 0, 0, 0, 0, 0, 0));
  EXPECT_THAT(blocks.memories.chips[2], ElementsAre(7, 8, 0, 0, 0, 0, 0, 0));
  EXPECT_EQ(blocks.mesh.Gather(blocks.declared, blocks.memories).bytes, blocks.whole.bytes);

  MeshBench columns({{}, {1, 0}}, {4, 1}, {});
  EXPECT_THAT(columns.memories.chips[1], ElementsAre(3, 0, 0, 0, 7, 0, 0, 0));
  EXPECT_EQ(columns.mesh.Gather(columns.declared, columns.memories).bytes, columns.whole.bytes);

  MeshBench transposed({}, {1, 2}, {});
  EXPECT_THAT(transposed.memories.chips[3], ElementsAre(1, 5, 2, 6, 3, 7, 4, 8));
}

TEST(Mesh, FindsACopyThatDiffers) {
  MeshBench rows({{0}, {}}, {}, {});
  EXPECT_FALSE(rows.mesh.CompareCopies(rows.declared, rows.whole, rows.memories));
  rows.memories.chips[3][1] = 99;
  EXPECT_THAT(rows.mesh.CompareCopies(rows.declared, rows.whole, rows.memories),
              testing::Optional(testing::FieldsAre(3, 5, 99)));
}

TEST(Mesh, RefusesAManifestThatDoesNotSuitTheChips) {
  const auto refuses = [](const char* cause) {
    return ThrowsMessage<InputError>(HasSubstr(cause));
  };
  EXPECT_THAT([] { MeshBench({{0, 1}, {}}, {}, {}); }, refuses("evenly over 4 chips"));
  EXPECT_THAT([] { MeshBench({{0}, {0}}, {}, {}); }, refuses("axis 0 of the mesh"));
  EXPECT_THAT([] { MeshBench({{2}, {}}, {}, {}); }, refuses("axis 2 of the mesh"));
  EXPECT_THAT([] { MeshBench({}, {}, {0, 1, 1, 3}); }, refuses("once each"));
  EXPECT_THAT([] { Mesh({{}, {}, {}, {}, {2, 2}}, 8); }, refuses("8 chips"));
}

}  // namespace
}  // namespace tpuvp
