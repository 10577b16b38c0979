// The copy that the recorder preloads. It is there from the start, so static TLS is safe.
#include "runtime/functions.h"

static __thread __attribute__((tls_model("initial-exec"))) struct writer *writer;

const bool core_is_preloaded = true;
struct rendezvous OS_MARKED_OBJECT = {CORE_PRELOADED, 0, core_start, core_record, &function_sites};

struct writer **core_thread_writer(void) {
    return &writer;
}
