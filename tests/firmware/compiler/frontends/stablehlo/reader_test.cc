#include "firmware/compiler/frontends/stablehlo/reader.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "firmware/compiler/ir/graph/graph_text.h"
#include "support/input_error.h"

namespace tpuvp::compiler {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

Graph Read(const std::string& text, int chips = 1, const std::vector<std::string>& dumps = {}) {
  return ReadStablehlo(text, "m.mlir", {1 << 16, 128, 1, chips}, dumps);
}

std::string ErrorOf(const std::string& text, int chips = 1) {
  try {
    Read(text, chips);
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

// `line` is line 2. T stands for the type of %x.
std::string Main(std::string line) {
  std::string text = "func.func @main(%x: T, %i: tensor<i32>) {\n" + line + "\nreturn\n}\n";
  for (size_t at = 0; (at = text.find('T', at)) != std::string::npos; ++at) {
    if (!std::isupper(text[at - 1])) text.replace(at, 1, "tensor<2x3xf32>");
  }
  return text;
}

constexpr const char* kLayer = R"mlir(
#loc1 = loc("params['w']")
module @jit_f attributes {mhlo.num_partitions = 1 : i32} {
  func.func public @main(%w: tensor<3x2xf32> {tf.aliasing_output = 0 : i32} loc(#loc1),
                         %x: tensor<4x3xf32>) -> (tensor<4xf32> {jax.result_info = "y"}) {
    %0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT]
        : (tensor<4x3xf32>, tensor<3x2xf32>) -> tensor<4x2xf32> loc(#loc4)
    %1 = call @total(%0) : (tensor<4x2xf32>) -> tensor<4xf32> loc("jit(f)/jit(total)"(#loc3))
    return %1 : tensor<4xf32>
  }
  func.func private @total(%a: tensor<4x2xf32>) -> tensor<4xf32> {
    %c = stablehlo.constant dense<0.0> : tensor<f32>
    %0 = stablehlo.reduce(%a init: %c) applies stablehlo.add across dimensions = [1]
        : (tensor<4x2xf32>, tensor<f32>) -> tensor<4xf32> loc("reduce_sum")
    return %0 : tensor<4xf32>
  }
}
#loc2 = loc("dense"("net.py":12:4 to :20))
#loc3 = loc("f"("net.py":30:1))
#loc4 = loc("jit(f)/layer1/dot_general"(callsite(#loc2 at #loc3)))
)mlir";

constexpr const char* kGenericLayer = R"mlir(
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<3x2xf32>, tensor<4x3xf32>) -> tensor<4xf32>,
                  sym_name = "main"}> ({
  ^bb0(%w: tensor<3x2xf32>, %x: tensor<4x3xf32>):
    %0 = "stablehlo.dot_general"(%x, %w) <{dot_dimension_numbers = #stablehlo.dot<
        lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>}>
        : (tensor<4x3xf32>, tensor<3x2xf32>) -> tensor<4x2xf32>
    %c = "stablehlo.constant"() <{value = dense<0.0> : tensor<f32>}> : () -> tensor<f32>
    %1 = "stablehlo.reduce"(%0, %c) <{dimensions = array<i64: 1>}> ({
    ^bb0(%a: tensor<f32>, %b: tensor<f32>):
      %s = "stablehlo.add"(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%s) : (tensor<f32>) -> ()
    }) : (tensor<4x2xf32>, tensor<f32>) -> tensor<4xf32>
    "func.return"(%1) : (tensor<4xf32>) -> ()
  }) : () -> ()
}) : () -> ()
)mlir";

