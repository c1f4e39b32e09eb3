# A quantised dense layer that fits VMEM: y = requantise(x w + bias).
#
# The MXUs sum int8 products into int32, a strip of columns each. One vector command then adds the
# bias, applies each column's scale, rounds, and clips to int8.

        .include "macros.inc"

        default M, 100
        default K, 300
        default N, 500
        default ZERO_POINT, -3

        .tpu.require  key="mxu.dataflow", value="ws"
        .tpu.argument name="x",     address=x,     type=i8,  shape=[M, K]
        .tpu.argument name="w",     address=w,     type=i8,  shape=[K, N]
        .tpu.argument name="bias",  address=bias,  type=i32, shape=[N]
        .tpu.argument name="scale", address=scale, type=f32, shape=[N]
        .tpu.result   name="y",     address=y,     type=i8,  shape=[M, N]

# The arguments lie end to end, in HBM as in VMEM, so one copy loads them all.
        .section .hbm.bss
bias:   .zero   N * 4
scale:  .zero   N * 4
x:      .zero   M * K
w:      .zero   K * N
y:      .zero   M * N

        .equ    SUMS,  VMEM_BASE
        .equ    BIAS,  SUMS + M * N * 4
        .equ    SCALE, BIAS + N * 4
        .equ    X,     SCALE + N * 4
        .equ    W,     X + M * K
        .equ    Y,     W + K * N

# Semaphores. LOADED and SUMMED are one for each MXU.
        .tpu.semaphore REQUANTISED, 1
        .tpu.semaphore STORED, 2
        .tpu.semaphore LOADED, 16, 16
        .tpu.semaphore SUMMED, 32, 16

        .data
        .balign 8
load:   .tpu.dma source=bias, destination=BIAS, row_bytes=Y - BIAS
store:  .tpu.dma source=Y, destination=y, row_bytes=M * N
block:  .tpu.matmul m=M, acc_pitch=N * 4, lhs_pitch=K, rhs_pitch=N, lhs_type=i8, rhs_type=i8

# Columns lie across the lanes. A stride of 0 gives every row the same bias and scale.
requantise:
        .tpu.vector  program=requantise_program, rank=2, extent=[N, M], operand_count=4
        .tpu.operand address=SUMS,  type=i32, stride=[4, N * 4]
        .tpu.operand address=BIAS,  type=i32, stride=[4, 0]
        .tpu.operand address=SCALE, type=f32, stride=[4, 0]
        .tpu.operand address=Y,     type=i8,  stride=[1, N]

requantise_program:
        v.load  v0, 0
        v.load  v1, 1
        v.load  v2, 2
        v.add   v0, v0, v1
        v.cvt.f32.i32 v0, v0
        v.fmul  v0, v0, v2
        v.round v0, v0
        v.cvt.i32.f32 v0, v0
        v.max   v0, v0, -128 - ZERO_POINT
        v.min   v0, v0, 127 - ZERO_POINT
        v.add   v0, v0, ZERO_POINT
        v.store v0, 3
        v.halt

# s0, s1  the block's position along K and N   s2, s3  its size   s4  the strip's number
        .text
        .globl  _start
_start:
        csrr    t0, core_id
        bnez    t0, finish              # One core is enough.
        copy    QUEUE_DMA0, load
        sync_each tpu.signal, QUEUE_DMA0, LOADED

        sync_each tpu.wait, QUEUE_MXU0, LOADED
        la      a0, block
        li      s1, 0
        li      s4, 0
next_strip:
        li      s3, N
        sub     s3, s3, s1
        csrr    t1, mxu_cols
        at_most s3, t1
        sw      s3, MATMUL_N(a0)
        li      t1, SUMS
        advance t1, s1, 4
        sw      t1, MATMUL_ACC(a0)
        li      s0, 0
next_block:
        li      s2, K
        sub     s2, s2, s0
        csrr    t1, mxu_rows
        at_most s2, t1
        sw      s2, MATMUL_K(a0)
        li      t1, X
        add     t1, t1, s0
        sw      t1, MATMUL_LHS(a0)
        li      t1, W
        advance t1, s0, N
        add     t1, t1, s1
        sw      t1, MATMUL_RHS(a0)
        snez    t1, s0
        sb      t1, MATMUL_ACCUMULATE(a0)
        mxu_of  t1, s4
        tpu.matmul t1, a0

        add     s0, s0, s2
        li      t0, K
        bltu    s0, t0, next_block
        add     s1, s1, s3
        addi    s4, s4, 1
        li      t0, N
        bltu    s1, t0, next_strip
        sync_each tpu.signal, QUEUE_MXU0, SUMMED

        sync_each tpu.wait, QUEUE_VECTOR, SUMMED
        la      a0, requantise
        tpu.vector a0
        sync    tpu.signal, QUEUE_VECTOR, REQUANTISED

        sync    tpu.wait, QUEUE_DMA0, REQUANTISED
        copy    QUEUE_DMA0, store
        join    QUEUE_DMA0, STORED
finish:
        exit
