#include "hooks/linux/next.h"
#include "runtime/functions.h"
#include "runtime/live_modules.h"

DECLARE_NEXT(dlclose)

// Another library may come to lie at the same addresses.
HOOK int dlclose(void *handle) {
    int result = next_dlclose()(handle);
    live_modules_forget();
    functions_forget();
    return result;
}
