// Row i of x holds i. The kernel copies x to VMEM itself, and doubles it three times.
func.func @main() -> tensor<8x128xf32> {
  %x = stablehlo.iota dim = 0 : tensor<8x128xf32>
  %y = stablehlo.custom_call @tpu_custom_call(%x) {backend_config = "kernel0"} : (tensor<8x128xf32>) -> tensor<8x128xf32>
  return %y : tensor<8x128xf32>
}
"tpuvp.kernel"() <{sym_name = "kernel0"}> ({
  "func.func"() <{sym_name = "double"}> ({
  ^bb0(%x: memref<8x128xf32, #tpu.memory_space<any>>, %y: memref<8x128xf32, #tpu.memory_space<vmem>>, %buffer: memref<8x128xf32, #tpu.memory_space<vmem>>, %done: memref<!tpu.dma_semaphore, #tpu.memory_space<semaphore_mem>>):
    %0 = "arith.constant"() <{value = 0 : i32}> : () -> i32
    %1 = "arith.constant"() <{value = 1 : i32}> : () -> i32
    %3 = "arith.constant"() <{value = 3 : i32}> : () -> i32
    %rows = "tpu.memref_slice"(%x, %0, %0) <{operandSegmentSizes = array<i32: 1, 2, 0>}> : (memref<8x128xf32, #tpu.memory_space<any>>, i32, i32) -> memref<8x128xf32, #tpu.memory_space<any>>
    "tpu.enqueue_dma"(%rows, %buffer, %done) <{operandSegmentSizes = array<i32: 1, 0, 1, 1, 0, 0, 0>}> : (memref<8x128xf32, #tpu.memory_space<any>>, memref<8x128xf32, #tpu.memory_space<vmem>>, memref<!tpu.dma_semaphore, #tpu.memory_space<semaphore_mem>>) -> () loc("kernels.py":11:1)
    "tpu.wait_dma2"(%done, %rows, %buffer) : (memref<!tpu.dma_semaphore, #tpu.memory_space<semaphore_mem>>, memref<8x128xf32, #tpu.memory_space<any>>, memref<8x128xf32, #tpu.memory_space<vmem>>) -> () loc("kernels.py":12:1)
    %first = "vector.load"(%buffer, %0, %0) : (memref<8x128xf32, #tpu.memory_space<vmem>>, index, index) -> vector<8x128xf32> loc("kernels.py":13:1)
    %last = "scf.for"(%0, %3, %1, %first) ({
    ^bb0(%turn: i32, %old: vector<8x128xf32>):
      %new = "arith.addf"(%old, %old) : (vector<8x128xf32>, vector<8x128xf32>) -> vector<8x128xf32>
      "scf.yield"(%new) : (vector<8x128xf32>) -> ()
    }) : (i32, i32, i32, vector<8x128xf32>) -> vector<8x128xf32> loc("kernels.py":13:1)
    "vector.store"(%last, %y, %0, %0) : (vector<8x128xf32>, memref<8x128xf32, #tpu.memory_space<vmem>>, index, index) -> ()
    "func.return"() : () -> ()
  }) {dimension_semantics = []} : () -> ()
}) : () -> ()
