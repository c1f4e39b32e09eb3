#include <fmt/core.h>
#include <gmock/gmock.h>

#include <boost/json/parse.hpp>

#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {
namespace {

// Two chips sum their [2, 4] shards, and each takes two rows of the transposed sum, from row
// `step` times its number. Gives the kind of the one collective in the report.
std::string CollectiveOfSlicedSum(int step, const std::string& expected) {
  const ScratchFolder folder;
  folder.Write("model.mlir", fmt::format(R"mlir(
module attributes {{mhlo.num_partitions = 2 : i32}} {{
  sdy.mesh @mesh = <["chip"=2]>
  func.func @main(%x: tensor<4x4xi32>) -> tensor<4x2xf32> {{
    %0 = sdy.manual_computation(%x) in_shardings=[<@mesh, [{{"chip"}}, {{}}]>]
        out_shardings=[<@mesh, [{{"chip"}}, {{}}]>] manual_axes={{"chip"}} (%y: tensor<2x4xi32>) {{
      %sum = "stablehlo.all_reduce"(%y) <{{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>,
          channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids}}> ({{
      ^bb0(%a: tensor<i32>, %b: tensor<i32>):
        %s = stablehlo.add %a, %b : tensor<i32>
        stablehlo.return %s : tensor<i32>
      }}) : (tensor<2x4xi32>) -> tensor<2x4xi32>
      %turned = stablehlo.transpose %sum, dims = [1, 0] : (tensor<2x4xi32>) -> tensor<4x2xi32>
      %copy = stablehlo.optimization_barrier %turned : tensor<4x2xi32>
      %real = stablehlo.convert %copy : (tensor<4x2xi32>) -> tensor<4x2xf32>
      %chip = stablehlo.partition_id : tensor<ui32>
      %step = stablehlo.constant dense<{}> : tensor<ui32>
      %start = stablehlo.multiply %chip, %step : tensor<ui32>
      %zero = stablehlo.constant dense<0> : tensor<ui32>
      %part = stablehlo.dynamic_slice %real, %start, %zero, sizes = [2, 2]
          : (tensor<4x2xf32>, tensor<ui32>, tensor<ui32>) -> tensor<2x2xf32>
      sdy.return %part : tensor<2x2xf32>
    }} : (tensor<4x4xi32>) -> tensor<4x2xf32>
    return %0 : tensor<4x2xf32>
  }}
}})mlir",
                                         step));
  const std::string scenario =
      "program = 'model.mlir'\ntopology = '2x1'\n"
      "inputs.arg0 = [[1, 2, 3, 4], [5, 6, 7, 8], [10, 20, 30, 40], [50, 60, 70, 80]]\n"
      "expect.results.result0 = " +
      expected;
  const ToolResult run =
      RunTpuvp({"run", folder.Write("sum.toml", scenario), "--out", folder.path() / "out"});
  EXPECT_EQ(run.status, 0) << run.err;
  return boost::json::parse(ContentsOf(folder.path() / "out/report.json"))
      .at_pointer("/collectives/0/kind")
      .as_string()
      .c_str();
}

TEST(Rewrites, AnAllReduceIsScatteredOnlyIfEachChipKeepsItsOwnPart) {
  EXPECT_EQ(CollectiveOfSlicedSum(2, "[[11, 55], [22, 66], [33, 77], [44, 88]]"), "reduce_scatter");
  EXPECT_EQ(CollectiveOfSlicedSum(1, "[[11, 55], [22, 66], [22, 66], [33, 77]]"), "all_reduce");
}

}  // namespace
}  // namespace tpuvp
