func.func @main(%table: tensor<${k}x${n}xbf16>, %rows: tensor<${m}x1xi32>) -> tensor<${m}x${n}xbf16> {
  %r = "stablehlo.gather"(%table, %rows) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, ${n}>}> : (tensor<${k}x${n}xbf16>, tensor<${m}x1xi32>) -> tensor<${m}x${n}xbf16>
  return %r : tensor<${m}x${n}xbf16>
}
