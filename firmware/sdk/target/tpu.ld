/* Scalar memory starts at 0, and the stack grows down from its top. Every core has its own, so the
   thread-local data needs no copy. */
ENTRY(_start)

PHDRS {
  text PT_LOAD FLAGS(5);
  data PT_LOAD FLAGS(6);
  tls PT_TLS;
  hbm PT_LOAD FLAGS(6);
}

SECTIONS {
  . = 0x10000000000; /* HBM_BASE. It comes first so that .bss.* below does not take .bss.hbm. */
  .hbm : { *(.hbm) } :hbm
  .hbm.bss (NOLOAD) : { *(.gnu.linkonce.b.hbm.* .bss.hbm) *(.hbm.bss) } :hbm

  . = 0x1000; /* Debuggers take code at 0 for code that the linker dropped. */
  .text : { *(.text .text.*) } :text
  .rodata : { *(.rodata .rodata.* .srodata .srodata.*) } :text
  .note.tpuvp : { KEEP(*(.note.tpuvp)) } :text

  . = ALIGN(0x1000);
  .init_array : {
    __init_array_start = .;
    KEEP(*(.preinit_array))
    KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
    KEEP(*(.init_array))
    __init_array_end = .;
  } :data
  .fini_array : {
    __fini_array_start = .;
    KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*)))
    KEEP(*(.fini_array))
    __fini_array_end = .;
  } :data
  .data : { *(.data .data.* .sdata .sdata.*) } :data
  .tdata : { *(.tdata .tdata.*) } :data :tls
  .tbss : { *(.tbss .tbss.* .tcommon) } :data :tls
  __tls_base = SIZEOF(.tdata) ? ADDR(.tdata) : ADDR(.tbss);
  . = ADDR(.tbss) + SIZEOF(.tbss); /* The linker leaves no room for .tbss by itself. */
  .bss : { *(.sbss .sbss.* .bss .bss.* COMMON) } :data

  /DISCARD/ : { *(.eh_frame) }
}
