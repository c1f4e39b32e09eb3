func.func @main(%x: tensor<${b}x${c}x${s}x${s}xbf16>, %w: tensor<${c}x${c}x3x3xbf16>) -> tensor<${b}x${c}x${s}x${s}xbf16> {
  %r = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<${b}x${c}x${s}x${s}xbf16>, tensor<${c}x${c}x3x3xbf16>) -> tensor<${b}x${c}x${s}x${s}xbf16>
  return %r : tensor<${b}x${c}x${s}x${s}xbf16>
}
