/* The registers of a tpuvp::Device, for a driver in C. They are little-endian.
 * Generated from platform/embed/registers/register_map.h; do not edit. */
#ifndef TPUVP_BAR_H
#define TPUVP_BAR_H
/* clang-format off */

/* The size of the BAR */
#define TPUVP_BAR_BYTES 0x200000u
/* The letters TPUV */
#define TPUVP_ID 0x56555054u
/* Version 1 ended at COPY_BYTES */
#define TPUVP_MAP_VERSION 0x2u

/* W, 8 bytes: A command */
#define TPUVP_REG_CONTROL 0x0u
/* RW, 8 bytes: Status bits. Writing a 1 clears EXITED or COPIED */
#define TPUVP_REG_STATUS 0x8u
/* W, 8 bytes: Adds count (bits 63:32; 1 if not written) to a core's (31:16) semaphore (15:0) */
#define TPUVP_REG_DOORBELL 0x10u
/* R, 8 bytes: Takes the oldest signal to the host, in the same form, or 0 */
#define TPUVP_REG_MAILBOX 0x18u
/* R, 8 bytes: From the latest start to the exit, the failure or now */
#define TPUVP_REG_CYCLES 0x20u
/* RW, 8 bytes: Where a load or copy starts in host memory */
#define TPUVP_REG_HOST_ADDRESS 0x28u
/* RW, 8 bytes: The chip address at which a copy starts */
#define TPUVP_REG_CHIP_ADDRESS 0x30u
/* RW, 8 bytes: The length of a load or copy */
#define TPUVP_REG_COPY_BYTES 0x38u
/* R, 4 bytes: TPUVP_ID */
#define TPUVP_REG_ID 0x40u
/* R, 4 bytes: TPUVP_MAP_VERSION, which grows as registers are added */
#define TPUVP_REG_VERSION 0x44u
/* R, 4 bytes: This chip's number in its slice */
#define TPUVP_REG_CHIP 0x48u
/* R, 4 bytes: Chips in the slice */
#define TPUVP_REG_CHIP_COUNT 0x4cu
/* R, 4 bytes: Cores of a chip */
#define TPUVP_REG_CORE_COUNT 0x50u
/* R, 4 bytes: The chip's clock */
#define TPUVP_REG_CLOCK_KHZ 0x54u
/* RW, 8 bytes: Which of EXITED, HAS_SIGNAL, FAILED and COPIED raise the interrupt; at first all */
#define TPUVP_REG_INTERRUPT_ENABLE 0x58u
/* RW, 8 bytes: The chip address of WINDOW's first byte */
#define TPUVP_REG_WINDOW_BASE 0x60u
/* R, 4 bytes: Why the chip has failed. This and the next seven are 0 until then */
#define TPUVP_REG_FAULT_CAUSE 0x68u
/* R, 4 bytes: The chip at fault, which may be another */
#define TPUVP_REG_FAULT_CHIP 0x6cu
/* R, 4 bytes: Its core */
#define TPUVP_REG_FAULT_CORE 0x70u
/* R, 4 bytes: Its queue; 0 for the scalar core */
#define TPUVP_REG_FAULT_QUEUE 0x74u
/* R, 8 bytes: The instruction at fault, or that issued the command */
#define TPUVP_REG_FAULT_PC 0x78u
/* R, 8 bytes: Counted from the job's first start */
#define TPUVP_REG_FAULT_CYCLE 0x80u
/* R, 8 bytes: That core's exit status */
#define TPUVP_REG_EXIT_STATUS 0x88u
/* R, 1024 bytes: The failure's message, cut to end with a zero byte */
#define TPUVP_REG_FAULT_TEXT 0x400u
#define TPUVP_FAULT_TEXT_BYTES 0x400u
/* R, 64 bytes: Such as v5e, likewise */
#define TPUVP_REG_CHIP_NAME 0x800u
#define TPUVP_CHIP_NAME_BYTES 0x40u
/* RW, 1048576 bytes: The chip's memories, from WINDOW_BASE */
#define TPUVP_REG_WINDOW 0x100000u
#define TPUVP_WINDOW_BYTES 0x100000u

/* Launches the firmware on every core */
#define TPUVP_COMMAND_START 0x1u
/* Resets the chip */
#define TPUVP_COMMAND_RESET 0x2u
/* Fetches an ELF of up to 4 GiB from host memory, resets the cores and loads it */
#define TPUVP_COMMAND_LOAD 0x3u
/* Copies from host memory */
#define TPUVP_COMMAND_COPY_TO_CHIP 0x4u
/* Copies to host memory */
#define TPUVP_COMMAND_COPY_TO_HOST 0x5u

/* From a start to the last exit or a failure */
#define TPUVP_STATUS_RUNNING 0x1u
/* All cores have exited with 0, since the last start */
#define TPUVP_STATUS_EXITED 0x2u
/* The mailbox holds a signal */
#define TPUVP_STATUS_HAS_SIGNAL 0x4u
/* From a failure to the next reset */
#define TPUVP_STATUS_FAILED 0x8u
/* During a load or copy */
#define TPUVP_STATUS_COPYING 0x10u
/* The latest has succeeded */
#define TPUVP_STATUS_COPIED 0x20u

/* An instruction or a command has faulted */
#define TPUVP_CAUSE_FIRMWARE 0x1u
/* A core has exited with another status than 0 */
#define TPUVP_CAUSE_EXIT_STATUS 0x2u
/* A check has found a race or another error */
#define TPUVP_CAUSE_CHECK 0x3u
/* EndJob has found that nothing can move */
#define TPUVP_CAUSE_DEADLOCK 0x4u
/* A core has read what a timing-only chip does not keep */
#define TPUVP_CAUSE_NEEDS_VALUES 0x5u
/* A load, copy or start has failed, or the job's files have */
#define TPUVP_CAUSE_HOST 0x6u
/* The job was ended by another chip's reset or HOST failure, by GDB or by EndJob */
#define TPUVP_CAUSE_CUT_OFF 0x7u

/* clang-format on */
#endif
