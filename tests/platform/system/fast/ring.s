# In each turn every core loads a tile, multiplies it, and passes it to the next chip along y.
# The ODD symbols make one chip or one turn unlike the rest.

        .macro default symbol, value
        .ifndef \symbol
        .equ    \symbol, \value
        .endif
        .endm

        default TURNS, 400
        default ROUNDS, 1                       # Of all the turns, with a long copy between.
        default ROWS, 256
        default BYTES, 16384
        default HOPS, 1
        default ODD_CHIP, -1
        default ODD_TURN, -1
        default ODD_ROWS, ROWS
        default ODD_BYTES, BYTES
        default ODD_OFFSET_MIB, 0               # Of the load.
        default ODD_HOPS, HOPS
        default ODD_DELAY, 0                    # Turns of an empty loop.
        default PRINTS, 0                       # A character that depends on instret.

        .equ LOADED, 1
        .equ MULTIPLIED, 2
        .equ LANDED, 3
        .equ SENT, 4

        .text
        .globl _start
_start: csrr    s0, chip_id
        li      s1, 1
        li      s2, QUEUE_DMA0
        li      s3, QUEUE_DMA0 + 1
        li      s4, QUEUE_MXU0
        li      s6, ROUNDS
round:  li      s5, 0
turn:   li      a1, ROWS
        li      a2, BYTES
        li      a3, 0
        li      a4, HOPS
        addi    t0, s0, -(ODD_CHIP)
        addi    t1, s5, -(ODD_TURN)
        mul     t0, t0, t1
        bnez    t0, 1f
        li      a1, ODD_ROWS
        li      a2, ODD_BYTES
        li      a3, ODD_OFFSET_MIB
        li      a4, ODD_HOPS
1:
        .if ODD_DELAY
        bnez    t0, 3f
        li      t1, ODD_DELAY
2:      addi    t1, t1, -1
        bnez    t1, 2b
3:
        .endif
        la      a0, load
        add     t0, s5, s0
        add     t0, t0, a3
        slli    t0, t0, 20
        li      t1, HBM_BASE
        add     t0, t0, t1
        sd      t0, DMA_SOURCE(a0)
        tpu.dma s2, a0

        la      a0, multiply
        sw      a1, MATMUL_M(a0)
        li      t0, LOADED
        tpu.wait s4, t0, s1
        tpu.matmul s4, a0
        li      t0, MULTIPLIED
        tpu.signal s4, t0, s1
        tpu.wait s3, t0, s1

        csrr    t0, chip_y
        csrr    t1, torus_y
        add     t2, t0, a4
        blt     t2, t1, 1f
        sub     t2, t2, t1
1:      sub     t2, t2, t0
        csrr    t0, core_count
        mul     t2, t2, t0
        csrr    t0, mhartid
        add     t2, t2, t0
        addi    t2, t2, 1
        la      a0, send
        sw      t2, DMA_PEER(a0)
        sd      a2, DMA_ROW_BYTES(a0)
        tpu.dma s3, a0
        li      t0, LANDED
        tpu.wait s2, t0, s1

        addi    s5, s5, 1
        li      t0, TURNS
        blt     s5, t0, turn
        li      t1, SENT
        tpu.wait zero, t1, t0
        la      a0, store
        tpu.dma s2, a0
        addi    s6, s6, -1
        bnez    s6, round

        .if PRINTS
        csrr    t0, instret
        andi    t0, t0, 63
        addi    t0, t0, 48
        la      a1, text
        sb      t0, 0(a1)
        li      a0, 1
        li      a2, 2
        li      a7, 64
        ecall
        .endif
        li      a0, 0
        li      a7, 93
        ecall

        .data
        .balign 8
load:   .tpu.dma destination=VMEM_BASE, row_bytes=BYTES, done_semaphore=LOADED
send:   .tpu.dma source=VMEM_BASE, destination=VMEM_BASE + 0x100000, done_semaphore=SENT, arrival_semaphore=LANDED
store:  .tpu.dma source=VMEM_BASE, destination=HBM_BASE, row_bytes=0x400000
multiply:
        .tpu.matmul acc=VMEM_BASE + 0x400000, lhs=VMEM_BASE, rhs=VMEM_BASE + 0x200000, k=128, n=128, acc_pitch=512, lhs_pitch=256, rhs_pitch=256, lhs_type=bf16, rhs_type=bf16
text:   .ascii "?\n"
