#include <gmock/gmock.h>

#include "firmware/compiler/passes/placement/storage.h"
#include "tests/firmware/compiler/passes/fused_model.h"

namespace tpuvp::compiler {
namespace {

using testing::ElementsAre;
constexpr auto kHbm = MemorySpace::kHbm;
constexpr auto kVmem = MemorySpace::kVmem;

StoragePlan PlanIn(const FusedModel& model, const OnChipRoom& room) {
  return PlanStorage(model.graph, model.sequence, model.scalars, room);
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