// Sums over the "model" axis, and then keeps the columns from `step` times the chip's place there.
std::string Sharded(int step, const char* manual_axes = R"("data", "model")") {
  return fmt::format(R"mlir(
module attributes {{mhlo.num_partitions = 4 : i32}} {{
  sdy.mesh @mesh = <["data"=2, "model"=2]>
  func.func @main(%x: tensor<8x6xf32>) -> tensor<4x6xf32> {{
    %0 = sdy.manual_computation(%x) in_shardings=[<@mesh, [{{"data", "model"}}, {{}}]>]
        out_shardings=[<@mesh, [{{"data"}}, {{"model"}}]>] manual_axes={{{}}} (%y: tensor<2x6xf32>) {{
      %sum = "stablehlo.all_reduce"(%y) <{{replica_groups = dense<[[0, 1], [2, 3]]> : tensor<2x2xi64>,
          channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids}}> ({{
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %s = stablehlo.add %a, %b : tensor<f32>
        stablehlo.return %s : tensor<f32>
      }}) : (tensor<2x6xf32>) -> tensor<2x6xf32>
      %chip = stablehlo.partition_id : tensor<ui32>
      %starts = stablehlo.constant dense<[0, {step}, 0, {step}]> : tensor<4xi32>
      %entry = stablehlo.dynamic_slice %starts, %chip, sizes = [1] : (tensor<4xi32>, tensor<ui32>) -> tensor<1xi32>
      %start = stablehlo.reshape %entry : (tensor<1xi32>) -> tensor<i32>
      %zero = stablehlo.constant dense<0> : tensor<i32>
      %part = stablehlo.dynamic_slice %sum, %zero, %start, sizes = [2, 3]
          : (tensor<2x6xf32>, tensor<i32>, tensor<i32>) -> tensor<2x3xf32>
      sdy.return %part : tensor<2x3xf32>
    }} : (tensor<8x6xf32>) -> tensor<4x6xf32>
    return %0 : tensor<4x6xf32>
  }}
}})mlir",
                     manual_axes, fmt::arg("step", step));
}

TEST(Reader, PrettyAndGenericFormsGiveOneGraph) {
  EXPECT_EQ(GraphText(Read(kLayer)), GraphText(Read(kGenericLayer)));
  EXPECT_THAT(GraphText(Read(kLayer)), HasSubstr("contracting=[1]x[0] passes=1 (%1, %0)"));
}

TEST(Reader, NamesTensorsAndOrigins) {
  const Graph graph = Read(kLayer);
  std::vector<std::string> names;
  for (const TensorDeclaration& tensor : graph.manifest.tensors) names.push_back(tensor.name);
  EXPECT_THAT(names, ElementsAre("params['w']", "arg1", "y"));
  EXPECT_THAT(graph.donated, ElementsAre(true, false));
  const auto origin_of = [&](const Node& node) {
    const Origin& origin = graph.origins[node.origin];
    return fmt::format("{} {} {} {}", origin.name, origin.kind, origin.source, origin.line);
  };
  const Node& sum = *graph.body.results[0].node;
  EXPECT_EQ(origin_of(sum), "jit(total)/reduce_sum reduce net.py:30 13");
  EXPECT_EQ(origin_of(*sum.operands[0].node), "layer1/dot_general dot_general net.py:12 6");
}

TEST(Reader, SaysWhenItRoundsToBf16) {
  EXPECT_THAT(Read(kLayer).manifest.notices, ElementsAre(HasSubstr("compiler.f32_matmul_passes")));
  const Graph exact = ReadStablehlo(kLayer, "m.mlir", {1 << 16, 128, /*f32_passes=*/6, 1});
  EXPECT_THAT(exact.manifest.notices, IsEmpty());
  EXPECT_THAT(GraphText(exact), HasSubstr("passes=6"));
}

TEST(Reader, DumpsByScopeOrValueName) {
  for (const char* pattern : {"layer1", "*/dot_*", "%0"}) {
    const Graph graph = Read(kLayer, 1, {pattern});
    ASSERT_EQ(graph.manifest.tensors.size(), 4) << pattern;
    EXPECT_EQ(graph.manifest.tensors[3].role, TensorRole::kDump);
    EXPECT_TRUE(graph.body.results[1].node->As<op::Dot>());
  }
  EXPECT_THROW(Read(kLayer, 1, {"layer2"}), InputError);
}

TEST(Reader, DumpsConstantsOnlyByValueName) {
  const Graph by_scope = Read(kLayer, 1, {"jit(total)/*"});
  ASSERT_EQ(by_scope.manifest.tensors.size(), 4);
  EXPECT_EQ(by_scope.manifest.tensors[3].name, "jit(total)/reduce_sum");
  EXPECT_THAT(Read(kLayer, 1, {"*/%c"}).manifest.tensors.back().shape, IsEmpty());
}

TEST(Reader, ReadsEverySpellingOfAConstant) {
  const auto bytes_of = [](const std::string& value) {
    const std::string type = value.substr(value.rfind("tensor"));
    const Graph graph = Read(fmt::format(
        "func.func @main() {{ %c = stablehlo.constant {} return %c : {} }}", value, type));
    return graph.body.results[0].node->As<op::Constant>()->bytes;
  };
  using namespace std::string_literals;
  EXPECT_EQ(bytes_of("dense<[-1.5e+00, 0x7F80]> : tensor<2xbf16>"), "\xc0\xbf\x80\x7f");
  EXPECT_EQ(bytes_of("dense<[[-128], [127]]> : tensor<2x1xi8>"), "\x80\x7f");
  EXPECT_EQ(bytes_of(R"(dense<"0x01020304"> : tensor<2xui16>)"), "\1\2\3\4");
  EXPECT_EQ(bytes_of("dense<[true, false]> : tensor<2xi1>"), "\1\0"s);
  EXPECT_EQ(bytes_of(R"(dense<"0x0201"> : tensor<9xi1>)"), "\0\1\0\0\0\0\0\0\1"s);
}

