// The registers of the array.

// The output is the input of DEPTH cycles ago.
module tpuvp_delay #(
    parameter integer WIDTH = 8,
    parameter integer DEPTH = 1
) (
    input  logic             clk,
    input  logic [WIDTH-1:0] in,
    output logic [WIDTH-1:0] out
);
  if (DEPTH == 0) begin : none
    assign out = in;
  end else begin : registers
    logic [WIDTH*DEPTH-1:0] line;
    wire [WIDTH*(DEPTH+1)-1:0] taps = {line, in};
    always_ff @(posedge clk) line <= taps[WIDTH*DEPTH-1:0];
    assign out = line[WIDTH*DEPTH-1-:WIDTH];
  end
endmodule

// A cell's weight, and the next one, which can load while this one is in use.
module tpuvp_weight (
    input  logic       clk,
    input  logic       load,
    input  logic       latch,
    input  logic [7:0] next,
    output logic [7:0] weight
);
  logic [7:0] staged, held;
  assign weight = latch ? staged : held;
  always_ff @(posedge clk) begin
    if (load) staged <= next;
    held <= weight;
  end
endmodule

// Says which of a tile's BEATS a transfer of weights is, and when sums are due.
module tpuvp_control #(
    parameter integer BEATS = 8,
    parameter integer LATENCY = 15
) (
    input  logic             clk,
    input  logic             reset,
    input  logic             weight_valid,
    input  logic             in_valid,
    output logic [BEATS-1:0] load,
    output logic             out_valid
);
  logic [BEATS-1:0] beat;  // One-hot.
  logic [LATENCY-1:0] under_way;
  wire [LATENCY:0] taps = {under_way, in_valid};
  always_ff @(posedge clk) begin
    if (reset) begin
      beat <= 1;
      under_way <= 0;
    end else begin
      if (weight_valid) beat <= (beat << 1) | (beat >> (BEATS - 1));
      under_way <= taps[LATENCY-1:0];
    end
  end
  assign load = beat & {BEATS{weight_valid}};
  assign out_valid = under_way[LATENCY-1];
endmodule
