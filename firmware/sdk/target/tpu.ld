/* Scalar memory starts at 0, and the stack grows down from its top. */
ENTRY(_start)

PHDRS {
  text PT_LOAD FLAGS(5);
  data PT_LOAD FLAGS(6);
  hbm PT_LOAD FLAGS(6);
}

SECTIONS {
  . = 0x10000000000; /* HBM_BASE. It comes first so that .bss.* below does not take .bss.hbm. */
  .hbm : { *(.hbm) } :hbm
  .hbm.bss (NOLOAD) : { *(.bss.hbm) *(.hbm.bss) } :hbm

  . = 0x1000; /* Debuggers take code at 0 for code that the linker dropped. */
  .text : { *(.text .text.*) } :text
  .rodata : { *(.rodata .rodata.* .srodata .srodata.*) } :text
  .note.tpuvp : { KEEP(*(.note.tpuvp)) } :text
  . = ALIGN(0x1000);
  .data : { *(.data .data.* .sdata .sdata.*) } :data
  .bss : { *(.sbss .sbss.* .bss .bss.* COMMON) } :data

  /DISCARD/ : { *(.eh_frame) }
}
