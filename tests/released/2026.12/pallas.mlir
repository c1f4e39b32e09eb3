// Row i of x holds i. The kernel sums the blocks of 8 rows that a table names.
func.func @main() -> tensor<8x128xf32> {
  %table = stablehlo.constant dense<[2, 2, 0, 3]> : tensor<4xi32>
  %x = stablehlo.iota dim = 0 : tensor<32x128xf32>
  %y = stablehlo.custom_call @tpu_custom_call(%table, %x) {backend_config = "kernel0"} : (tensor<4xi32>, tensor<32x128xf32>) -> tensor<8x128xf32> loc("kernels.py":30:1)
  return %y : tensor<8x128xf32>
}
"tpuvp.kernel"() <{sym_name = "kernel0"}> ({
  "func.func"() <{sym_name = "sum"}> ({
  ^bb0(%step: i32, %table: memref<4xi32, #tpu.memory_space<smem>>, %x: memref<8x128xf32, #tpu.memory_space<vmem>>, %y: memref<8x128xf32, #tpu.memory_space<vmem>>):
    %0 = "arith.constant"() <{value = 0 : index}> : () -> index
    %is_first = "arith.cmpi"(%step, %0) <{predicate = 0 : i64}> : (i32, i32) -> i1
    "scf.if"(%is_first) ({
      %zeros = "arith.constant"() <{value = dense<0.0> : vector<8x128xf32>}> : () -> vector<8x128xf32>
      "vector.store"(%zeros, %y, %0, %0) : (vector<8x128xf32>, memref<8x128xf32, #tpu.memory_space<vmem>>, index, index) -> ()
      "scf.yield"() : () -> ()
    }, {
    }) : (i1) -> ()
    "tpu.trace_start"() <{level = 10 : i32, message = "accumulate"}> : () -> ()
    %old = "vector.load"(%y, %0, %0) : (memref<8x128xf32, #tpu.memory_space<vmem>>, index, index) -> vector<8x128xf32>
    %block = "vector.load"(%x, %0, %0) : (memref<8x128xf32, #tpu.memory_space<vmem>>, index, index) -> vector<8x128xf32>
    %new = "arith.addf"(%old, %block) : (vector<8x128xf32>, vector<8x128xf32>) -> vector<8x128xf32> loc("kernels.py":21:1)
    "vector.store"(%new, %y, %0, %0) : (vector<8x128xf32>, memref<8x128xf32, #tpu.memory_space<vmem>>, index, index) -> ()
    "tpu.trace_stop"() : () -> ()
    "func.return"() : () -> ()
  }) {dimension_semantics = [#tpu.dimension_semantics<arbitrary>], iteration_bounds = array<i64: 4>, scalar_prefetch = 1 : i64, window_params = [{transform_indices = @named, window_bounds = array<i64: 8, 128>}, {}]} : () -> ()
  "func.func"() <{sym_name = "named"}> ({
  ^bb0(%step: i32, %table: memref<4xi32, #tpu.memory_space<smem>>):
    %0 = "arith.constant"() <{value = 0 : i32}> : () -> i32
    %row = "memref.load"(%table, %step) : (memref<4xi32, #tpu.memory_space<smem>>, index) -> i32
    "func.return"(%row, %0) : (i32, i32) -> ()
  }) : () -> ()
}) {tpuvp.vmem_limit_bytes = 12288 : i64} : () -> ()
