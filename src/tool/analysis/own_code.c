#include "analysis/own_code.h"

#include "analysis/patterns.h"
#include "base/map.h"
#include "base/memory.h"

#include <string.h>

static const char *const loaders[] = {"*/ld-linux*", "*/ld-2*"};
static const char *const runtimes[] = {
    "*/libc.so*", "*/libc-2*",    "*/ld-musl-*",     "*/libdl[.-]*", "*/libpthread[.-]*",
    "*/libnss_*", "*/libgcc_s.*", "*/libstdc++.so*", "*/libc++.so*", "*/libc++abi.so*"};
static const char *const windows_runtimes[] = {
    "*/ntdll.dll",           "*/kernel32.dll",   "*/[Kk]ernel[Bb]ase.dll", "*/ucrtbase*.dll",
    "*/msvc[pr]*.dll",       "*/vcruntime*.dll", "*/libstdc++-*.dll",      "*/libgcc_s_*.dll",
    "*/libwinpthread-*.dll", "*/libc++.dll"};
// Wine at times maps them from its own folder.
static const char *const windows_libraries[] = {"*/wine/x86_64-windows/*.d[lr][lv]",
                                                "?:/[Ww][Ii][Nn]*/[Ss]ystem32/*.d[lr][lv]",
                                                "?:/[Ww][Ii][Nn]*/[Ww]in[Ss]x[Ss]/*"};
static const char *const library_sources[] = {"*/include/c++/*", "*/include/*/c++/*",
                                              "*/rustc*/library/*"};
static const char *const library_functions[] = {
    "operator new*", "std::*", "__gnu_cxx::*", "__gthread_*", "alloc::*", "__rust_*", "__rdl_*"};

static const char *const allocator_functions[] = {"je_*",   "_rjem_*", "[mr]allocx", "malloc",
                                                  "calloc", "realloc", "imalloc*",   "do_rallocx*"};
static const char *const allocator_libraries[] = {"*/libjemalloc.*", "*/libmimalloc*",
                                                  "*/libtcmalloc*"};
// Libraries of others, in any language, and the scripts that are built into Python.
static const char *const installed[] = {"/usr/lib*.so*", "/lib*.so*", "*/lib/python[23]*",
                                        "/usr/share/lua/*", "<frozen *"};
// The packages of Go through which a program waits, and their own packages.
static const char *const go_library[] = {"runtime[./]*", "internal/*", "syscall.*", "sync[./]*",
                                         "os[./]*",      "io[./]*",    "bufio.*",   "net[./]*"};

// Each keeps a buffer, a table or a cache that the program cannot free.
static const char *const keepers[] = {"*_IO_*doalloc*",
                                      "*setlocale",
                                      "*tzset*",
                                      "*localtime*",
                                      "*gmtime*",
                                      "*mktime*",
                                      "*ctime*",
                                      "*strftime*",
                                      "*getpw*",
                                      "*getgr*",
                                      "*nss_*",
                                      "*getserv*",
                                      "*getproto*",
                                      "*strsignal*",
                                      "__tz*",
                                      "*new_exitfn",
                                      "*add_to_environ",
                                      "*gethostby*",
                                      "*res_*init*",
                                      "*resolv_conf*",
                                      "*gconv*",
                                      "*gettext*",
                                      "*textdomain*",
                                      "*strerror*",
                                      "*atexit*",
                                      "*on_exit",
                                      "*atfork",
                                      "*setenv*",
                                      "*putenv*",
                                      "*dlopen*",
                                      "*dlerror*",
                                      "*dlsym*",
                                      "*pthread_create*",
                                      "*pthread_setspecific*",
                                      "*ios_base::sync_with_stdio*",
                                      "*ios_base::Init*",
                                      "*locale::_S_initialize*"};

// The DLLs of Windows name only their exports, so this list is of those that hand a block over.
static const char *const givers[] = {
    "*[Aa]lloc*", "*dup*",     "*fopen*",  "*fdopen",       "*fsopen",  "*popen",    "*getcwd",
    "*getdcwd",   "*fullpath", "*tempnam", "operator new*", "[?][?]2*", "[?][?]_U*", "std::*"};

