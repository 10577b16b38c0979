#include "hooks/linux/next.h"

// AddressSanitizer ends the program if any library is loaded ahead of its own. The recorder says
// otherwise in ASAN_OPTIONS; this covers a launcher that replaces that variable.
HOOK const char *__asan_default_options(void);

const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}
