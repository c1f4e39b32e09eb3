# c = a x b, from bf16 to f32, of any size and on any weight-stationary array.
#
# Three stages overlap. One DMA queue loads tiles of a and b, the MXUs multiply them into a tile of
# c, and another DMA queue stores that. With two buffers between stages, each fills one while the
# next empties the other; with BUFFERS = 1 they take turns. The scalar core never waits: it queues
# each stage's work, and semaphores do the rest.

        .include "macros.inc"

        default M, 2048
        default K, 2048
        default N, 2048
        default TILE_M, 1024
        default TILE_K, 256
        default TILE_N, 1024
        default BUFFERS, 2

        .tpu.require  key="mxu.dataflow", value="ws"
        .tpu.argument name="a", address=a, type=bf16, shape=[M, K]
        .tpu.argument name="b", address=b, type=bf16, shape=[K, N]
        .tpu.result   name="c", address=c, type=f32,  shape=[M, N]

        .section .hbm.bss
a:      .zero   M * K * 2
        .balign 1024
b:      .zero   K * N * 2
        .balign 1024
c:      .zero   M * N * 4

# VMEM holds BUFFERS tiles of each matrix.
        .equ    A_BYTES, TILE_M * TILE_K * 2
        .equ    B_BYTES, TILE_K * TILE_N * 2
        .equ    C_BYTES, TILE_M * TILE_N * 4
        .equ    A_TILES, VMEM_BASE
        .equ    B_TILES, A_TILES + BUFFERS * A_BYTES
        .equ    C_TILES, B_TILES + BUFFERS * B_BYTES

        .equ    LOADER, QUEUE_DMA0
        .equ    STORER, QUEUE_DMA0 + 1

# Semaphores that count buffers, one of each kind for each MXU.
        .tpu.semaphore AB_FULL, 16, 16
        .tpu.semaphore AB_FREE, 32, 16
        .tpu.semaphore C_FULL,  48, 16
        .tpu.semaphore C_FREE,  64, 16

        .tpu.semaphore STORED, 1

# A command copies its descriptor when it issues, so the code can change these at once.
        .data
        .balign 8
load_a: .tpu.dma rank=1, source_stride=[K * 2], destination_stride=[TILE_K * 2]
load_b: .tpu.dma rank=1, source_stride=[N * 2], destination_stride=[TILE_N * 2]
store:  .tpu.dma rank=1, source_stride=[TILE_N * 4], destination_stride=[N * 4]
block:  .tpu.matmul acc_pitch=TILE_N * 4, lhs_pitch=TILE_K * 2, rhs_pitch=TILE_N * 2, lhs_type=bf16, rhs_type=bf16

# Queues a copy of \rows rows of \cols elements, from address a0 to a1.
.macro copy_tile queue, descriptor, rows, cols, element_bytes
        la      t1, \descriptor
        sd      a0, DMA_SOURCE(t1)
        sd      a1, DMA_DESTINATION(t1)
        sw      \rows, DMA_COUNT(t1)
        li      t0, \element_bytes
        mul     t0, t0, \cols
        sd      t0, DMA_ROW_BYTES(t1)
        copy    \queue, \descriptor
.endm

# Moves \index on to the next buffer.
.macro rotate index
        addi    \index, \index, 1
        li      t0, BUFFERS
        remu    \index, \index, t0
.endm

#          along M   K    N
# position       s0  s1  s2       s6  the buffer of a and b
# tile size      s3  s4  s5       s7  the buffer of c
        .text
        .globl  _start
_start:
        sync_each tpu.signal, QUEUE_MXU0, AB_FREE, BUFFERS
        sync_each tpu.signal, STORER, C_FREE, BUFFERS
        li      s6, 0
        li      s7, 0

        li      s0, 0                   # The cores of a chip take rows of tiles in turn.
        csrr    a0, core_id
        advance s0, a0, TILE_M
next_row:
        li      t0, M
        bgeu    s0, t0, finish
        tile_size s3, s0, TILE_M, M
        li      s2, 0
next_column:
        tile_size s5, s2, TILE_N, N
        sync_each tpu.wait, QUEUE_MXU0, C_FREE
        li      s1, 0
next_depth:
        tile_size s4, s1, TILE_K, K
        call    load_tiles
        call    multiply_tiles
        rotate  s6
        add     s1, s1, s4
        li      t0, K
        bltu    s1, t0, next_depth

        sync_each tpu.signal, QUEUE_MXU0, C_FULL
        call    store_tile
        rotate  s7
        add     s2, s2, s5
        li      t0, N
        bltu    s2, t0, next_column

        csrr    a0, core_count
        advance s0, a0, TILE_M
        j       next_row

finish:                                 # Take the buffers back: semaphores must end at zero.
        sync_each tpu.wait, LOADER, AB_FREE, BUFFERS
        sync_each tpu.wait, QUEUE_MXU0, C_FREE, BUFFERS
        join    STORER, STORED
        exit

load_tiles:
        sync_each tpu.wait, LOADER, AB_FREE
        li      a0, a
        advance a0, s0, K * 2
        advance a0, s1, 2
        li      a1, A_TILES
        advance a1, s6, A_BYTES
        copy_tile LOADER, load_a, s3, s4, 2
        li      a0, b
        advance a0, s1, N * 2
        advance a0, s2, 2
        li      a1, B_TILES
        advance a1, s6, B_BYTES
        copy_tile LOADER, load_b, s4, s5, 2
        sync_each tpu.signal, LOADER, AB_FULL
        ret

store_tile:
        sync_each tpu.wait, STORER, C_FULL
        li      a0, C_TILES
        advance a0, s7, C_BYTES
        li      a1, c
        advance a1, s0, N * 4
        advance a1, s2, 4
        copy_tile STORER, store, s3, s5, 4
        sync_each tpu.signal, STORER, C_FREE
        ret

# Cuts the tile of b into blocks of the array's size, and streams the tile of a through each. A
# strip of columns always goes to the same MXU, whose commands add to it in order.
#
# a0  the descriptor   a1, a2  the block's position along K and N   a3, a4  its size
# a5  the strip's number
multiply_tiles:
        sync_each tpu.wait, QUEUE_MXU0, AB_FULL
        la      a0, block
        sw      s3, MATMUL_M(a0)
        li      a2, 0
        li      a5, 0
next_strip:
        csrr    t1, mxu_cols
        sub     a4, s5, a2
        at_most a4, t1
        sw      a4, MATMUL_N(a0)
        li      t1, C_TILES
        advance t1, s7, C_BYTES
        advance t1, a2, 4
        sw      t1, MATMUL_ACC(a0)
        li      a1, 0
next_block:
        csrr    t1, mxu_rows
        sub     a3, s4, a1
        at_most a3, t1
        sw      a3, MATMUL_K(a0)
        li      t1, A_TILES
        advance t1, s6, A_BYTES
        advance t1, a1, 2
        sw      t1, MATMUL_LHS(a0)
        li      t1, B_TILES
        advance t1, s6, B_BYTES
        advance t1, a1, TILE_N * 2
        advance t1, a2, 2
        sw      t1, MATMUL_RHS(a0)
        add     t1, s1, a1              # The first block along K replaces what the buffer held.
        snez    t1, t1
        sb      t1, MATMUL_ACCUMULATE(a0)
        mxu_of  t1, a5
        tpu.matmul t1, a0

        add     a1, a1, a3
        bltu    a1, s4, next_block
        add     a2, a2, a4
        addi    a5, a5, 1
        bltu    a2, s5, next_strip
        sync_each tpu.signal, QUEUE_MXU0, AB_FREE
        ret
