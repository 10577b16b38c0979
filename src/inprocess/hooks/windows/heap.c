// The heap's functions, at two levels: the C runtime's, and the system's beneath them.
//
// The lower one sees all that passes the upper by: what a C runtime allocates for itself or in
// strdup and operator new, and the blocks of one that is linked statically, or is old or a debug
// build. kernel32 and kernelbase are left alone, as they trade blocks with ntdll, which has no
// imports to patch.
#include "hooks/heap/heap.h"

#include "hooks/windows/replacements.h"
#include "patterns/glob.h"

#include <windows.h>

#define C_RUNTIMES "ucrtbase.dll msvcrt.dll"

_Static_assert(sizeof(struct heap_state) == (GL_SLOT - HEAP_SLOT) * sizeof(void *), "it fits");

// No function has more arguments, and all of them are integers or pointers.
enum { MOST_ARGUMENTS = 5, NONE = MOST_ARGUMENTS };
typedef void *any_function(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e);

enum action { ALLOCATES, MOVES, MOVES_HANDLE, FREES, DESTROYS_HEAP };

// With the numbers of the arguments that are the block, its size and a factor of that.
struct form {
    enum action action;
    int block, size, count;
};

// clang-format off
#define RUNTIME_FUNCTIONS(X) \
    X(malloc, ALLOCATES, NONE, 0, NONE) \
    X(calloc, ALLOCATES, NONE, 1, 0) \
    X(realloc, MOVES, 0, 1, NONE) \
    X(free, FREES, 0, NONE, NONE) \
    X(_aligned_malloc, ALLOCATES, NONE, 0, NONE) \
    X(_aligned_offset_malloc, ALLOCATES, NONE, 0, NONE) \
    X(_aligned_realloc, MOVES, 0, 1, NONE) \
    X(_aligned_offset_realloc, MOVES, 0, 1, NONE) \
    X(_aligned_recalloc, MOVES, 0, 2, 1) \
    X(_aligned_offset_recalloc, MOVES, 0, 2, 1) \
    X(_aligned_free, FREES, 0, NONE, NONE)
#define SYSTEM_FUNCTIONS(X) \
    X(HeapAlloc, ALLOCATES, NONE, 2, NONE) \
    X(HeapReAlloc, MOVES, 2, 3, NONE) \
    X(HeapFree, FREES, 2, NONE, NONE) \
    X(HeapDestroy, DESTROYS_HEAP, 0, NONE, NONE) \
    X(RtlAllocateHeap, ALLOCATES, NONE, 2, NONE) \
    X(RtlReAllocateHeap, MOVES, 2, 3, NONE) \
    X(RtlFreeHeap, FREES, 2, NONE, NONE) \
    X(RtlDestroyHeap, DESTROYS_HEAP, 0, NONE, NONE) \
    X(LocalAlloc, ALLOCATES, NONE, 1, NONE) \
    X(LocalReAlloc, MOVES_HANDLE, 0, 1, NONE) \
    X(LocalFree, FREES, 0, NONE, NONE) \
    X(GlobalAlloc, ALLOCATES, NONE, 1, NONE) \
    X(GlobalReAlloc, MOVES_HANDLE, 0, 1, NONE) \
    X(GlobalFree, FREES, 0, NONE, NONE)
// clang-format on

static inline void *allocate(any_function *real, const uintptr_t *with, size_t size) {
    uint64_t bytes_left = heap_enter();
    return heap_allocated(bytes_left, real(with[0], with[1], with[2], with[3], with[4]), size);
}

static inline void *move(any_function *real, const uintptr_t *with, void *old, size_t size) {
    if (!may_be_watched(old) || !heap_free_matters(old))
        return allocate(real, with, size);
    uint64_t bytes_left = heap_enter_to_move(old);
    void *block = real(with[0], with[1], with[2], with[3], with[4]);
    heap_moved(bytes_left, old, block, size, !block && size);
    return block;
}

static inline void *pass_on(any_function *real, const uintptr_t *with) {
    uint64_t bytes_left = heap_enter();
    void *result = real(with[0], with[1], with[2], with[3], with[4]);
    heap_leave(bytes_left);
    return result;
}

static inline void note_free(void *block) {
    if (may_be_watched(block))
        heap_note_free(block);
}