TEST(Reader, ReadsResourcesLabelsAndTheOnlyPublicFunction) {
  const std::string functions = R"mlir(
func.func private @helper() { return }
func.func @forward() -> tensor<2xui16> {
  %c = stablehlo.constant {name = "bias.1"} dense_resource<torch_tensor_2_torch.uint16> : tensor<2xui16>
  return %c : tensor<2xui16>
}
)mlir";
  const auto with_resource = [&](const std::string& bytes) {
    return functions + "{-# dialect_resources: { builtin: { other: \"0x02000000\", " +
           "torch_tensor_2_torch.uint16: \"0x02000000" + bytes + "\" } } #-}";
  };
  const Graph graph = Read(with_resource("01020304"));
  EXPECT_EQ(graph.body.results[0].node->As<op::Constant>()->bytes, "\1\2\3\4");
  EXPECT_EQ(graph.origins[graph.body.results[0].node->origin].name, "bias.1");
  EXPECT_THAT(ErrorOf(with_resource("0102")), ContainsRegex("m.mlir:4: .*1 values do not make"));
  EXPECT_THAT(ErrorOf(functions + "func.func @backward() { return }"), HasSubstr("2 are public"));
}

// One collective of %y, an i32[4], on a 2 x 2 mesh.
std::string Collective(const std::string& name, const std::string& attributes,
                       const std::string& combiner = "") {
  const std::string region =
      combiner.empty() ? ""
                       : "({ ^bb0(%a: tensor<i32>, %b: tensor<i32>): %s = stablehlo." + combiner +
                             " %a, %b : tensor<i32> stablehlo.return %s : tensor<i32> })";
  return fmt::format(R"mlir(
sdy.mesh @mesh = <["x"=2, "y"=2]>
func.func @main(%x: tensor<4xi32>) -> tensor<4xi32> {{
  %0 = sdy.manual_computation(%x) in_shardings=[<@mesh, [{{}}]>] out_shardings=[<@mesh, [{{}}]>]
      manual_axes={{"x", "y"}} (%y: tensor<4xi32>) {{
    %z = "stablehlo.{}"(%y) {} {{{}}} : (tensor<4xi32>) -> tensor<4xi32>
    sdy.return %z : tensor<4xi32>
  }} : (tensor<4xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}})mlir",
                     name, region, attributes);
}

std::string Channel(int handle) {
  return fmt::format(", channel_handle = #stablehlo.channel_handle<handle = {}, type = 1>", handle);
}

TEST(Reader, FormsGroupsInEveryMode) {
  const std::string replica = "replica_groups = dense<[[0]]> : tensor<1x1xi64>";
  const std::string pairs = "replica_groups = dense<[[0, 2], [3, 1]]> : tensor<2x2xi64>";
  const std::string global = ", use_global_device_ids";
  const auto sum = [](const std::string& attributes) {
    return Collective("all_reduce", attributes, "add");
  };
  const auto is_identity = [](const std::string& text) {
    const Graph graph = Read(text, 4);
    return graph.body.results[0] == graph.body.parameters[0];
  };
  EXPECT_TRUE(is_identity(sum(replica)));
  EXPECT_TRUE(is_identity(sum(replica + Channel(0))));
  EXPECT_TRUE(is_identity(Collective("collective_broadcast", replica + Channel(0))));
  EXPECT_TRUE(is_identity(Collective(
      "collective_permute", "source_target_pairs = dense<0> : tensor<1x2xi64>" + Channel(0))));
  EXPECT_THAT(GraphText(Read(sum(replica + Channel(1)), 4)),
              HasSubstr("all_reduce [[0, 1, 2, 3]]"));
  EXPECT_THAT(GraphText(Read(sum(pairs + Channel(1) + global), 4)),
              HasSubstr("all_reduce [[0, 2], [3, 1]]"));
  EXPECT_THAT(ErrorOf(sum(pairs + Channel(1)), 4), HasSubstr("names replicas"));
  EXPECT_THAT(ErrorOf(Collective("collective_broadcast", pairs + Channel(0)), 4),
              HasSubstr("names replicas"));
  EXPECT_THAT(ErrorOf(sum(pairs + Channel(0) + global), 4), HasSubstr("channel_handle above 0"));
  // The ring would take the operands in an order of its own.
  EXPECT_THAT(GraphText(Read(Collective("all_reduce", pairs + Channel(1) + global, "subtract"), 4)),
              HasSubstr("all_gather [[0, 2], [3, 1]]"));
}

