// Four int8 layers with 5 million weights, at a batch of 168.
func.func @main(%h0: tensor<168x1120xi8>,
    %w0: tensor<1120x1120xi8>, %w1: tensor<1120x1120xi8>,
    %w2: tensor<1120x1120xi8>, %w3: tensor<1120x1120xi8>) -> tensor<168x1120xi8> {
  %h1 = call @layer(%h0, %w0) : (tensor<168x1120xi8>, tensor<1120x1120xi8>) -> tensor<168x1120xi8>
  %h2 = call @layer(%h1, %w1) : (tensor<168x1120xi8>, tensor<1120x1120xi8>) -> tensor<168x1120xi8>
  %h3 = call @layer(%h2, %w2) : (tensor<168x1120xi8>, tensor<1120x1120xi8>) -> tensor<168x1120xi8>
  %h4 = call @layer(%h3, %w3) : (tensor<168x1120xi8>, tensor<1120x1120xi8>) -> tensor<168x1120xi8>
  return %h4 : tensor<168x1120xi8>
}

func.func private @layer(%h: tensor<168x1120xi8>, %w: tensor<1120x1120xi8>) -> tensor<168x1120xi8> {
  %sums = stablehlo.dot_general %h, %w, contracting_dims = [1] x [0]
      : (tensor<168x1120xi8>, tensor<1120x1120xi8>) -> tensor<168x1120xi32>
  %shift = stablehlo.constant dense<12> : tensor<168x1120xi32>
  %zero = stablehlo.constant dense<0> : tensor<168x1120xi32>
  %largest = stablehlo.constant dense<127> : tensor<168x1120xi32>
  %scaled = stablehlo.shift_right_arithmetic %sums, %shift : tensor<168x1120xi32>
  %relu = stablehlo.clamp %zero, %scaled, %largest : tensor<168x1120xi32>
  %y = stablehlo.convert %relu : (tensor<168x1120xi32>) -> tensor<168x1120xi8>
  return %y : tensor<168x1120xi8>
}
