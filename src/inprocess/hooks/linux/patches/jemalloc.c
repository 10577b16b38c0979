// Records a jemalloc that link-time optimisation has inlined into its callers, where no patch would
// see every call. jemalloc has hooks of its own, and takes its slow paths while any is installed.
#include "hooks/heap/heap.h"
#include "hooks/linux/patches/allocators.h"

// As in its hook.h, since version 5.2.
struct jemalloc_hooks {
    void (*allocated)(void *extra, int kind, void *block, uintptr_t result,
                      const uintptr_t *arguments);
    void (*freeing)(void *extra, int kind, void *block, const uintptr_t *arguments);
    void (*resized)(void *extra, int kind, void *block, size_t old_size, size_t new_size,
                    uintptr_t result, const uintptr_t *arguments);
    void *extra;
};
enum { BY_POSIX_MEMALIGN = 1, BY_ALIGNED_ALLOC, BY_CALLOC, BY_MEMALIGN, BY_MALLOCX = 6 };

typedef int mallctl_function(const char *name, void *old, size_t *old_size, void *given,
                             size_t size);

static mallctl_function *installed_with; // NULL unless they are installed
static void *handle;
static bool is_changing;

// Later versions have one more kind ahead of mallocx, so realloc is told by its first argument.
static size_t size_asked_for(int kind, const uintptr_t *arguments) {
    enum { LARGEST_SIZE_BITS = 40 };
    bool is_realloc = kind > BY_MALLOCX && (!arguments[0] || arguments[0] >> LARGEST_SIZE_BITS);
    return kind == BY_POSIX_MEMALIGN ? arguments[2]
           : kind == BY_CALLOC       ? arguments[0] * arguments[1]
           : kind == BY_ALIGNED_ALLOC || kind == BY_MEMALIGN || is_realloc ? arguments[1]
                                                                           : arguments[0];
}

static void on_allocation(void *extra, int kind, void *block, uintptr_t result,
                          const uintptr_t *arguments) {
    (void)extra, (void)result;
    if (jemalloc_follow_round())
        heap_allocated(heap_thread.bytes_left, block, size_asked_for(kind, arguments));
}

static void on_free(void *extra, int kind, void *block, const uintptr_t *arguments) {
    (void)extra, (void)kind, (void)arguments;
    if (jemalloc_follow_round() && may_be_watched(block))
        heap_note_free(block);
}

static void on_resize(void *extra, int kind, void *block, size_t old_size, size_t new_size,
                      uintptr_t result, const uintptr_t *arguments) {
    (void)old_size, (void)result;
    on_free(extra, kind, block, arguments);
    if (jemalloc_follow_round())
        heap_allocated(heap_thread.bytes_left, block,
                       arguments[1] < new_size ? arguments[1] : new_size);
}

static void change(void *wanted) {
    if (__atomic_exchange_n(&is_changing, true, __ATOMIC_ACQUIRE))
        return;
    mallctl_function *mallctl = (mallctl_function *)wanted;
    struct jemalloc_hooks hooks = {on_allocation, on_free, on_resize, NULL};
    if (installed_with && handle)
        installed_with("experimental.hooks.remove", NULL, NULL, (void *)&handle, sizeof handle);
    handle = NULL;
    if (mallctl && mallctl("experimental.hooks.install", (void *)&handle, &(size_t){sizeof handle},
                           &hooks, sizeof hooks) != 0) {
        static const char why[] = "its jemalloc is in part inlined, and has no hooks";
        weft_hook_record(
            &(struct event){.kind = WIRE_BLIND_SPOT, .text = why, .length = sizeof why - 1});
    }
    __atomic_store_n(&installed_with, mallctl, __ATOMIC_RELAXED);
    __atomic_store_n(&is_changing, false, __ATOMIC_RELEASE);
}

bool jemalloc_follow_round(void) {
    void *wanted = gate_is_open() ? (void *)weft_patching.mallctl : NULL;
    if (!LIKELY(wanted == (void *)__atomic_load_n(&installed_with, __ATOMIC_RELAXED)))
        weft_hook_run_aside(change, wanted);
    return wanted;
}

ALLOCATOR_HOOK(INLINED_JEMALLOC) {
    jemalloc_follow_round();
    return real(a, b, c, d, e);
}
