func.func @main(%a: tensor<${m}x${k}x${type}>, %b: tensor<${k}x${n}x${type}>) -> tensor<${m}x${n}x${type}> {
  %r = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<${m}x${k}x${type}>, tensor<${k}x${n}x${type}>) -> tensor<${m}x${n}x${type}>
  return %r : tensor<${m}x${n}x${type}>
}
