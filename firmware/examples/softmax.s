# y = softmax(x) along each row, for a matrix that fits VMEM: a copy, one vector command, a copy.

        .include "macros.inc"

        default ROWS, 100
        default COLS, 1000

        .tpu.argument name="x", address=x, type=f32, shape=[ROWS, COLS]
        .tpu.result   name="y", address=y, type=f32, shape=[ROWS, COLS]

        .section .hbm.bss
x:      .zero   ROWS * COLS * 4
y:      .zero   ROWS * COLS * 4

# Semaphores.
        .tpu.semaphore LOADED, 1
        .tpu.semaphore NORMALISED, 2
        .tpu.semaphore STORED, 3

        .data
        .balign 8
load:   .tpu.dma source=x, destination=VMEM_BASE, row_bytes=ROWS * COLS * 4, done_semaphore=LOADED
store:  .tpu.dma source=VMEM_BASE, destination=y, row_bytes=ROWS * COLS * 4

# Axis 0, the columns, lies across the lanes; each sublane has a row. The work is done in place.
softmax:
        .tpu.vector  program=softmax_program, rank=2, extent=[COLS, ROWS], operand_count=1
        .tpu.operand address=VMEM_BASE, type=f32, stride=[4, COLS * 4]

# Runs once for each vector of rows, and sweeps along them three times. Lanes past the last column
# are inactive, so the ragged end needs no code.
softmax_program:
        v.move  v1, -inf                # v1 = the row's maximum, which keeps exp from overflowing.
        v.sweep 0
        v.load  v0, 0
        v.fmax  v1, v1, v0
        v.next
        v.reduce.fmax v1, v1, 0

        v.move  v2, 0.0                 # v2 = the sum of the exponentials.
        v.sweep 0
        v.load  v0, 0
        v.fsub  v0, v0, v1
        v.exp   v0, v0
        v.store v0, 0
        v.fadd  v2, v2, v0
        v.next
        v.reduce.fadd v2, v2, 0

        v.fdiv  v2, 1.0, v2
        v.sweep 0
        v.load  v0, 0
        v.fmul  v0, v0, v2
        v.store v0, 0
        v.next
        v.halt

        .text
        .globl  _start
_start:
        csrr    t0, core_id
        bnez    t0, finish              # One core is enough.
        copy    QUEUE_DMA0, load

        sync    tpu.wait, QUEUE_VECTOR, LOADED
        la      a0, softmax
        tpu.vector a0
        sync    tpu.signal, QUEUE_VECTOR, NORMALISED

        sync    tpu.wait, QUEUE_DMA0, NORMALISED
        copy    QUEUE_DMA0, store
        join    QUEUE_DMA0, STORED
finish:
        exit
