func.func @main(%a: tensor<${m}x${n}x${type}>, %b: tensor<${m}x${n}x${type}>) -> tensor<${m}x${n}x${type}> {
  %r = stablehlo.add %a, %b : tensor<${m}x${n}x${type}>
  return %r : tensor<${m}x${n}x${type}>
}
