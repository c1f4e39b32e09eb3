# One product that fills the array, on operands that are already in the Unified Buffer.

        .include "../../firmware/examples/macros.inc"

        .equ    X, VMEM_BASE
        .equ    W, X + 256 * 256
        .equ    Y, W + 256 * 256

        .tpu.argument name="x", address=X, type=i8, shape=[256, 256]
        .tpu.argument name="w", address=W, type=i8, shape=[256, 256]
        .tpu.result   name="y", address=Y, type=i32, shape=[256, 256]

        .data
        .balign 8
product:
        .tpu.matmul acc=Y, lhs=X, rhs=W, m=256, k=256, n=256, acc_pitch=1024, lhs_pitch=256, rhs_pitch=256, lhs_type=i8, rhs_type=i8

        .text
        .globl  _start
_start:
        li      t0, QUEUE_MXU0
        la      t1, product
        tpu.matmul t0, t1
        exit