// MinGW's runtimes are often linked into the program, where only these names tell them.
static const char *const mingw_keepers[] = {
    "__tmainCRTStartup",   "__emutls_*",         "__cxa_guard_*",
    "__cxa_thread_atexit", "pop_pthread_mem",    "pthread_key_create",
    "pthread_setspecific", "rwlock_static_init", "cond_static_init"};
static const char *const mingw_helpers[] = {"pthread_*", "__pthread_*", "mutex_impl_init"};

static bool is_in_runtime(const struct stack_walk *walk) {
    return MATCHES_ANY(walk->module, runtimes) || MATCHES_ANY(walk->module, loaders);
}

static bool is_in_windows(const struct stack_walk *walk) {
    return MATCHES_ANY(walk->module, windows_runtimes) ||
           MATCHES_ANY(walk->module, windows_libraries);
}

// The name of a template's instance starts with the type that it returns.
static const char *without_return_type(const char *name) {
    const char *blank = memrchr(name, ' ', strcspn(name, "<("));
    return blank && strncmp(name, "operator", strlen("operator")) != 0 ? blank + 1 : name;
}

bool file_is_of_language_library(const char *file) {
    return MATCHES_ANY(file, library_sources);
}

static bool matches_library(const struct stack_walk *walk) {
    if (is_in_runtime(walk) || is_in_windows(walk))
        return true;
    return *walk->symbol->file
               ? file_is_of_language_library(walk->symbol->file)
               : MATCHES_ANY(without_return_type(walk->symbol->function), library_functions);
}

bool module_is_allocator(const char *path) {
    return MATCHES_ANY(path, allocator_libraries);
}

enum { IS_KNOWN = 1, IS_IN_LIBRARY = 2, IS_ALLOCATOR = 4, IS_USERS = 8 };

static void *create_kinds(struct trace *trace) {
    (void)trace;
    return memory_zeroed(1, sizeof(struct map));
}

static void destroy_kinds(void *kinds) {
    map_free(kinds);
    free(kinds);
}

// Matching a frame takes microseconds, and a million stacks have the same few.
static uint64_t kind_of(const struct stack_walk *walk) {
    static const struct trace_derivation derivation = {create_kinds, destroy_kinds};
    struct map *kinds = trace_derived((struct trace *)walk->trace, &derivation);
    uint64_t kind = map_get(kinds, (uintptr_t)walk->symbol);
    if (kind)
        return kind;
    const char *function = walk->symbol->function;
    kind = IS_KNOWN | (matches_library(walk) ? IS_IN_LIBRARY : 0);
    if (MATCHES_ANY(function, allocator_functions) || module_is_allocator(walk->module))
        kind |= IS_ALLOCATOR;
    if (!(kind & IS_IN_LIBRARY) && walk->module[0] != '[' &&
        !MATCHES_ANY(walk->module, installed) && !MATCHES_ANY(function, go_library))
        kind |= IS_USERS;
    map_put(kinds, (uintptr_t)walk->symbol, kind);
    return kind;
}

// An allocator in the executable has helpers whose names could be anybody's, so all is skipped up
// to the outermost function that is surely its own. False if there is none.
static bool skip_allocator(struct stack_walk *walk) {
    enum { MOST_FRAMES = 24 };
    bool is_found = false;
    struct stack_walk ahead = *walk;
    for (int i = 0; i < MOST_FRAMES; i++) {
        struct stack_walk before = ahead;
        if (!stack_walk_next(&ahead))
            break;
        if (kind_of(&ahead) & IS_ALLOCATOR) {
            *walk = before;
            is_found = true;
        }
    }
    return is_found;
}

// Finds the first frame of the program's own. `*entry` becomes the walk just before its callee.
static const struct trace_symbol *find_own_frame(struct stack_walk walk, struct stack_walk *entry) {
    bool is_in_allocator = skip_allocator(&walk);
    struct stack_walk before_callee = walk;
    if (is_in_allocator)
        stack_walk_next(&walk);
    for (struct stack_walk before = walk; stack_walk_next(&walk); before = walk) {
        if (!(kind_of(&walk) & IS_IN_LIBRARY)) {
            *entry = before_callee;
            return walk.symbol;
        }
        before_callee = before;
    }
    return NULL;
}

struct stack_walk stack_walk_near_own_code(const struct trace *trace, uint32_t stack) {
    struct stack_walk walk = stack_walk_as_shown(trace, stack);
    find_own_frame(walk, &walk);
    return walk;
}

