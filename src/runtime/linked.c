// A copy that programs link. It may end up in a plugin, so it must not ask for static TLS: dlopen
// fails when that is used up. In an executable the linker makes the access static all the same.
#include "runtime/functions.h"

static __thread __attribute__((tls_model("local-dynamic"))) struct writer *writer;

const bool core_is_preloaded = false;
struct rendezvous OS_MARKED_OBJECT = {CORE_UNUSED, 0, core_start, core_record, &function_sites};

struct writer **core_thread_writer(void) {
    return &writer;
}
