add_library(weft_unwind STATIC cfi_expression.c cfi_row.c eh_frame.c pdata.c pe.c undescribed.c
    unwind.c)
weft_in_program_settings(weft_unwind)
