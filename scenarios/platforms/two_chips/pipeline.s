# A pipeline of two chips. For each batch, chip 0 fetches x from the host's memory, squares it and
# sends it on. Chip 1 squares that, writes it to y in the host's memory, and signals the host.

        .equ    COUNT, 4096
        .equ    BYTES, COUNT * 4
        .equ    BATCHES, 3
        .equ    X, HOST_BASE + 0x80000
        .equ    Y, HOST_BASE + 0xc0000

        .tpu.torus    shape=[2, 1]
        .tpu.argument name="x", address=X, type=f32, shape=[COUNT]
        .tpu.result   name="y", address=Y, type=f32, shape=[COUNT]

# Semaphores.
        .equ    DOORBELL, 1
        .equ    LANDED, 2
        .equ    SQUARED, 3
        .equ    SENT, 4
        .equ    ANSWER, PEER_HOST << PEER_SHIFT | 1

        .data
        .balign 8
fetch:  .tpu.dma source=X, destination=VMEM_BASE, row_bytes=BYTES, done_semaphore=LANDED
pass:   .tpu.dma source=VMEM_BASE, destination=VMEM_BASE, row_bytes=BYTES, peer=2, done_semaphore=SENT, arrival_semaphore=LANDED
store:  .tpu.dma source=VMEM_BASE, destination=Y, row_bytes=BYTES, done_semaphore=SENT
square: .tpu.vector  program=program, rank=1, extent=[COUNT], operand_count=1
        .tpu.operand address=VMEM_BASE, type=f32, stride=[4]
program:
        v.load  v0, 0
        v.fmul  v0, v0, v0
        v.store v0, 0
        v.halt

        .text
        .globl  _start
_start:
        li      s0, BATCHES
        li      s1, 1
        li      s2, QUEUE_DMA0
        li      s3, QUEUE_VECTOR
        csrr    s4, chip_x
batch:
        la      s5, store
        bnez    s4, compute
        la      s5, pass
        li      t0, DOORBELL
        tpu.wait s2, t0, s1
        la      t0, fetch
        tpu.dma s2, t0
compute:
        li      t0, LANDED
        tpu.wait s3, t0, s1
        la      t0, square
        tpu.vector t0
        li      t0, SQUARED
        tpu.signal s3, t0, s1
        tpu.wait s2, t0, s1
        tpu.dma s2, s5
        li      t0, SENT
        tpu.wait zero, t0, s1
        beqz    s4, next
        li      t0, ANSWER
        tpu.signal zero, t0, s1
next:
        addi    s0, s0, -1
        bnez    s0, batch

        li      a0, 0
        li      a7, 93
        ecall
