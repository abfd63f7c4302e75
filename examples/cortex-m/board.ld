/* The memory of the MPS2 AN386. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 4M
  RAM (rw)   : ORIGIN = 0x20000000, LENGTH = 4M
}

PHDRS {
  code PT_LOAD;
  data PT_LOAD;
}

board_timer = 0x40000000;
board_uart = 0x40004000;
board_systick = 0xe000e010;
board_reset_control = 0xe000ed0c;
board_stack_top = ORIGIN(RAM) + LENGTH(RAM);

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) . = ALIGN(4); } > FLASH :code
  .got : { *(.got*) } > FLASH :code /* ExecuTorch is built as position-independent code. */
  .init_array : {
    board_constructors = .; KEEP(*(SORT_BY_INIT_PRIORITY(.init_array*))) board_constructors_end = .;
  } > FLASH :code
  /DISCARD/ : { *(.ARM.exidx*) }

  .data : { board_data = .; *(.data*) . = ALIGN(4); board_data_end = .; } > RAM AT > FLASH :data
  board_data_image = LOADADDR(.data);
  .bss (NOLOAD) : { *(.bss*) . = ALIGN(4); board_zeroed_end = .; } > RAM :NONE

  /* Neither the loader nor the start-up code touches this, so it survives a reset. */
  .retained (NOLOAD) : { *(.retained) } > RAM :NONE

  /* Where the C library's heap begins, for firmware that has one. */
  end = ALIGN(8);
}
