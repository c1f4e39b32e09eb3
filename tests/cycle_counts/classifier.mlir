func.func @main(%x: tensor<${m}x${k}xbf16>, %w: tensor<${k}x${n}xbf16>) -> tensor<${m}x${n}xbf16> {
  %logits = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<${m}x${k}xbf16>, tensor<${k}x${n}xbf16>) -> tensor<${m}x${n}xbf16>
  %least = stablehlo.constant dense<-1.0e30> : tensor<bf16>
  %zero = stablehlo.constant dense<0.0> : tensor<bf16>
  %peak = stablehlo.reduce(%logits init: %least) applies stablehlo.maximum across dimensions = [1] : (tensor<${m}x${n}xbf16>, tensor<bf16>) -> tensor<${m}xbf16>
  %peaks = stablehlo.broadcast_in_dim %peak, dims = [0] : (tensor<${m}xbf16>) -> tensor<${m}x${n}xbf16>
  %below = stablehlo.subtract %logits, %peaks : tensor<${m}x${n}xbf16>
  %powers = stablehlo.exponential %below : tensor<${m}x${n}xbf16>
  %total = stablehlo.reduce(%powers init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<${m}x${n}xbf16>, tensor<bf16>) -> tensor<${m}xbf16>
  %totals = stablehlo.broadcast_in_dim %total, dims = [0] : (tensor<${m}xbf16>) -> tensor<${m}x${n}xbf16>
  %r = stablehlo.divide %powers, %totals : tensor<${m}x${n}xbf16>
  return %r : tensor<${m}x${n}xbf16>
}
