# A barrier of all cores: each tells every other that it has come, and waits to be told the same.
# With ABSENT set to a core's mhartid, that core waits at another barrier, and all of them deadlock.

        .include "macros.inc"

        default ABSENT, -1

        .tpu.semaphore BARRIER, 1
        .tpu.semaphore OTHER_BARRIER, 2

        .text
        .globl _start
_start:
        csrr    s0, chip_count
        csrr    t0, core_count
        mul     s0, s0, t0
        li      s1, BARRIER
        csrr    t0, mhartid
        li      t1, ABSENT
        bne     t0, t1, 1f
        li      s1, OTHER_BARRIER

1:      mv      t0, s0                          # Peers count from 1.
        li      t2, 1
2:      slli    t1, t0, PEER_SHIFT
        or      t1, t1, s1
        tpu.signal zero, t1, t2
        addi    t0, t0, -1
        bnez    t0, 2b
        tpu.wait zero, s1, s0
        exit
