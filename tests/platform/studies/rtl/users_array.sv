// A 2 x 2 array as a user might write it, 10 cycles slower than the generated one. A first
// activation of 55 stalls it for a cycle, one of 66 stops it, and one of 77 is never answered.
module tpuvp_array (
    input logic clk, reset, weight_valid, latch, in_valid,
    input logic [15:0] weights, activations,
    output logic weight_ready, in_ready, out_valid, info_lhs_signed, info_rhs_signed,
    output logic [63:0] sums,
    output logic [15:0] info_rows, info_cols, info_lanes, info_weight_lanes
);
  localparam int LATENCY = 13;
  assign {info_rows, info_cols, info_lanes, info_weight_lanes} = {16'd2, 16'd2, 16'd1, 16'd1};
  assign {info_lhs_signed, info_rhs_signed, weight_ready} = '1;

  logic [31:0] staged, held;
  logic [65*LATENCY-1:0] pipeline;
  wire [31:0] tile = latch ? staged : held;
  wire takes = in_valid && in_ready;
  wire signed [31:0] left = $signed(activations[7:0]) * $signed(tile[7:0]) +
                            $signed(activations[15:8]) * $signed(tile[23:16]);
  wire signed [31:0] right = $signed(activations[7:0]) * $signed(tile[15:8]) +
                             $signed(activations[15:8]) * $signed(tile[31:24]);
  assign {out_valid, sums} = pipeline[65*LATENCY-1-:65];

  always @(posedge clk) begin
    if (weight_valid) staged <= {weights, staged[31:16]};
    held <= tile;
    in_ready <= !(takes && activations[7:0] == 55);
    pipeline <= reset ? 0 : {pipeline[65*LATENCY-66:0], takes && activations[7:0] != 77, right, left};
    if (takes && activations[7:0] == 66) $stop;
  end
endmodule
