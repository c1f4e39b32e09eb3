// The multiplier and the adder of a cell, exact or approximate.

// The position of the highest 1, or 0 if there is none.
module tpuvp_leading_one (
    input  logic [7:0] value,
    output logic [2:0] position
);
  assign position = value[7] ? 3'd7 : value[6] ? 3'd6 : value[5] ? 3'd5 : value[4] ? 3'd4 :
                    value[3] ? 3'd3 : value[2] ? 3'd2 : {2'd0, value[1]};
endmodule

// A value's leading BITS bits. If that drops any, the last one kept becomes 1.
module tpuvp_drum_segment #(
    parameter integer BITS = 4
) (
    input  logic [     7:0] value,
    output logic [BITS-1:0] segment,
    output logic [     2:0] dropped
);
  tpuvp_leading_one beyond (.value(value >> (BITS - 1)), .position(dropped));
  wire [7:0] shifted = value >> dropped;
  assign segment = {shifted[BITS-1:1], shifted[0] || dropped != 3'd0};
endmodule

// DRUM: a small exact multiplier for the operands' leading bits.
module tpuvp_drum #(
    parameter integer BITS = 4
) (
    input  logic [ 7:0] a,
    input  logic [ 7:0] b,
    output logic [15:0] product
);
  wire [BITS-1:0] segment_a, segment_b;
  wire [2:0] dropped_a, dropped_b;
  tpuvp_drum_segment #(.BITS(BITS)) of_a (.value(a), .segment(segment_a), .dropped(dropped_a));
  tpuvp_drum_segment #(.BITS(BITS)) of_b (.value(b), .segment(segment_b), .dropped(dropped_b));
  wire [2*BITS-1:0] short_product = segment_a * segment_b;
  wire [3:0] dropped = {1'b0, dropped_a} + {1'b0, dropped_b};
  assign product = {{(16 - 2 * BITS) {1'b0}}, short_product} << dropped;
endmodule

// Mitchell: adds logarithms, with log2(1 + x) taken as x. Only the operands' leading BITS bits
// count, or all if that is 0.
module tpuvp_mitchell #(
    parameter integer BITS = 0
) (
    input  logic [ 7:0] a,
    input  logic [ 7:0] b,
    output logic [15:0] product
);
  localparam [7:0] KEPT = BITS == 0 ? 8'hff : ~(8'hff >> BITS);
  wire [2:0] exponent_a, exponent_b;
  tpuvp_leading_one of_a (.value(a), .position(exponent_a));
  tpuvp_leading_one of_b (.value(b), .position(exponent_b));
  wire [7:0] normal_a = (a << ~exponent_a) & KEPT;
  wire [7:0] normal_b = (b << ~exponent_b) & KEPT;
  wire [10:0] logarithm = {1'b0, exponent_a, normal_a[6:0]} + {1'b0, exponent_b, normal_b[6:0]};
  wire [7:0] mantissa = normal_a[7] && normal_b[7] ? {1'b1, logarithm[6:0]} : 8'd0;
  assign product = {mantissa, 8'd0} >> ~logarithm[10:7];
endmodule

// An array multiplier without the partial products of its lowest BITS columns.
module tpuvp_broken_array #(
    parameter integer BITS = 4
) (
    input  logic [ 7:0] a,
    input  logic [ 7:0] b,
    output logic [15:0] product
);
  localparam [15:0] KEPT = 16'hffff << BITS;
  function automatic [15:0] row(input [7:0] value, input selected, input integer position);
    row = ({8'd0, value & {8{selected}}} << position) & KEPT;
  endfunction
  assign product = row(a, b[0], 0) + row(a, b[1], 1) + row(a, b[2], 2) + row(a, b[3], 3) +
                   row(a, b[4], 4) + row(a, b[5], 5) + row(a, b[6], 6) + row(a, b[7], 7);
endmodule

// The exponent of the nearest power of two. Ties go up, but 3 goes to 2.
module tpuvp_nearest_power (
    input  logic [7:0] value,
    output logic [3:0] exponent
);
  wire [2:0] leading;
  tpuvp_leading_one of_value (.value(value), .position(leading));
  wire [7:0] next_bits = {value[6:1], 2'b00};
  assign exponent = {1'b0, leading} + {3'd0, next_bits[leading]};
endmodule

// RoBA: with A and B the nearest powers of two, A b + B a - A B, which needs only shifts.
module tpuvp_roba (
    input  logic [ 7:0] a,
    input  logic [ 7:0] b,
    output logic [15:0] product
);
  wire [3:0] exponent_a, exponent_b;
  tpuvp_nearest_power of_a (.value(a), .exponent(exponent_a));
  tpuvp_nearest_power of_b (.value(b), .exponent(exponent_b));
  wire [15:0] rest_of_b = {8'd0, b} - (16'd1 << exponent_b);
  wire [15:0] total = (rest_of_b << exponent_a) + ({8'd0, a} << exponent_b);
  assign product = a == 8'd0 || b == 8'd0 ? 16'd0 : total;
endmodule

// The approximate kinds multiply magnitudes. The product is in two's complement.
module tpuvp_multiplier #(
    parameter [127:0] MULTIPLIER = "exact",
    parameter integer MULTIPLIER_BITS = 0,
    parameter integer LHS_SIGNED = 1,
    parameter integer RHS_SIGNED = 1
) (
    input  logic [ 7:0] lhs,
    input  logic [ 7:0] rhs,
    output logic [16:0] product
);
  wire lhs_negative = LHS_SIGNED != 0 ? lhs[7] : 1'b0;
  wire rhs_negative = RHS_SIGNED != 0 ? rhs[7] : 1'b0;
  if (MULTIPLIER == "exact") begin : exact
    wire signed [15:0] low = $signed({lhs_negative, lhs}) * $signed({rhs_negative, rhs});
    assign product = {LHS_SIGNED + RHS_SIGNED != 0 && low[15], low};
  end else begin : approximate
    wire [7:0] a = lhs_negative ? -lhs : lhs;
    wire [7:0] b = rhs_negative ? -rhs : rhs;
    wire [15:0] magnitude;
    if (MULTIPLIER == "drum") begin : drum
      tpuvp_drum #(.BITS(MULTIPLIER_BITS)) unit (.a(a), .b(b), .product(magnitude));
    end else if (MULTIPLIER == "mitchell") begin : mitchell
      tpuvp_mitchell #(.BITS(MULTIPLIER_BITS)) unit (.a(a), .b(b), .product(magnitude));
    end else if (MULTIPLIER == "broken_array") begin : broken_array
      tpuvp_broken_array #(.BITS(MULTIPLIER_BITS)) unit (.a(a), .b(b), .product(magnitude));
    end else if (MULTIPLIER == "roba") begin : roba
      tpuvp_roba unit (.a(a), .b(b), .product(magnitude));
    end
    assign product = lhs_negative != rhs_negative ? -{1'b0, magnitude} : {1'b0, magnitude};
  end
endmodule

// The approximate kinds have no carry chain in their lowest ADDER_BITS bits.
module tpuvp_adder #(
    parameter [127:0] ADDER = "exact",
    parameter integer ADDER_BITS = 0
) (
    input  logic [31:0] a,
    input  logic [31:0] b,
    output logic [31:0] sum
);
  localparam integer LOW = ADDER_BITS;
  if (ADDER == "exact") begin : exact
    assign sum = a + b;
  end else begin : approximate
    wire carry = ADDER != "truncated" && a[LOW-1] && b[LOW-1];
    wire [31:0] cleared = {31'd0, ADDER == "heaa" && carry} << (LOW - 1);
    wire [31:0] low = ADDER == "truncated" ? 32'd0 : (a | b) & ~cleared;
    wire [31:LOW] high = a[31:LOW] + b[31:LOW] + {{(31 - LOW) {1'b0}}, carry};
    assign sum = {high, low[LOW-1:0]};
  end
endmodule
