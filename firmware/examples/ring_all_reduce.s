# Sums one vector from every chip of a torus, and leaves the sum on all of them.
#
# The chips form a ring that snakes through the rows and closes over a wrap link. The vector is cut
# into a part for each chip. First each part goes round the ring and gathers everybody's terms; then
# the finished parts go round once more.
#
# Copies land in any order, so each step has its own semaphore, and its own place to land in.

        .include "macros.inc"

        default ROWS, 4
        default COLUMNS, 4

        .equ CHIPS, ROWS * COLUMNS
        .equ PART_VECTORS, 32                   # Rows of 128 lanes.
        .equ PART_BYTES, PART_VECTORS * 128 * 4
        .equ BYTES, CHIPS * PART_BYTES

        .equ SUMS, VMEM_BASE
        .equ INBOX, SUMS + BYTES

        .tpu.semaphore MAY_SEND, 1
        .tpu.semaphore LOADED, 2
        .tpu.semaphore LANDED, 3, 2 * CHIPS

        .tpu.torus shape=[ROWS, COLUMNS], mesh=[CHIPS]
        .tpu.argument name="x", address=x, type=f32, shape=[CHIPS, BYTES / 4], sharding=[[0], []]
        .tpu.result name="sum", address=sum, type=f32, shape=[BYTES / 4]

# Turns a row and a column into a place on the ring, or back: odd rows run right to left.
        .macro snake out, row, column
        andi    t0, \row, 1
        beqz    t0, 1f
        li      t0, COLUMNS - 1
        sub     \column, t0, \column
1:      li      t0, COLUMNS
        mul     \out, \row, t0
        add     \out, \out, \column
        .endm

        .text
        .globl _start
_start:
        csrr    t0, core_id
        bnez    t0, finish                      # One core is enough to fill a link.

        csrr    t1, chip_x
        csrr    t2, chip_y
        snake   s0, t1, t2                      # s0: the part to send, at first this chip's place
        li      s1, CHIPS
        addi    t2, s0, 1
        remu    t2, t2, s1
        li      t0, COLUMNS
        divu    t1, t2, t0
        remu    t2, t2, t0
        snake   t3, t1, t2                      # The next chip.
        csrr    t0, core_count
        mul     t3, t3, t0
        addi    t3, t3, 1                       # Its core 0, as a peer.

        la      s2, send
        sw      t3, DMA_PEER(s2)
        la      s3, add_part
        li      s4, QUEUE_DMA0
        li      s5, QUEUE_VECTOR
        li      s6, MAY_SEND
        li      s7, LANDED                      # s7: this step's semaphore
        li      s8, INBOX                       # s8: where this step lands
        li      s9, 1

        la      t0, load
        tpu.dma s4, t0
        li      t0, LOADED                      # A part can land before this chip has its own terms.
        tpu.signal s4, t0, s9
        tpu.wait s5, t0, s9
        call    part_address

        addi    s10, s1, -1
scatter:
        tpu.wait s4, s6, s9
        mv      a1, s8
        call    send_part
        sw      a0, VECTOR_SIZE + OPERAND_ADDRESS(s3)
        sw      s8, VECTOR_SIZE + OPERAND_SIZE + OPERAND_ADDRESS(s3)
        tpu.wait s5, s7, s9
        tpu.vector s3
        tpu.signal s5, s6, s9
        li      t0, PART_BYTES
        add     s8, s8, t0
        addi    s7, s7, 1
        addi    s10, s10, -1
        bnez    s10, scatter

        tpu.wait s4, s6, s9
        addi    s10, s1, -1
gather:
        mv      a1, a0
        call    send_part
        tpu.wait s4, s7, s9
        addi    s7, s7, 1
        addi    s10, s10, -1
        bnez    s10, gather

        la      t0, store
        tpu.dma s4, t0
        tpu.signal s4, s7, s9                   # Every copy must have ended by the exit.
        tpu.wait zero, s7, s9
finish:
        exit

# Sends the part at a0 to a1 on the next chip, and moves on to the part that arrives meanwhile.
send_part:
        sd      a0, DMA_SOURCE(s2)
        sd      a1, DMA_DESTINATION(s2)
        sh      s7, DMA_ARRIVAL_SEMAPHORE(s2)
        tpu.dma s4, s2
        addi    s0, s0, CHIPS - 1
        remu    s0, s0, s1
# Gives the address of part s0 in a0.
part_address:
        li      t0, PART_BYTES
        mul     a0, s0, t0
        li      t0, SUMS
        add     a0, a0, t0
        ret

        .data
        .balign 8
load:   .tpu.dma source=x, destination=SUMS, row_bytes=BYTES, done_semaphore=MAY_SEND
store:  .tpu.dma source=SUMS, destination=sum, row_bytes=BYTES
send:   .tpu.dma row_bytes=PART_BYTES
add_part:
        .tpu.vector program=add_program, rank=2, extent=[128, PART_VECTORS], operand_count=2
        .tpu.operand type=f32, stride=[4, 512]
        .tpu.operand type=f32, stride=[4, 512]
add_program:
        v.load  v0, 0
        v.load  v1, 1
        v.fadd  v0, v0, v1
        v.store v0, 0
        v.halt

        .section .hbm.bss
x:      .zero   BYTES
sum:    .zero   BYTES
