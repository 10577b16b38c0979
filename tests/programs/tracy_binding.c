// Calls Tracy's functions as a binding for another language does, from several threads.
#include "marks.h"

#include <weft/compat/tracy/TracyC.h>

// More places than the runtime caches, and more passing ones than it holds at a time.
enum { THREADS = 4, PLACES = 40000, PASSING = 5000 };

static struct ___tracy_source_location_data places[PLACES];

static void *emit(void *result) {
    for (int i = 0; i < PLACES; i++)
        ___tracy_emit_zone_end(___tracy_emit_zone_begin(&places[i], 1));
    for (int i = 0; i < PASSING; i++) {
        char name[] = "passing!";
        uint64_t place = ___tracy_alloc_srcloc_name(3, "a.lua!", 5, "f!", 1, name, 7, 0);
        name[0] = 'x';
        ___tracy_emit_zone_end(___tracy_emit_zone_begin_alloc(place, 1));
        ___tracy_emit_zone_end(
            ___tracy_emit_zone_begin_alloc(___tracy_alloc_srcloc(3, "", 0, "off", 3, 0), 0));
        ___tracy_emit_gpu_zone_begin_alloc((struct ___tracy_gpu_zone_begin_data){
            .srcloc = ___tracy_alloc_srcloc(3, "", 0, "gpu", 3, 0)});
    }
    return result;
}

int main(void) {
    for (uint32_t i = 0; i < PLACES; i++)
        places[i] = (struct ___tracy_source_location_data){NULL, "fixed", "a.zig", i + 1, 0};
    ___tracy_startup_profiler();
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(emit, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    static char long_name[5000];
    memset(long_name, 'n', sizeof long_name);
    uint64_t place = ___tracy_alloc_srcloc(4, NULL, 0, long_name, sizeof long_name, 0);
    ___tracy_emit_zone_end(___tracy_emit_zone_begin_alloc_callstack(place, 8, 1));
    ___tracy_shutdown_profiler();
}
