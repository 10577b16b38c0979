#include "runtime/scratch.h"

#include "os/os.h"
#include "os_thread.h"

enum { POOL_SIZE = 32 };

struct scratch_pool {
    struct scratch buffers[POOL_SIZE];
    struct scratch_pool *next;
};

static struct scratch_pool first_pool;

// The swap publishes a zeroed pool, which is never unmapped. Whoever loses it takes the winner's.
__attribute__((noinline)) static struct scratch_pool *pool_after(struct scratch_pool *pool) {
    struct scratch_pool *next = __atomic_load_n(&pool->next, __ATOMIC_ACQUIRE);
    if (next)
        return next;
    int error = os_last_error();
    struct scratch_pool *fresh = os_map_inherited(sizeof *fresh);
    if (fresh && !__atomic_compare_exchange_n(&pool->next, &next, fresh, false, __ATOMIC_ACQ_REL,
                                              __ATOMIC_ACQUIRE))
        os_unmap(fresh, sizeof *fresh);
    os_set_last_error(error);
    return next ? next : fresh;
}

struct scratch *scratch_take(const void *holder) {
    // Thread ids are neighbours on Linux, and multiples of 4 on Windows.
    uint32_t id = os_known_thread_id(), first = id + id / POOL_SIZE;
    struct scratch *scratch = NULL;
    for (struct scratch_pool *pool = &first_pool;
         pool && !(scratch = scratch_take_from(pool->buffers, POOL_SIZE, first, holder));)
        pool = pool_after(pool);
    return scratch;
}
