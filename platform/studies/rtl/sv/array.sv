// A weight-stationary systolic array of 8-bit integers with 32-bit sums, written by `tpuvp rtl`.
//
// Activations move right and sums move down, CELLS_PER_STAGE cells in a cycle. Weights and their
// control travel in the same wavefront, so tiles follow each other without a gap. A transfer
// happens at a rising edge at which its valid and its ready are both 1.
module tpuvp_array #(
    parameter integer ROWS = 8,
    parameter integer COLS = 8,
    parameter integer LANES = 1,
    parameter integer WEIGHT_LANES = 1,
    parameter integer CELLS_PER_STAGE = 1,
    parameter integer LHS_SIGNED = 1,
    parameter integer RHS_SIGNED = 1,
    parameter [127:0] MULTIPLIER = "exact",
    parameter integer MULTIPLIER_BITS = 0,
    parameter [127:0] ADDER = "exact",
    parameter integer ADDER_BITS = 0
) (
    input  logic                           clk,
    input  logic                           reset,
    // The next WEIGHT_LANES rows of the next tile. Byte [lane * COLS + col].
    input  logic                           weight_valid,
    output logic                           weight_ready,
    input  logic [WEIGHT_LANES*COLS*8-1:0] weights,
    // The tile that has loaded takes over, for this cycle's activations too.
    input  logic                           latch,
    // LANES rows of the left matrix. Byte [lane * ROWS + row].
    input  logic                           in_valid,
    output logic                           in_ready,
    input  logic [       LANES*ROWS*8-1:0] activations,
    // Their products with the tile, in order. Word [lane * COLS + col].
    output logic                           out_valid,
    output logic [      LANES*COLS*32-1:0] sums,
    // Constants that say what the array was built for.
    output logic [                   15:0] info_rows,
    output logic [                   15:0] info_cols,
    output logic [                   15:0] info_lanes,
    output logic [                   15:0] info_weight_lanes,
    output logic                           info_lhs_signed,
    output logic                           info_rhs_signed
);
  // How many cycles after its inputs entered a cell works, by the sum of its row and column.
  function automatic integer stage(input integer diagonal);
    stage = (diagonal + CELLS_PER_STAGE - 1) / CELLS_PER_STAGE;
  endfunction

  localparam integer LATENCY = stage(ROWS + COLS - 2) + 1;
  localparam integer BEATS = (ROWS + WEIGHT_LANES - 1) / WEIGHT_LANES;

  assign info_rows = ROWS[15:0];
  assign info_cols = COLS[15:0];
  assign info_lanes = LANES[15:0];
  assign info_weight_lanes = WEIGHT_LANES[15:0];
  assign info_lhs_signed = LHS_SIGNED != 0;
  assign info_rhs_signed = RHS_SIGNED != 0;
  assign weight_ready = 1'b1;
  assign in_ready = 1'b1;

  wire [BEATS-1:0] load;
  tpuvp_control #(.BEATS(BEATS), .LATENCY(LATENCY)) control (
      .clk(clk), .reset(reset), .weight_valid(weight_valid), .in_valid(in_valid), .load(load),
      .out_valid(out_valid));

  for (genvar r = 0; r < ROWS; r = r + 1) begin : row
    for (genvar c = 0; c < COLS; c = c + 1) begin : col
      localparam integer STAGE = stage(r + c);
      localparam integer STEP = STAGE - stage(r + c - 1);

      // {latch, load, an activation for each lane}
      wire [LANES*8+1:0] from_left, across;
      if (c == 0) begin : left_edge
        assign from_left[LANES*8+:2] = {latch, load[r/WEIGHT_LANES]};
        for (genvar l = 0; l < LANES; l = l + 1) begin : lane
          assign from_left[l*8+:8] = activations[(l*ROWS+r)*8+:8];
        end
      end else begin : left_cell
        assign from_left = row[r].col[c-1].across;
      end
      tpuvp_delay #(.WIDTH(LANES * 8 + 2), .DEPTH(c == 0 ? STAGE : STEP)) to_across (
          .clk(clk), .in(from_left), .out(across));

      wire [WEIGHT_LANES*8-1:0] from_above, down;
      wire [LANES*32-1:0] sums_in, sums_out;
      if (r == 0) begin : top_edge
        for (genvar l = 0; l < WEIGHT_LANES; l = l + 1) begin : lane
          assign from_above[l*8+:8] = weights[(l*COLS+c)*8+:8];
        end
        assign sums_in = 0;
      end else begin : top_cell
        assign from_above = row[r-1].col[c].down;
        tpuvp_delay #(.WIDTH(LANES * 32), .DEPTH(STEP)) to_sums (
            .clk(clk), .in(row[r-1].col[c].sums_out), .out(sums_in));
      end
      tpuvp_delay #(.WIDTH(WEIGHT_LANES * 8), .DEPTH(r == 0 ? STAGE : STEP)) to_down (
          .clk(clk), .in(from_above), .out(down));

      wire [7:0] weight;
      tpuvp_weight store (
          .clk(clk), .load(across[LANES*8]), .latch(across[LANES*8+1]),
          .next(down[(r%WEIGHT_LANES)*8+:8]), .weight(weight));

      for (genvar l = 0; l < LANES; l = l + 1) begin : lane
        wire [16:0] product;
        tpuvp_multiplier #(
            .MULTIPLIER(MULTIPLIER), .MULTIPLIER_BITS(MULTIPLIER_BITS),
            .LHS_SIGNED(LHS_SIGNED), .RHS_SIGNED(RHS_SIGNED)
        ) multiplier (.lhs(across[l*8+:8]), .rhs(weight), .product(product));
        tpuvp_adder #(.ADDER(ADDER), .ADDER_BITS(ADDER_BITS)) adder (
            .a(sums_in[l*32+:32]), .b({{15{product[16]}}, product}), .sum(sums_out[l*32+:32]));
        if (r == ROWS - 1) begin : bottom_edge
          tpuvp_delay #(.WIDTH(32), .DEPTH(LATENCY - STAGE)) to_port (
              .clk(clk), .in(sums_out[l*32+:32]), .out(sums[(l*COLS+c)*32+:32]));
        end
      end
    end
  end
endmodule