// The process's own heap cannot be destroyed.
static void note_blocks_of(HANDLE heap) {
    int error = os_last_error();
    for (PROCESS_HEAP_ENTRY entry = {0};
         heap && heap != GetProcessHeap() && HeapWalk(heap, &entry);)
        if (entry.wFlags & PROCESS_HEAP_ENTRY_BUSY)
            note_free(entry.lpData);
    os_set_last_error(error);
}

// HeapAlloc may raise an exception, and so may a handler of the program's that malloc calls.
__attribute__((used)) static int leave_by_unwinding(void) {
    if (heap_thread.bytes_left >= INSIDE)
        heap_leave(0);
    return ExceptionContinueSearch;
}

// `with` has the arguments, and then a 1.
__attribute__((always_inline)) static inline void *serve(struct form form, any_function *real,
                                                         const uintptr_t *with) {
    __asm__ volatile(".seh_handler leave_by_unwinding, @unwind");
    if (!LIKELY(has_feature(WIRE_RECORDS_HEAP)))
        return real(with[0], with[1], with[2], with[3], with[4]);
    void *block = (void *)with[form.block];
    size_t size;
    if (__builtin_mul_overflow(with[form.size], with[form.count], &size))
        size = SIZE_MAX;
    if (form.action == ALLOCATES)
        return allocate(real, with, size);
    if (form.action == MOVES || (form.action == MOVES_HANDLE && !(with[2] & LMEM_MODIFY)))
        return move(real, with, block, size);
    if (form.action == FREES)
        note_free(block);
    if (form.action == DESTROYS_HEAP)
        note_blocks_of(block);
    return pass_on(real, with);
}

// A name may have several definitions, as in msvcrt and ucrtbase. Each gets its own hook.
enum { DEFINITIONS = 3 };

#define AS_NUMBER(name, ...) FUNCTION_##name,
enum { RUNTIME_FUNCTIONS(AS_NUMBER) SYSTEM_FUNCTIONS(AS_NUMBER) FUNCTIONS };
static uint64_t definitions[FUNCTIONS][DEFINITIONS];

#define DEFINE_HOOK(name, number, ...)                                                             \
    static void *hook_##name##_##number(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d,        \
                                        uintptr_t e) {                                             \
        return serve((struct form){__VA_ARGS__},                                                   \
                     (any_function *)definitions[FUNCTION_##name][number],                         \
                     (const uintptr_t[]){a, b, c, d, e, 1});                                       \
    }
#define DEFINE_HOOKS(name, ...)                                                                    \
    DEFINE_HOOK(name, 0, __VA_ARGS__)                                                              \
    DEFINE_HOOK(name, 1, __VA_ARGS__) DEFINE_HOOK(name, 2, __VA_ARGS__)
RUNTIME_FUNCTIONS(DEFINE_HOOKS)
SYSTEM_FUNCTIONS(DEFINE_HOOKS)

#define AS_ROW(name, ...) {#name, {hook_##name##_0, hook_##name##_1, hook_##name##_2}},
static const struct {
    const char *name;
    any_function *hooks[DEFINITIONS];
} functions[FUNCTIONS] = {RUNTIME_FUNCTIONS(AS_ROW) SYSTEM_FUNCTIONS(AS_ROW)};

static uint64_t hook_of(int function, uint64_t definition) {
    for (int i = 0; i < DEFINITIONS; i++) {
        uint64_t known = 0;
        if (__atomic_compare_exchange_n(&definitions[function][i], &known, definition, false,
                                        __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) ||
            known == definition)
            return (uintptr_t)functions[function].hooks[i];
    }
    hook_note("a process has too many definitions of one of the heap's functions: --heap does not "
              "see the calls of the others");
    return 0;
}

uint64_t heap_replacement(const struct import *import) {
    if (!has_feature(WIRE_RECORDS_HEAP) || import->caller->is_kernel)
        return 0;
    int function = 0;
    while (function < FUNCTIONS && strcmp(functions[function].name, import->name) != 0)
        function++;
    if (function == FUNCTIONS)
        return 0;
    struct loaded callee;
    if (!loaded_at(import->function, &callee) ||
        (function < FUNCTION_HeapAlloc && !glob_list_matches(C_RUNTIMES, callee.name)))
        return 0;
    return hook_of(function, import->function);
}
