// One step of gradient descent on the squared error of x w1 w2. Each chip has a quarter of the batch.
module @train attributes {mhlo.num_partitions = 4 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["data"=4]>
  func.func public @main(%x: tensor<256x128xf32> loc("x"), %y: tensor<256x128xf32> loc("y"),
                         %w1: tensor<128x128xf32> loc("w1"), %w2: tensor<128x128xf32> loc("w2"))
      -> (tensor<128x128xf32> {jax.result_info = "new_w1"}, tensor<128x128xf32> {jax.result_info = "new_w2"}) {
    %new:2 = sdy.manual_computation(%x, %y, %w1, %w2)
        in_shardings=[<@mesh, [{"data"}, {}]>, <@mesh, [{"data"}, {}]>, <@mesh, [{}, {}]>, <@mesh, [{}, {}]>]
        out_shardings=[<@mesh, [{}, {}]>, <@mesh, [{}, {}]>] manual_axes={"data"}
        (%xs: tensor<64x128xf32>, %ys: tensor<64x128xf32>, %u1: tensor<128x128xf32>, %u2: tensor<128x128xf32>) {
      %hidden = stablehlo.dot_general %xs, %u1, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST]
        : (tensor<64x128xf32>, tensor<128x128xf32>) -> tensor<64x128xf32>
      %out = stablehlo.dot_general %hidden, %u2, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST]
        : (tensor<64x128xf32>, tensor<128x128xf32>) -> tensor<64x128xf32>
      %error = stablehlo.subtract %out, %ys : tensor<64x128xf32>
      %own2 = stablehlo.dot_general %hidden, %error, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST]
        : (tensor<64x128xf32>, tensor<64x128xf32>) -> tensor<128x128xf32>
      %back = stablehlo.dot_general %error, %u2, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST]
        : (tensor<64x128xf32>, tensor<128x128xf32>) -> tensor<64x128xf32>
      %own1 = stablehlo.dot_general %xs, %back, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST]
        : (tensor<64x128xf32>, tensor<64x128xf32>) -> tensor<128x128xf32>
      %gradient2 = "stablehlo.all_reduce"(%own2) <{
        channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>,
        replica_groups = dense<[[0, 1, 2, 3]]> : tensor<1x4xi64>, use_global_device_ids}> ({
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %sum = stablehlo.add %a, %b : tensor<f32>
        stablehlo.return %sum : tensor<f32>
      }) : (tensor<128x128xf32>) -> tensor<128x128xf32>
      %gradient1 = "stablehlo.all_reduce"(%own1) <{
        channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>,
        replica_groups = dense<[[0, 1, 2, 3]]> : tensor<1x4xi64>, use_global_device_ids}> ({
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %sum = stablehlo.add %a, %b : tensor<f32>
        stablehlo.return %sum : tensor<f32>
      }) : (tensor<128x128xf32>) -> tensor<128x128xf32>
      %rate = stablehlo.constant dense<0.01> : tensor<128x128xf32>
      %step1 = stablehlo.multiply %rate, %gradient1 : tensor<128x128xf32>
      %step2 = stablehlo.multiply %rate, %gradient2 : tensor<128x128xf32>
      %next1 = stablehlo.subtract %u1, %step1 : tensor<128x128xf32>
      %next2 = stablehlo.subtract %u2, %step2 : tensor<128x128xf32>
      sdy.return %next1, %next2 : tensor<128x128xf32>, tensor<128x128xf32>
    } : (tensor<256x128xf32>, tensor<256x128xf32>, tensor<128x128xf32>, tensor<128x128xf32>) -> (tensor<128x128xf32>, tensor<128x128xf32>)
    return %new#0, %new#1 : tensor<128x128xf32>, tensor<128x128xf32>
  }
}