static bool is_users(const struct stack_walk *walk) {
    return kind_of(walk) & IS_USERS;
}

bool cut_walk_next(struct cut_walk *cut) {
    struct stack_walk *walk = &cut->walk;
    // What called `main` is the same in every program.
    if (walk->symbol && strcmp(walk->symbol->function, "main") == 0)
        return false;
    if (cut->room) {
        cut->room--;
        bool has_frame = stack_walk_next(walk);
        cut->has_users_frame |= has_frame && is_users(walk);
        return has_frame;
    }
    for (bool is_next = true; !cut->has_users_frame && stack_walk_next(walk); is_next = false) {
        cut->follows_gap = !is_next;
        if ((cut->has_users_frame = is_users(walk)))
            return true;
    }
    return false;
}

const struct trace_symbol *stack_users_frame(const struct trace *trace, uint32_t stack) {
    for (struct stack_walk walk = stack_walk_as_shown(trace, stack); stack_walk_next(&walk);)
        if (is_users(&walk))
            return walk.symbol;
    return NULL;
}

const struct trace_symbol *stack_named_users_frame(const struct trace *trace, uint32_t stack) {
    static const char *const entries[] = {"main", "_start"};
    struct stack_walk walk = stack_walk_as_shown(trace, stack);
    while (stack_walk_next(&walk) && !MATCHES_ANY(walk.symbol->function, entries))
        if (is_users(&walk) && !function_is_nameless(walk.symbol->function))
            return walk.symbol;
    return NULL;
}

const struct trace_symbol *stack_own_frame(const struct trace *trace, uint32_t stack) {
    struct stack_walk walk = stack_walk_as_shown(trace, stack);
    const struct trace_symbol *own = find_own_frame(walk, &walk);
    return own ? own : stack_walk_next(&walk) ? walk.symbol : NULL;
}

bool stack_is_in_language_library(const struct trace *trace, uint32_t stack) {
    struct stack_walk walk = stack_walk_of(trace, stack);
    while (stack_walk_next(&walk) && walk.inlined)
        continue;
    return walk.symbol && kind_of(&walk) & IS_IN_LIBRARY;
}

static bool is_kept_by_mingw(struct stack_walk walk) {
    bool is_left = stack_walk_next(&walk);
    // The pool for exceptions comes from a constructor whose name libstdc++.a has lost.
    if (is_left && function_is_nameless(walk.symbol->function))
        return stack_walk_next(&walk) && strcmp(walk.symbol->function, "__do_global_ctors") == 0;
    while (is_left && !MATCHES_ANY(walk.symbol->function, mingw_keepers))
        is_left = (walk.inlined || MATCHES_ANY(walk.symbol->function, mingw_helpers)) &&
                  stack_walk_next(&walk);
    return is_left;
}

// What the program asks of another of the system's DLLs, such as a COM object, it can give back.
static bool is_kept_by_windows(struct stack_walk walk) {
    bool is_kept = false;
    while (stack_walk_next(&walk) && is_in_windows(&walk)) {
        if (strncmp(walk.symbol->function, "Ldr", strlen("Ldr")) == 0)
            return true;
        is_kept = MATCHES_ANY(walk.module, windows_runtimes) &&
                  !MATCHES_ANY(walk.symbol->function, givers);
    }
    return is_kept;
}

// The loader is also the caller of the constructors in the libraries of the runtime.
static bool is_kept_by_libc(struct stack_walk walk) {
    while (stack_walk_next(&walk) && is_in_runtime(&walk))
        if (MATCHES_ANY(walk.module, loaders) || MATCHES_ANY(walk.symbol->function, keepers))
            return true;
    return false;
}

bool stack_is_runtimes_own(const struct trace *trace, uint32_t stack) {
    struct stack_walk walk = stack_walk_of(trace, stack);
    return is_kept_by_libc(walk) || is_kept_by_windows(walk) || is_kept_by_mingw(walk);
}

bool stack_is_loaders_own(const struct trace *trace, uint32_t stack) {
    struct stack_walk walk = stack_walk_of(trace, stack);
    return stack_walk_next(&walk) && MATCHES_ANY(walk.module, loaders);
}
