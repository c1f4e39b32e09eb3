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
  .hbm : { KEEP(*(.hbm)) } :hbm
  .hbm.bss (NOLOAD) : { KEEP(*(.gnu.linkonce.b.hbm.* .bss.hbm)) KEEP(*(.hbm.bss)) } :hbm

  /* A byte for each named semaphore, whose address is its number. */
  .semaphores 256 (INFO) : { KEEP(*(SORT(.gnu.linkonce.b.semaphore.*))) } :NONE

  . = 0x1000; /* The first page stays empty, so that the checks see null pointers. */
  /* A program's unused functions stay, for its coverage to show. The library's go. */
  .text : { KEEP(*(.text)) *(.text.*) } :text
  .rodata : { *(.rodata .rodata.* .srodata .srodata.*) } :text
  .note.tpuvp : { KEEP(*(.note.tpuvp)) } :text

  . = ALIGN(0x1000);
  .init_array : {
    __preinit_array_start = .;
    KEEP(*(.preinit_array))
    __preinit_array_end = .;
    __init_array_start = .;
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
  .bss : ALIGN(8) {
    __heap_break_start = .;
    *(.bss.heap_break)
    __heap_break_end = .;
    *(.sbss .sbss.* .bss .bss.* COMMON)
    _end = .;
  } :data

  /DISCARD/ : { *(.eh_frame) }
}
