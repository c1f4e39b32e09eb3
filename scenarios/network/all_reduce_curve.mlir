// All-reduces of 1 KiB to 1 GiB, one after another.
module @curve attributes {mhlo.num_partitions = 4 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["chip"=4]>
  func.func public @main(
      %x1k: tensor<256xf32>, %x16k: tensor<4096xf32>, %x256k: tensor<65536xf32>,
      %x4m: tensor<1048576xf32>, %x64m: tensor<16777216xf32>, %x1g: tensor<268435456xf32>)
      -> (tensor<256xf32>, tensor<4096xf32>, tensor<65536xf32>,
          tensor<1048576xf32>, tensor<16777216xf32>, tensor<268435456xf32>) {
    %y:6 = sdy.manual_computation(%x1k, %x16k, %x256k, %x4m, %x64m, %x1g)
        in_shardings=[<@mesh, [{}]>, <@mesh, [{}]>, <@mesh, [{}]>, <@mesh, [{}]>, <@mesh, [{}]>, <@mesh, [{}]>]
        out_shardings=[<@mesh, [{}]>, <@mesh, [{}]>, <@mesh, [{}]>, <@mesh, [{}]>, <@mesh, [{}]>, <@mesh, [{}]>]
        manual_axes={"chip"}
        (%own1k: tensor<256xf32>, %own16k: tensor<4096xf32>, %own256k: tensor<65536xf32>,
         %own4m: tensor<1048576xf32>, %own64m: tensor<16777216xf32>, %own1g: tensor<268435456xf32>) {
      %all1k = "stablehlo.all_reduce"(%own1k) <{
        channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>,
        replica_groups = dense<[[0, 1, 2, 3]]> : tensor<1x4xi64>, use_global_device_ids}> ({
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %sum = stablehlo.add %a, %b : tensor<f32>
        stablehlo.return %sum : tensor<f32>
      }) : (tensor<256xf32>) -> tensor<256xf32>
      %all16k = "stablehlo.all_reduce"(%own16k) <{
        channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>,
        replica_groups = dense<[[0, 1, 2, 3]]> : tensor<1x4xi64>, use_global_device_ids}> ({
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %sum = stablehlo.add %a, %b : tensor<f32>
        stablehlo.return %sum : tensor<f32>
      }) : (tensor<4096xf32>) -> tensor<4096xf32>
      %all256k = "stablehlo.all_reduce"(%own256k) <{
        channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>,
        replica_groups = dense<[[0, 1, 2, 3]]> : tensor<1x4xi64>, use_global_device_ids}> ({
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %sum = stablehlo.add %a, %b : tensor<f32>
        stablehlo.return %sum : tensor<f32>
      }) : (tensor<65536xf32>) -> tensor<65536xf32>
      %all4m = "stablehlo.all_reduce"(%own4m) <{
        channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>,
        replica_groups = dense<[[0, 1, 2, 3]]> : tensor<1x4xi64>, use_global_device_ids}> ({
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %sum = stablehlo.add %a, %b : tensor<f32>
        stablehlo.return %sum : tensor<f32>
      }) : (tensor<1048576xf32>) -> tensor<1048576xf32>
      %all64m = "stablehlo.all_reduce"(%own64m) <{
        channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>,
        replica_groups = dense<[[0, 1, 2, 3]]> : tensor<1x4xi64>, use_global_device_ids}> ({
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %sum = stablehlo.add %a, %b : tensor<f32>
        stablehlo.return %sum : tensor<f32>
      }) : (tensor<16777216xf32>) -> tensor<16777216xf32>
      %all1g = "stablehlo.all_reduce"(%own1g) <{
        channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>,
        replica_groups = dense<[[0, 1, 2, 3]]> : tensor<1x4xi64>, use_global_device_ids}> ({
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %sum = stablehlo.add %a, %b : tensor<f32>
        stablehlo.return %sum : tensor<f32>
      }) : (tensor<268435456xf32>) -> tensor<268435456xf32>
      sdy.return %all1k, %all16k, %all256k, %all4m, %all64m, %all1g
        : tensor<256xf32>, tensor<4096xf32>, tensor<65536xf32>,
          tensor<1048576xf32>, tensor<16777216xf32>, tensor<268435456xf32>
    } : (tensor<256xf32>, tensor<4096xf32>, tensor<65536xf32>,
         tensor<1048576xf32>, tensor<16777216xf32>, tensor<268435456xf32>)
      -> (tensor<256xf32>, tensor<4096xf32>, tensor<65536xf32>,
          tensor<1048576xf32>, tensor<16777216xf32>, tensor<268435456xf32>)
    return %y#0, %y#1, %y#2, %y#3, %y#4, %y#5
      : tensor<256xf32>, tensor<4096xf32>, tensor<65536xf32>,
        tensor<1048576xf32>, tensor<16777216xf32>, tensor<268435456xf32>
  }
}
