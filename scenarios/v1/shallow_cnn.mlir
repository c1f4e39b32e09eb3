// Four 3x3 int8 convolutions of 64 channels, on eight 19x19 images.
func.func @main(%h0: tensor<8x19x19x64xi8>,
    %w0: tensor<3x3x64x64xi8>, %w1: tensor<3x3x64x64xi8>,
    %w2: tensor<3x3x64x64xi8>, %w3: tensor<3x3x64x64xi8>) -> tensor<8x19x19x64xi8> {
  %h1 = call @layer(%h0, %w0) : (tensor<8x19x19x64xi8>, tensor<3x3x64x64xi8>) -> tensor<8x19x19x64xi8>
  %h2 = call @layer(%h1, %w1) : (tensor<8x19x19x64xi8>, tensor<3x3x64x64xi8>) -> tensor<8x19x19x64xi8>
  %h3 = call @layer(%h2, %w2) : (tensor<8x19x19x64xi8>, tensor<3x3x64x64xi8>) -> tensor<8x19x19x64xi8>
  %h4 = call @layer(%h3, %w3) : (tensor<8x19x19x64xi8>, tensor<3x3x64x64xi8>) -> tensor<8x19x19x64xi8>
  return %h4 : tensor<8x19x19x64xi8>
}

func.func private @layer(%h: tensor<8x19x19x64xi8>, %w: tensor<3x3x64x64xi8>) -> tensor<8x19x19x64xi8> {
  %sums = stablehlo.convolution(%h, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<8x19x19x64xi8>, tensor<3x3x64x64xi8>) -> tensor<8x19x19x64xi32>
  %shift = stablehlo.constant dense<12> : tensor<8x19x19x64xi32>
  %zero = stablehlo.constant dense<0> : tensor<8x19x19x64xi32>
  %largest = stablehlo.constant dense<127> : tensor<8x19x19x64xi32>
  %scaled = stablehlo.shift_right_arithmetic %sums, %shift : tensor<8x19x19x64xi32>
  %relu = stablehlo.clamp %zero, %scaled, %largest : tensor<8x19x19x64xi32>
  %y = stablehlo.convert %relu : (tensor<8x19x19x64xi32>) -> tensor<8x19x19x64xi8>
  return %y : tensor<8x19x19x64xi8>
}
