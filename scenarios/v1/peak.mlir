// 16 MiB of activations stay in the Unified Buffer while 256 MiB of weights stream past.
func.func @main(%x: tensor<4096x4096xi8>, %w: tensor<4096x65536xi8>) -> tensor<4096x65536xi8> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
      : (tensor<4096x4096xi8>, tensor<4096x65536xi8>) -> tensor<4096x65536xi8>
  return %y : tensor<4096x65536xi8>
}
