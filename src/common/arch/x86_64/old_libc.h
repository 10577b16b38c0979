// Functions that glibc has changed since its first release for this processor, and still has in
// their first form too.
#pragma once

#define ARCH_FIRST_GLIBC "GLIBC_2.2.5"
// Encloses the hooks of those first forms.
#define ARCH_IF_OLD_LIBC(...) __VA_ARGS__
