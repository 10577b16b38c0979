/* For `ld -r`. It sorts a section named .pdata but not its relocations, which ruins the tables for
   unwinding. So that section has another name until objcopy gives it back its own. */
OUTPUT_FORMAT(pe-x86-64)
SECTIONS {
    .text : { *(.text) }
    .data : { *(.data) }
    .rdata : { *(.rdata) }
    unsorted : { *(.pdata) }
    .xdata : { *(.xdata) }
    .weft : { *(.weft) }
    .wefta : { *(.wefta) }
    .bss : { *(.bss) *(COMMON) }
}
