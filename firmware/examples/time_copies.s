# A microbenchmark of copies: in each round, each sending core starts COPIES of them and waits.
# The bytes mean nothing, so run it with --timing-only.

        .include "macros.inc"

        default ROUNDS, 1
        default BYTES, 4096
        default COPIES, 1
        default SOURCE, HBM_BASE
        default DESTINATION, VMEM_BASE
        default SENDERS, 1              # A bit for each mhartid.
        default PARTNER, 0              # Copies go to the core whose mhartid differs in these bits.
        default ECHO, 0                 # A partner returns the bytes if 1, and a signal if 0.

# Semaphores.
        .tpu.semaphore SENT, 1
        .tpu.semaphore ARRIVED, 2
        .tpu.semaphore ANSWERED, 3

# Each of a chip's two cores has a range to read and a range to write.
        .equ    SPAN, COPIES * BYTES
        .equ    INBOX, DESTINATION + 2 * SPAN

        .data
        .balign 8
send:   .tpu.dma row_bytes=BYTES, done_semaphore=SENT
echo:   .tpu.dma source=INBOX, destination=SOURCE, row_bytes=SPAN, arrival_semaphore=ANSWERED

.macro sends rd, hart
        li      \rd, SENDERS
        srl     \rd, \rd, \hart
        andi    \rd, \rd, 1
.endm

        .text
        .globl  _start
_start:
        csrr    s0, mhartid
        sends   s1, s0                  # s1: whether this core sends
        la      s4, send
.if PARTNER
        xori    s3, s0, PARTNER
        sends   s2, s3                  # s2: whether it receives
        addi    s3, s3, 1               # s3: the partner, as a peer
        sw      s3, DMA_PEER(s4)
        li      t0, ARRIVED
        sh      t0, DMA_ARRIVAL_SEMAPHORE(s4)
        la      t0, echo
        sw      s3, DMA_PEER(t0)
.endif
        li      s5, ROUNDS
        li      s6, QUEUE_DMA0
        li      s7, BYTES
        csrr    t1, core_id
        li      s8, SOURCE
        advance s8, t1, SPAN
        li      s9, INBOX
        advance s9, t1, SPAN

round:  beqz    s1, answer
        mv      a0, s8
        mv      a1, s9
.rept COPIES
        sd      a0, DMA_SOURCE(s4)
        sd      a1, DMA_DESTINATION(s4)
        tpu.dma s6, s4
        add     a0, a0, s7
        add     a1, a1, s7
.endr

answer:
.if PARTNER
        beqz    s2, collect
        sync    tpu.wait, 0, ARRIVED, COPIES
.if ECHO
        copy    QUEUE_DMA0, echo
.else
        slli    t0, s3, PEER_SHIFT
        addi    t0, t0, ANSWERED
        li      t1, 1
        tpu.signal zero, t0, t1
.endif
.endif

collect:
        beqz    s1, next
        sync    tpu.wait, 0, SENT, COPIES
.if PARTNER
        sync    tpu.wait, 0, ANSWERED
.endif
next:   addi    s5, s5, -1
        bnez    s5, round
        exit
