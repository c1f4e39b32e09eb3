# matmul: issues a product of any size as array-sized commands, on MXU_COUNT MXUs.
#
# a0 points to a plan: a descriptor of the whole product, then the words below. A STEP is the bytes
# from one batch or block to the next. Blocks of the result are dealt to the MXUs in turn, n
# fastest. Each hand of blocks goes through k together, so that no queue fills while another is
# empty. Keeps s0-s11, gp and tp; tp holds 1.
  .set PLAN_BATCH, MATMUL_SIZE
  .set PLAN_BATCH_ACC_STEP, MATMUL_SIZE+4
  .set PLAN_BATCH_LHS_STEP, MATMUL_SIZE+8
  .set PLAN_BATCH_RHS_STEP, MATMUL_SIZE+12
  .set PLAN_M_BLOCK, MATMUL_SIZE+16
  .set PLAN_M_ACC_STEP, MATMUL_SIZE+20
  .set PLAN_M_LHS_STEP, MATMUL_SIZE+24
  .set PLAN_N_BLOCK, MATMUL_SIZE+28
  .set PLAN_N_ACC_STEP, MATMUL_SIZE+32
  .set PLAN_N_RHS_STEP, MATMUL_SIZE+36
  .set PLAN_K_BLOCK, MATMUL_SIZE+40
  .set PLAN_K_LHS_STEP, MATMUL_SIZE+44
  .set PLAN_K_RHS_STEP, MATMUL_SIZE+48

  .bss
  .balign 8
hand:                                   # A descriptor for each MXU.
  .zero MXU_COUNT * MATMUL_SIZE

  .text
matmul:
  sd s0, -8(sp)
  sd s1, -16(sp)
  sd s2, -24(sp)
  sd s3, -32(sp)
  sd s4, -40(sp)
  sd s5, -48(sp)
  sd s6, -56(sp)
  sd s7, -64(sp)
  sd s8, -72(sp)
  sd s9, -80(sp)
  sd s10, -88(sp)
  sd s11, -96(sp)
  la s10, hand
  addi s11, s10, MXU_COUNT * MATMUL_SIZE
  ld t0, MATMUL_ACC_PITCH(a0)           # All commands share the fields from here on.
  ld t1, MATMUL_ACC_PITCH+8(a0)
  ld t2, MATMUL_ACC_PITCH+16(a0)
  ld t3, MATMUL_ACC_PITCH+24(a0)
  mv a1, s10
1:
  sd t0, MATMUL_ACC_PITCH(a1)
  sd t1, MATMUL_ACC_PITCH+8(a1)
  sd t2, MATMUL_ACC_PITCH+16(a1)
  sd t3, MATMUL_ACC_PITCH+24(a1)
  addi a1, a1, MATMUL_SIZE
  bne a1, s11, 1b

  mv a1, s10                            # a1, a2: the next MXU's descriptor and queue
  li a2, QUEUE_MXU0
  lw s0, PLAN_BATCH(a0)                 # s0: batches left
  li s1, 0                              # s1: batches done
  lbu s6, MATMUL_ACCUMULATE(a0)         # s6: whether a block's first command accumulates
  lw s7, PLAN_N_BLOCK(a0)
  lw s8, MATMUL_K(a0)
  lw s5, PLAN_K_BLOCK(a0)
  sub s9, s8, s5                        # s8, s9: the k of a first command, and the k after it
  blez s9, .Lbatch
  mv s8, s5

.Lbatch:
  lw s3, PLAN_BATCH_ACC_STEP(a0)        # s3, a4, s4: acc, lhs and rhs where a row of blocks starts
  lw a4, PLAN_BATCH_LHS_STEP(a0)
  lw s4, PLAN_BATCH_RHS_STEP(a0)
  mul s3, s3, s1
  mul a4, a4, s1
  mul s4, s4, s1
  lw t0, MATMUL_ACC(a0)
  lw t1, MATMUL_LHS(a0)
  lw t2, MATMUL_RHS(a0)
  add s3, s3, t0
  add a4, a4, t1
  add s4, s4, t2
  lw s2, MATMUL_M(a0)                   # s2: the m left
.Lrow:
  lw a6, PLAN_M_BLOCK(a0)               # a6: this row's m
  ble a6, s2, 1f
  mv a6, s2
1:
  mv a3, s3                             # a3, a5: this block's acc and rhs
  mv a5, s4
  lw a7, MATMUL_N(a0)                   # a7: the n left
.Lblock:
  sw a3, MATMUL_ACC(a1)
  sw a4, MATMUL_LHS(a1)
  sw a5, MATMUL_RHS(a1)
  sw a6, MATMUL_M(a1)
  sw s8, MATMUL_K(a1)
  sw s7, MATMUL_N(a1)
  bge a7, s7, 1f
  sw a7, MATMUL_N(a1)
1:
  sb s6, MATMUL_ACCUMULATE(a1)
  tpu.matmul a2, a1
  addi a1, a1, MATMUL_SIZE
  addi a2, a2, 1
  beq a1, s11, .Lfinish_hand
.Lnext_block:
  lw t0, PLAN_N_ACC_STEP(a0)
  lw t1, PLAN_N_RHS_STEP(a0)
  add a3, a3, t0
  add a5, a5, t1
  sub a7, a7, s7
  bgtz a7, .Lblock
  lw t0, PLAN_M_ACC_STEP(a0)
  lw t1, PLAN_M_LHS_STEP(a0)
  add s3, s3, t0
  add a4, a4, t1
  sub s2, s2, a6
  bgtz s2, .Lrow
  addi s1, s1, 1
  bne s1, s0, .Lbatch
  beq a1, s10, .Lreturn

.Lfinish_hand:                          # The rest of k, for the descriptors below a1.
  blez s9, .Lhand_done
  mv t2, s9                             # t2, t3: the k left, and this step's
  mv t3, s5
  lw t4, PLAN_K_LHS_STEP(a0)
  lw t5, PLAN_K_RHS_STEP(a0)
.Lstep:
  mv t6, s10
  li a2, QUEUE_MXU0
  bge t2, t3, .Lcommand
  mv t3, t2
.Lcommand:
  lw t0, MATMUL_LHS(t6)
  lw t1, MATMUL_RHS(t6)
  add t0, t0, t4
  add t1, t1, t5
  sw t0, MATMUL_LHS(t6)
  sw t1, MATMUL_RHS(t6)
  sw t3, MATMUL_K(t6)
  sb tp, MATMUL_ACCUMULATE(t6)
  tpu.matmul a2, t6
  addi t6, t6, MATMUL_SIZE
  addi a2, a2, 1
  bne t6, a1, .Lcommand
  sub t2, t2, t3
  bgtz t2, .Lstep
.Lhand_done:
  mv a1, s10
  li a2, QUEUE_MXU0
  bne s1, s0, .Lnext_block

.Lreturn:
  ld s0, -8(sp)
  ld s1, -16(sp)
  ld s2, -24(sp)
  ld s3, -32(sp)
  ld s4, -40(sp)
  ld s5, -48(sp)
  ld s6, -56(sp)
  ld s7, -64(sp)
  ld s8, -72(sp)
  ld s9, -80(sp)
  ld s10, -88(sp)
  ld s11, -96(sp)
  ret
