#include <gmock/gmock.h>

#include "firmware/compiler/passes/placement/storage.h"
#include "tests/firmware/compiler/passes/fused_model.h"

namespace tpuvp::compiler {
namespace {

using testing::ElementsAre;
constexpr auto kHbm = MemorySpace::kHbm;
constexpr auto kVmem = MemorySpace::kVmem;

StoragePlan PlanIn(const FusedModel& model, const OnChipRoom& room) {
  return PlanStorage(model.graph, model.sequence, model.scalars, model.machine, room);
}

std::vector<MemorySpace> SpacesOfOutputs(const FusedModel& model, const OnChipRoom& room) {
  const StoragePlan plan = PlanIn(model, room);
  std::vector<MemorySpace> spaces;
  for (const Step* kernel : model.Kernels()) {
    spaces.push_back(plan.storages[plan.storage_of.at(kernel->value)].space);
  }
  return spaces;
}

TEST(Placement, SpillsOnlyWhatHasNoRoom) {
  // Two intermediates of 1 and 4 KiB, which are live together, and the result.
  const FusedModel model("%a: tensor<256xf32>, %b: tensor<4x256xf32>", R"(
    %0 = stablehlo.abs %a : tensor<256xf32>
    %small = stablehlo.optimization_barrier %0 : tensor<256xf32>
    %1 = stablehlo.abs %b : tensor<4x256xf32>
    %large = stablehlo.optimization_barrier %1 : tensor<4x256xf32>
    %wide = stablehlo.broadcast_in_dim %small, dims = [1] : (tensor<256xf32>) -> tensor<4x256xf32>
    %r = stablehlo.add %wide, %large : tensor<4x256xf32>)",
                         "tensor<4x256xf32>");
  EXPECT_THAT(SpacesOfOutputs(model, {5 << 10}), ElementsAre(kVmem, kVmem, kHbm));
  EXPECT_THAT(SpacesOfOutputs(model, {2 << 10}), ElementsAre(kVmem, kHbm, kHbm));
  EXPECT_THAT(SpacesOfOutputs(model, {2 << 10, 8 << 10}),
              ElementsAre(kVmem, MemorySpace::kCmem, kHbm));
  EXPECT_THAT(SpacesOfOutputs(model, {}), ElementsAre(kHbm, kHbm, kHbm));
  EXPECT_THAT(ToString(PlanIn(model, {2 << 10})), testing::HasSubstr("f32[256] in VMEM"));
}

TEST(Placement, OfTwoLikeTensorsKeepsTheOneThatIsSoonerDoneWith) {
  // %early waits for the last kernel, and %brief only for the next.
  const FusedModel model("%a: tensor<4x256xf32>", R"(
    %0 = stablehlo.abs %a : tensor<4x256xf32>
    %early = stablehlo.optimization_barrier %0 : tensor<4x256xf32>
    %1 = stablehlo.negate %a : tensor<4x256xf32>
    %brief = stablehlo.optimization_barrier %1 : tensor<4x256xf32>
    %2 = stablehlo.tanh %brief : tensor<4x256xf32>
    %late = stablehlo.optimization_barrier %2 : tensor<4x256xf32>
    %r = stablehlo.add %early, %late : tensor<4x256xf32>)",
                         "tensor<4x256xf32>");
  EXPECT_THAT(SpacesOfOutputs(model, {4 << 10}), ElementsAre(kHbm, kVmem, kHbm, kHbm));
}

// Two matmuls with many rows, so that the first leaves HBM idle.
FusedModel TwoLayers(const std::vector<std::string>& settings) {
  return {"%x: tensor<4096x2048xbf16>, %v: tensor<2048x2048xbf16>, %w: tensor<2048x512xbf16>", R"(
    %h = stablehlo.dot_general %x, %v, contracting_dims = [1] x [0] : (tensor<4096x2048xbf16>, tensor<2048x2048xbf16>) -> tensor<4096x2048xbf16>
    %r = stablehlo.dot_general %h, %w, contracting_dims = [1] x [0] : (tensor<4096x2048xbf16>, tensor<2048x512xbf16>) -> tensor<4096x512xbf16>)",
          "tensor<4096x512xbf16>", settings};
}

TEST(Placement, PrefetchesWeightsBehindAnEarlierMatmulIfThereIsRoom) {
  const FusedModel model = TwoLayers({"compiler.schedule=best"});
  const StoragePlan plan = PlanIn(model, {64 << 20});
  ASSERT_EQ(plan.prefetches.size(), 1);
  EXPECT_EQ(plan.prefetches[0].user, model.Kernels()[1]);
  EXPECT_EQ(plan.prefetches[0].bytes, 2048 * 512 * 2);
  EXPECT_EQ(plan.prefetch_before.count(model.Kernels()[0]), 1);
  EXPECT_TRUE(PlanIn(model, {1 << 20}).prefetches.empty());
}

TEST(Placement, TwoCoresPrefetchIntoCmem) {
  const StoragePlan plan = PlanIn(
      TwoLayers({"compiler.schedule=best", "core.count=2", "cmem.size_mib=64"}), {0, 32 << 20});
  ASSERT_EQ(plan.prefetches.size(), 1);
  EXPECT_EQ(plan.prefetches[0].space, MemorySpace::kCmem);
}

TEST(Placement, EachOfTwoCoresKeepsHalfOfWhatPassesBetweenKernels) {
  const FusedModel model = TwoLayers({"compiler.schedule=best", "core.count=2"});
  const Storage hidden = PlanIn(model, {8 << 20}).StorageOf(model.Kernels()[0]->value);
  EXPECT_EQ(hidden.space, kVmem);
  EXPECT_TRUE(hidden.is_halved);
}

TEST(Placement, XlaStagesASliceOfStackedWeights) {
  const FusedModel model("%stack: tensor<32x512x512xbf16>, %x: tensor<8x512xbf16>, %i: tensor<i32>",
                         R"(
    %zero = stablehlo.constant dense<0> : tensor<i32>
    %slice = stablehlo.dynamic_slice %stack, %i, %zero, %zero, sizes = [1, 512, 512] : (tensor<32x512x512xbf16>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x512x512xbf16>
    %w = stablehlo.reshape %slice : (tensor<1x512x512xbf16>) -> tensor<512x512xbf16>
    %r = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<8x512xbf16>, tensor<512x512xbf16>) -> tensor<8x512xbf16>)",
                         "tensor<8x512xbf16>");
  const StoragePlan plan = PlanIn(model, {1 << 20});
  ASSERT_EQ(plan.prefetches.size(), 1);
  EXPECT_EQ(plan.prefetches[0].bytes, 512 * 512 * 2);
}

TEST(Placement, UpdatesInPlaceOnlyWhatMayBeOverwritten) {
  const auto copies = [](const std::string& attribute) {
    const FusedModel model("%cache: tensor<64xf32>" + attribute + ", %new: tensor<1xf32>", R"(
      %i = stablehlo.constant dense<3> : tensor<i32>
      %r = stablehlo.dynamic_update_slice %cache, %new, %i : (tensor<64xf32>, tensor<1xf32>, tensor<i32>) -> tensor<64xf32>)",
                           "tensor<64xf32>");
    return PlanIn(model, {}).copies_before.size();
  };
  EXPECT_EQ(copies(" {tf.aliasing_output = 0 : i32}"), 0);
  EXPECT_EQ(copies(""), 1);
}

}  // namespace
}  // namespace tpuvp::compiler