TEST(Reader, FormsGroupsAlongMeshAxes) {
  const auto text = [](const std::string& mesh, const std::string& axes) {
    return Collective("all_reduce",
                      fmt::format("replica_groups = #stablehlo.replica_group_mesh_axes<mesh = {}, "
                                  "axes = [{}]>{}, use_global_device_ids",
                                  mesh, axes, Channel(1)),
                      "add");
  };
  const auto groups = [&](const std::string& mesh, const std::string& axes) {
    return GraphText(Read(text(mesh, axes), 4));
  };
  const std::string line =
      R"(#stablehlo.mesh<axes = [#stablehlo.mesh_axis<name = "a", size = 4>], device_ids = dense<[3, 2, 1, 0]> : tensor<4xi64>>)";
  EXPECT_THAT(groups("@mesh", R"(#stablehlo.axis_ref<name = "x">)"), HasSubstr("[[0, 2], [1, 3]]"));
  EXPECT_THAT(groups("@mesh", R"("y", "x")"), HasSubstr("[[0, 2, 1, 3]]"));
  EXPECT_THAT(groups(line, R"(#stablehlo.axis_ref<name = "a", sub_axis_info = (1)2>)"),
              HasSubstr("[[3, 1], [2, 0]]"));
  EXPECT_THAT(ErrorOf(text("@mesh", R"("x", "x")"), 4), HasSubstr("overlap"));
  EXPECT_THAT(ErrorOf(text("@mesh", R"("z")"), 4), HasSubstr("axis that their mesh lacks"));
}

TEST(Reader, PutsShardingsInTheManifest) {
  const Graph graph = Read(Sharded(3), 4);
  EXPECT_THAT(graph.manifest.mesh, ElementsAre(2, 2));
  EXPECT_THAT(graph.manifest.tensors[0].shape, ElementsAre(8, 6));
  EXPECT_THAT(graph.manifest.tensors[0].sharding, ElementsAre(ElementsAre(0, 1), IsEmpty()));
  EXPECT_THAT(graph.manifest.tensors[1].sharding, ElementsAre(ElementsAre(0), ElementsAre(1)));
  EXPECT_THAT(graph.body.parameters[0].shape(), ElementsAre(2, 6));
}

TEST(Reader, RefusesOtherChipCountsAndAutomaticPartitioning) {
  EXPECT_THAT(ErrorOf(Sharded(3), 8), HasSubstr("exported for 4 chips, but the topology has 8"));
  EXPECT_THAT(ErrorOf(Sharded(3, "\"data\""), 4), ContainsRegex("m.mlir:5: .*shard_map"));
}

TEST(Reader, TakesTheChipCountOfAnAbstractMesh) {
  std::string text = Sharded(3);
  text.replace(text.find("4 : i32"), 1, "1");
  EXPECT_EQ(GraphText(Read(text, 4)), GraphText(Read(Sharded(3), 4)));
  EXPECT_THAT(ErrorOf(text, 1), HasSubstr("@mesh is 4, but that of the topology is 1"));
  EXPECT_THAT(ErrorOf(text, 8), HasSubstr("@mesh is 4, but that of the topology is 8"));
}

TEST(Reader, NamesTheLineAndTheCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"%0 = stablehlo.frobnicate %x : T", "frobnicate is not supported"},
      {"%0 = stablehlo.fft %x, type = FFT, length = [3] : T", "f32.2, 3.., not .c64"},
      {"%0 = stablehlo.cholesky %x : T", "must be square"},
      {"%0 = stablehlo.custom_call @tpu_custom_call(%x) : (T) -> T", "Pallas"},
      {"%0 = stablehlo.custom_call @xla_python_cpu_callback(%x) : (T) -> T", "host"},
      {"%0 = stablehlo.abs %x : tensor<?x3xf32>", "static shapes"},
      {"%0 = stablehlo.convert %x : (T) -> tensor<2x3xf64>", "f64 is not supported"},
      {"%0 = stablehlo.constant dense<1.0> : tensor<f64> %1 = stablehlo.abs %0 : tensor<f64>",
       "f64 is not supported"},
      {"%0 = stablehlo.abs %x, saturate : T", "'saturate' is not expected"},
      {"%0 = stablehlo.abs %x {rounding = 1} : T", "rounding is not supported"},
      {"%0 = stablehlo.compare EQ, %i, %i, UNSIGNED : tensor<i1>", "does not suit"},
      {"%0 = stablehlo.einsum %x, %x, config = \"ab,ab->ac\" : (T, T) -> T",
       "labels of the operands"},
      {"%0 = stablehlo.abs %y : T", "%y is not defined"},
      {"%x = stablehlo.abs %x : T", "defined twice"},
      {"%0 = stablehlo.add %x : T", "1 operands, but takes 2"},
      {"%0 = stablehlo.add %x, %i : T", "second operand is .i32"},
      {"%0 = stablehlo.and %x, %x : T", "does not take f32"},
      {"%0 = stablehlo.sqrt %i : tensor<i32>", "only floats"},
      {"%0 = stablehlo.transpose %x, dims = [1, 0] : (T) -> T", "gives .f32.3, 2"},
      {"%0 = stablehlo.transpose %x, dims = [1, 1] : (T) -> T", "distinct"},
      {"%0 = stablehlo.reverse %x, dim = [1] : T", "dim is not supported"},
      {"%0 = stablehlo.slice %x [0:2, 1:4] : (T) -> T", "within the operand"},
      {"%0 = stablehlo.reshape %x : (T) -> tensor<5xf32>", "cannot reshape"},
      {"%0 = stablehlo.dot %x, %x : (T, T) -> T", "sizes differ"},
      {"%0 = stablehlo.constant dense<[1.0, 2.0]> : T", "2 values"},
      {"%0 = stablehlo.constant dense<256> : tensor<ui8>", "256' is no u8"},
      {"%0 = stablehlo.constant dense_resource<__elided__> : T", "left out"},
      {"%0 = call @absent() : () -> T", "no function @absent"},
      {"call @main(%x, %i) : (T, tensor<i32>) -> ()", "calls itself"},
  };
  for (const auto& [line, cause] : cases) {
    EXPECT_THAT(ErrorOf(Main(line)), ContainsRegex(std::string("^m.mlir:2: .*") + cause));
  }
  EXPECT_THAT(ErrorOf("HloModule jit_f"), ContainsRegex("HLO text.*as_text"));
  EXPECT_THAT(ErrorOf("ML\xefR\1"), ContainsRegex("bytecode.*as_text"));
  EXPECT_THAT(ErrorOf(Main("stablehlo.abs " + std::string(100000, '['))), HasSubstr("nest"));
}

TEST(Reader, BoundsTheDepthOfCalls) {
  std::string text = "func.func @main() { call @f0() : () -> () return }\n";
  for (int i = 0; i < 200; ++i) {
    text += fmt::format("func.func @f{}() {{ call @f{}() : () -> () return }}\n", i, i + 1);
  }
  EXPECT_THAT(ErrorOf(text), HasSubstr("nest more than 128 deep"));
}

TEST(Reader, BoundsWhatAShortTextCanAskFor) {
  const std::string many = "dense<0> : tensor<1000000xi32>";
  EXPECT_THAT(ErrorOf(Main("stablehlo.reverse %x, dims = [" + many + ", " + many + "] : T")),
              HasSubstr("over 1048576 integers"));

  // Each function calls the next twice, and the last has a long constant.
  std::string text = "func.func @main() { call @f0() : () -> () return }\n";
  for (int i = 0; i < 12; ++i) {
    text += fmt::format(
        "func.func @f{0}() {{ call @f{1}() : () -> () call @f{1}() : () -> () return }}\n", i,
        i + 1);
  }
  text += "func.func @f12() { %c = stablehlo.constant {my.note = dense<" +
          std::string(1 << 20, '1') + "> : tensor<i32>} dense<0> : tensor<i32> return }";
  EXPECT_THAT(ErrorOf(text), HasSubstr("repeats over 1 GiB of constants"));
}

TEST(Reader, DamagedTextIsReadOrRefusedWithItsFile) {
  constexpr std::string_view kInserts = "0129-%#@<>[]{}(),:=x\" \n";
  std::mt19937 random(1);
  const std::string models[] = {kLayer, kGenericLayer, Sharded(3)};
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text = models[trial % 3];
    text.replace(random() % text.size(), random() % 4, random() % 2,
                 kInserts[random() % kInserts.size()]);
    const std::string error = ErrorOf(text, trial % 3 == 2 ? 4 : 1);
    ASSERT_TRUE(error.empty() || error.rfind("m.mlir:", 0) == 0) << error;
  }
}

}  // namespace
}  // namespace tpuvp::compiler
