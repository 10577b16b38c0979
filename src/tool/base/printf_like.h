#pragma once

// Has the format checked as C99's. To MinGW's GCC, plain `printf` means Microsoft's older one.
#ifdef __clang__
#define PRINTF_LIKE(text, arguments) __attribute__((format(printf, text, arguments)))
#else
#define PRINTF_LIKE(text, arguments) __attribute__((format(gnu_printf, text, arguments)))
#endif
