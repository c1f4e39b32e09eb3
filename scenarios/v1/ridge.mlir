// 64 int8 layers at a batch of 1,350, so that each byte of weights takes part in 1,350 MACs.
// They share their weights, which v1 fetches again for each.
func.func @main(%h0: tensor<1350x1024xi8>, %w: tensor<1024x1024xi8>) -> tensor<1350x1024xi8> {
  %h1 = call @sixteen_layers(%h0, %w) : (tensor<1350x1024xi8>, tensor<1024x1024xi8>) -> tensor<1350x1024xi8>
  %h2 = call @sixteen_layers(%h1, %w) : (tensor<1350x1024xi8>, tensor<1024x1024xi8>) -> tensor<1350x1024xi8>
  %h3 = call @sixteen_layers(%h2, %w) : (tensor<1350x1024xi8>, tensor<1024x1024xi8>) -> tensor<1350x1024xi8>
  %h4 = call @sixteen_layers(%h3, %w) : (tensor<1350x1024xi8>, tensor<1024x1024xi8>) -> tensor<1350x1024xi8>
  return %h4 : tensor<1350x1024xi8>
}

func.func private @sixteen_layers(%h0: tensor<1350x1024xi8>, %w: tensor<1024x1024xi8>) -> tensor<1350x1024xi8> {
  %h1 = call @four_layers(%h0, %w) : (tensor<1350x1024xi8>, tensor<1024x1024xi8>) -> tensor<1350x1024xi8>
  %h2 = call @four_layers(%h1, %w) : (tensor<1350x1024xi8>, tensor<1024x1024xi8>) -> tensor<1350x1024xi8>
  %h3 = call @four_layers(%h2, %w) : (tensor<1350x1024xi8>, tensor<1024x1024xi8>) -> tensor<1350x1024xi8>
  %h4 = call @four_layers(%h3, %w) : (tensor<1350x1024xi8>, tensor<1024x1024xi8>) -> tensor<1350x1024xi8>
  return %h4 : tensor<1350x1024xi8>
}

func.func private @four_layers(%h0: tensor<1350x1024xi8>, %w: tensor<1024x1024xi8>) -> tensor<1350x1024xi8> {
  %h1 = call @layer(%h0, %w) : (tensor<1350x1024xi8>, tensor<1024x1024xi8>) -> tensor<1350x1024xi8>
  %h2 = call @layer(%h1, %w) : (tensor<1350x1024xi8>, tensor<1024x1024xi8>) -> tensor<1350x1024xi8>
  %h3 = call @layer(%h2, %w) : (tensor<1350x1024xi8>, tensor<1024x1024xi8>) -> tensor<1350x1024xi8>
  %h4 = call @layer(%h3, %w) : (tensor<1350x1024xi8>, tensor<1024x1024xi8>) -> tensor<1350x1024xi8>
  return %h4 : tensor<1350x1024xi8>
}

func.func private @layer(%h: tensor<1350x1024xi8>, %w: tensor<1024x1024xi8>) -> tensor<1350x1024xi8> {
  %sums = stablehlo.dot_general %h, %w, contracting_dims = [1] x [0]
      : (tensor<1350x1024xi8>, tensor<1024x1024xi8>) -> tensor<1350x1024xi32>
  %shift = stablehlo.constant dense<12> : tensor<1350x1024xi32>
  %zero = stablehlo.constant dense<0> : tensor<1350x1024xi32>
  %largest = stablehlo.constant dense<127> : tensor<1350x1024xi32>
  %scaled = stablehlo.shift_right_arithmetic %sums, %shift : tensor<1350x1024xi32>
  %relu = stablehlo.clamp %zero, %scaled, %largest : tensor<1350x1024xi32>
  %y = stablehlo.convert %relu : (tensor<1350x1024xi32>) -> tensor<1350x1024xi8>
  return %y : tensor<1350x1024xi8>
}
