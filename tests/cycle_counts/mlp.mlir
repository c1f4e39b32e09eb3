func.func @main(%x: tensor<${m}x${k}xbf16>, %up: tensor<${k}x${n}xbf16>, %down: tensor<${n}x${k}xbf16>) -> tensor<${m}x${k}xbf16> {
  %wide = stablehlo.dot_general %x, %up, contracting_dims = [1] x [0] : (tensor<${m}x${k}xbf16>, tensor<${k}x${n}xbf16>) -> tensor<${m}x${n}xbf16>
  %active = stablehlo.tanh %wide : tensor<${m}x${n}xbf16>
  %r = stablehlo.dot_general %active, %down, contracting_dims = [1] x [0] : (tensor<${m}x${n}xbf16>, tensor<${n}x${k}xbf16>) -> tensor<${m}x${k}xbf16>
  return %r : tensor<${m}x${k}xbf16>
}
