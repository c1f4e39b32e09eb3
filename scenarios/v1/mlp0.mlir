// Five int8 layers with 20 million weights, at a batch of 200.
func.func @main(%h0: tensor<200x2000xi8>,
    %w0: tensor<2000x2000xi8>, %w1: tensor<2000x2000xi8>,
    %w2: tensor<2000x2000xi8>, %w3: tensor<2000x2000xi8>,
    %w4: tensor<2000x2000xi8>) -> tensor<200x2000xi8> {
  %h1 = call @layer(%h0, %w0) : (tensor<200x2000xi8>, tensor<2000x2000xi8>) -> tensor<200x2000xi8>
  %h2 = call @layer(%h1, %w1) : (tensor<200x2000xi8>, tensor<2000x2000xi8>) -> tensor<200x2000xi8>
  %h3 = call @layer(%h2, %w2) : (tensor<200x2000xi8>, tensor<2000x2000xi8>) -> tensor<200x2000xi8>
  %h4 = call @layer(%h3, %w3) : (tensor<200x2000xi8>, tensor<2000x2000xi8>) -> tensor<200x2000xi8>
  %h5 = call @layer(%h4, %w4) : (tensor<200x2000xi8>, tensor<2000x2000xi8>) -> tensor<200x2000xi8>
  return %h5 : tensor<200x2000xi8>
}

func.func private @layer(%h: tensor<200x2000xi8>, %w: tensor<2000x2000xi8>) -> tensor<200x2000xi8> {
  %sums = stablehlo.dot_general %h, %w, contracting_dims = [1] x [0]
      : (tensor<200x2000xi8>, tensor<2000x2000xi8>) -> tensor<200x2000xi32>
  %shift = stablehlo.constant dense<12> : tensor<200x2000xi32>
  %zero = stablehlo.constant dense<0> : tensor<200x2000xi32>
  %largest = stablehlo.constant dense<127> : tensor<200x2000xi32>
  %scaled = stablehlo.shift_right_arithmetic %sums, %shift : tensor<200x2000xi32>
  %relu = stablehlo.clamp %zero, %scaled, %largest : tensor<200x2000xi32>
  %y = stablehlo.convert %relu : (tensor<200x2000xi32>) -> tensor<200x2000xi8>
  return %y : tensor<200x2000xi8>
}
