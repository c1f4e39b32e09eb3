// relu(x up) down, with the hidden dimension shared among eight chips.
module @mlp attributes {mhlo.num_partitions = 8 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["model"=8]>
  func.func public @main(%x: tensor<64x256xbf16> loc("x"), %up: tensor<256x1024xbf16> loc("up"),
                         %down: tensor<1024x256xbf16> loc("down"))
      -> (tensor<64x256xf32> {jax.result_info = "y"}) {
    %y = sdy.manual_computation(%x, %up, %down)
        in_shardings=[<@mesh, [{}, {}]>, <@mesh, [{}, {"model"}]>, <@mesh, [{"model"}, {}]>]
        out_shardings=[<@mesh, [{}, {}]>] manual_axes={"model"}
        (%xs: tensor<64x256xbf16>, %ups: tensor<256x128xbf16>, %downs: tensor<128x256xbf16>) {
      %wide = stablehlo.dot_general %xs, %ups, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT]
        : (tensor<64x256xbf16>, tensor<256x128xbf16>) -> tensor<64x128xbf16>
      %zero = stablehlo.constant dense<0.0> : tensor<64x128xbf16>
      %hidden = stablehlo.maximum %wide, %zero : tensor<64x128xbf16>
      %own = stablehlo.dot_general %hidden, %downs, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT]
        : (tensor<64x128xbf16>, tensor<128x256xbf16>) -> tensor<64x256xf32>
      %all = "stablehlo.all_reduce"(%own) <{
        channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>,
        replica_groups = dense<[[0, 1, 2, 3, 4, 5, 6, 7]]> : tensor<1x8xi64>, use_global_device_ids}> ({
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %sum = stablehlo.add %a, %b : tensor<f32>
        stablehlo.return %sum : tensor<f32>
      }) : (tensor<64x256xf32>) -> tensor<64x256xf32>
      sdy.return %all : tensor<64x256xf32>
    } : (tensor<64x256xbf16>, tensor<256x1024xbf16>, tensor<1024x256xbf16>) -> tensor<64x256xf32>
    return %y : tensor<64x256xf32>
  }
}
