// Checks a tpuvp_array of any latency against the sums in tpuvp_array_tb.hex, which must be in the
// working folder. It prints PASS, or ends with $fatal. Written by `tpuvp rtl`.
module tpuvp_array_tb #(
    parameter integer ROWS = 8,
    parameter integer COLS = 8,
    parameter integer LANES = 1,
    parameter integer WEIGHT_LANES = 1,
    parameter integer LHS_SIGNED = 1,
    parameter integer RHS_SIGNED = 1,
    parameter integer TILES = 1,
    parameter integer BEATS_A_TILE = 1
);
  localparam integer WEIGHT_BEATS = (ROWS + WEIGHT_LANES - 1) / WEIGHT_LANES;
  localparam integer BEATS = TILES * BEATS_A_TILE;
  localparam integer CYCLE_LIMIT = 16384 + 64 * (BEATS + TILES * WEIGHT_BEATS);

  // The file holds all weights, all activations and all sums, beat by beat, and then its format.
  localparam integer ACTIVATIONS = TILES * WEIGHT_BEATS * WEIGHT_LANES * COLS;
  localparam integer SUMS = ACTIVATIONS + BEATS * LANES * ROWS;
  localparam integer FORMAT = SUMS + BEATS * LANES * COLS;
  logic [31:0] vectors[0:FORMAT];

  logic clk = 0, reset = 1, weight_valid = 0, latch = 0, in_valid = 0;
  logic [WEIGHT_LANES*COLS*8-1:0] weights = 0;
  logic [LANES*ROWS*8-1:0] activations = 0;
  wire weight_ready, in_ready, out_valid, info_lhs_signed, info_rhs_signed;
  wire [LANES*COLS*32-1:0] sums;
  wire [15:0] info_rows, info_cols, info_lanes, info_weight_lanes;
  tpuvp_array array (.*);

  integer cycle = -2, weight_beats = 0, latched = 0, in_beats = 0, out_beats = 0;
  logic weights_wait = 0, activations_wait = 0;

  task check_info;
    if ({info_rows, info_cols, info_lanes, info_weight_lanes, info_lhs_signed, info_rhs_signed} !==
        {ROWS[15:0], COLS[15:0], LANES[15:0], WEIGHT_LANES[15:0], LHS_SIGNED[0], RHS_SIGNED[0]})
      $fatal(1, "FAIL: the array was built for another size or signedness");
  endtask

  task check_sums;
    if (out_beats == in_beats) $fatal(1, "FAIL: sums in cycle %0d, with none under way", cycle);
    for (integer i = 0; i < LANES * COLS; i = i + 1) begin
      if (sums[i*32+:32] !== vectors[SUMS+out_beats*LANES*COLS+i])
        $fatal(1, "FAIL: row %0d, column %0d is %0d, not %0d", out_beats * LANES + i / COLS,
               i % COLS, $signed(sums[i*32+:32]), $signed(vectors[SUMS+out_beats*LANES*COLS+i]));
    end
    out_beats = out_beats + 1;
  endtask

  // Each tile loads while the one before it streams. Both streams pause now and then.
  task drive;
    latch = weight_beats == (latched + 1) * WEIGHT_BEATS && in_beats == latched * BEATS_A_TILE;
    if (latch) latched = latched + 1;

    weight_valid = latched < TILES && weight_beats < (latched + 1) * WEIGHT_BEATS &&
                   (weights_wait || cycle % 11 != 5);
    for (integer i = 0; weight_valid && i < WEIGHT_LANES * COLS; i = i + 1)
      weights[i*8+:8] = vectors[weight_beats*WEIGHT_LANES*COLS+i][7:0];

    in_valid = in_beats < latched * BEATS_A_TILE && (activations_wait || cycle % 7 != 3);
    for (integer i = 0; in_valid && i < LANES * ROWS; i = i + 1)
      activations[i*8+:8] = vectors[ACTIVATIONS+in_beats*LANES*ROWS+i][7:0];
  endtask

  initial begin
    $readmemh("tpuvp_array_tb.hex", vectors);
    if (vectors[FORMAT] !== 1) $fatal(1, "FAIL: tpuvp_array_tb.hex is missing or of another array");
    forever #5 clk = !clk;
  end

  always @(posedge clk) begin
    if (weight_valid && weight_ready) weight_beats <= weight_beats + 1;
    if (in_valid && in_ready) in_beats <= in_beats + 1;
    weights_wait <= weight_valid && !weight_ready;
    activations_wait <= in_valid && !in_ready;
  end

  always @(negedge clk) begin
    if (cycle == 0) begin
      check_info;
      reset = 0;
    end else if (cycle > 0) begin
      if (out_valid !== 1'b0) check_sums;
      if (out_beats == BEATS) begin
        $display("PASS: %0d sums in %0d cycles", BEATS * LANES * COLS, cycle);
        $finish;
      end
      if (cycle == CYCLE_LIMIT) $fatal(1, "FAIL: sums are missing after %0d cycles", cycle);
      drive;
    end
    cycle = cycle + 1;
  end
endmodule
