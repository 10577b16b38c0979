// The build picks the model. The preloaded copy is there from the start, so static TLS is safe. A
// linked one may end up in a plugin, and dlopen fails when static TLS is used up; in an executable
// the linker makes the access static all the same.
#include "runtime/thread_writer.h"

#include "arch.h"

static __thread __attribute__((tls_model(WEFT_TLS_MODEL))) struct writer *writer;

bool thread_writer_claim(void) {
    return true;
}

struct writer **thread_writer(void) {
    return &writer;
}

intptr_t thread_writer_offset(bool is_resident) {
    return is_resident ? (char *)&writer - arch_thread_pointer() : 0;
}
