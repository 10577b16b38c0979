#include "hooks/linux/next.h"
#include "hooks/linux/scripts/interpreters.h"
#include "runtime/functions.h"
#include "runtime/live_modules.h"

DECLARE_NEXT(dlclose)

// Another library may come to lie at the same addresses.
HOOK int dlclose(void *handle) {
    interpreters_hold();
    int result = next_dlclose()(handle);
    interpreters_release();
    live_modules_forget();
    functions_forget();
    return result;
}
