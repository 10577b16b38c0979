// The names that threads give themselves. Tracy's programs may ask for them, recorded or not.
#include "os/os.h"
#include "runtime/tracy/tracy.h"

enum { MOST_THREADS = 1024 };

// A ring, in which the newest name of an id counts.
struct names {
    uint32_t count, ids[MOST_THREADS];
    char texts[MOST_THREADS][64];
};

static struct names *names(void) {
    static void *table;
    return tracy_table(&table, sizeof(struct names));
}

// MOST_THREADS if it has none.
static uint32_t place_of(const struct names *all, uint32_t id) {
    uint32_t count = __atomic_load_n(&all->count, __ATOMIC_RELAXED);
    for (uint32_t age = 1; age <= count && age <= MOST_THREADS; age++)
        // Acquire: pairs with keep_name(), so the text is whole.
        if (__atomic_load_n(&all->ids[(count - age) % MOST_THREADS], __ATOMIC_ACQUIRE) == id)
            return (count - age) % MOST_THREADS;
    return MOST_THREADS;
}

static void keep_name(struct names *all, uint32_t id, const char *name) {
    uint32_t place = place_of(all, id);
    if (place == MOST_THREADS)
        place = __atomic_fetch_add(&all->count, 1, __ATOMIC_RELAXED) % MOST_THREADS;
    char text[sizeof *all->texts]; // the name may be a part of the old one
    tracy_copy_text(text, sizeof text, name, SIZE_MAX);
    tracy_copy_text(all->texts[place], sizeof text, text, SIZE_MAX);
    __atomic_store_n(&all->ids[place], id, __ATOMIC_RELEASE);
}

void ___tracy_set_thread_name(const char *name) {
    WEFT_THREAD_NAME(name);
    struct names *all = names();
    if (all)
        keep_name(all, os_known_thread_id(), name);
}

uint32_t weft_tracy_thread_id(void) {
    return os_known_thread_id();
}

const char *weft_tracy_thread_name(uint32_t id) {
    const struct names *all = id ? names() : NULL;
    uint32_t place = all ? place_of(all, id) : MOST_THREADS;
    return place < MOST_THREADS ? all->texts[place] : NULL;
}
