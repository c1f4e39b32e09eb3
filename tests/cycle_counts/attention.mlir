func.func @main(%q: tensor<${h}x${s}x${d}xbf16>, %k: tensor<${h}x${s}x${d}xbf16>, %v: tensor<${h}x${s}x${d}xbf16>) -> tensor<${h}x${s}x${d}xbf16> {
  %scores = stablehlo.dot_general %q, %k, batching_dims = [0] x [0], contracting_dims = [2] x [2] : (tensor<${h}x${s}x${d}xbf16>, tensor<${h}x${s}x${d}xbf16>) -> tensor<${h}x${s}x${s}x${type}>
  %least = stablehlo.constant dense<-1.0e30> : tensor<${type}>
  %zero = stablehlo.constant dense<0.0> : tensor<${type}>
  %peak = stablehlo.reduce(%scores init: %least) applies stablehlo.maximum across dimensions = [2] : (tensor<${h}x${s}x${s}x${type}>, tensor<${type}>) -> tensor<${h}x${s}x${type}>
  %peaks = stablehlo.broadcast_in_dim %peak, dims = [0, 1] : (tensor<${h}x${s}x${type}>) -> tensor<${h}x${s}x${s}x${type}>
  %below = stablehlo.subtract %scores, %peaks : tensor<${h}x${s}x${s}x${type}>
  %powers = stablehlo.exponential %below : tensor<${h}x${s}x${s}x${type}>
  %total = stablehlo.reduce(%powers init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<${h}x${s}x${s}x${type}>, tensor<${type}>) -> tensor<${h}x${s}x${type}>
  %totals = stablehlo.broadcast_in_dim %total, dims = [0, 1] : (tensor<${h}x${s}x${type}>) -> tensor<${h}x${s}x${s}x${type}>
  %shares = stablehlo.divide %powers, %totals : tensor<${h}x${s}x${s}x${type}>
  %weights = stablehlo.convert %shares : (tensor<${h}x${s}x${s}x${type}>) -> tensor<${h}x${s}x${s}xbf16>
  %r = stablehlo.dot_general %weights, %v, batching_dims = [0] x [0], contracting_dims = [2] x [1] : (tensor<${h}x${s}x${s}xbf16>, tensor<${h}x${s}x${d}xbf16>) -> tensor<${h}x${s}x${d}xbf16>
  return %r : tensor<${h}x${s}x${d}xbf16>
}
