#include "linking/clashes.h"

#include "base/numbers.h"
#include "linking/self_calls.h"
#include "patterns/gl_names.h"

#define ALLOCATOR_FUNCTIONS                                                                        \
    "malloc* calloc realloc* free free_* cfree *memalign aligned_alloc valloc pvalloc mall* "      \
    "__libc_*alloc __libc_*free __libc_memalign __posix_memalign __*_hook _Zn[wa]* _Zd[la]*"
#define GLIBC_FILES "libc.so* libm.so* ld-*"
#define SANITIZERS "lib?san.so* lib??san.so* libhwasan.so* libclang_rt.*"
#define LINKERS_OWN "_init _fini"

struct party {
    const struct linked_file *file;
    const struct definition *definition;
};

// The files in which the references of some are looked up, in that order.
struct scope {
    const struct file_list *loaded;
    struct file_list searched, newcomers;
};

// The file and all that it needs, in the order in which the loader searches them.
static struct file_list closure_of(const struct linked_file *root, const struct file_list *loaded) {
    struct file_list closure = {0};
    ARRAY_PUSH(&closure, root);
    for (size_t i = 0; i < closure.count; i++)
        ARRAY_EACH (needed, &closure.items[i]->needed)
            ARRAY_EACH (file, loaded)
                if ((*file)->soname == *needed ||
                    strcmp(basename((*file)->path), basename(*needed)) == 0) {
                    file_list_add(&closure, *file);
                    break;
                }
    return closure;
}

static bool both_are(const char *patterns, struct party winner, struct party loser) {
    return glob_list_matches(patterns, winner.file->soname) &&
           glob_list_matches(patterns, loser.file->soname);
}

// For a pair of which neither can be a wrapper that has gone wrong.
static const char *full_excuse(struct party winner, struct party loser) {
    const struct definition *first = winner.definition, *second = loser.definition;
    return first->is_copy   ? "copy relocation"
           : first->is_weak ? "weak"
           : first->version && second->version && first->version != second->version
               ? "other version"
           : both_are(GLIBC_FILES, winner, loser) || both_are(GL_LIBRARIES, winner, loser)
               ? "parts of one library"
           : glob_list_matches(SANITIZERS, winner.file->soname) ? "sanitizer"
                                                                : NULL;
}

static struct clash judge(struct party winner, struct party loser) {
    struct clash clash = {.symbol = winner.definition->name,
                          .winner = winner.file,
                          .loser = loser.file,
                          .excuse = full_excuse(winner, loser)};
    clash.calls_itself = !clash.excuse && function_calls_itself(winner.file, winner.definition);
    if (!clash.excuse && !clash.calls_itself)
        clash.excuse = glob_list_matches(ALLOCATOR_FUNCTIONS, clash.symbol) ? "allocator"
                       : loser.definition->is_weak                          ? "weak"
                                                                            : NULL;
    return clash;
}

static bool links(const struct linked_file *file, const struct linked_file *library,
                  const struct file_list *loaded) {
    struct file_list closure = closure_of(file, loaded);
    bool is_linked = file_list_has(&closure, library);
    ARRAY_FREE(&closure);
    return is_linked;
}

static void add_clash(struct clashes *clashes, const struct scope *scope, struct party winner,
                      struct party loser) {
    const void *key[] = {winner.definition->name, winner.file, loser.file};
    uint32_t number = interner_add(&clashes->keys, key, sizeof key);
    if (number > clashes->rows.count)
        ARRAY_PUSH(&clashes->rows, judge(winner, loser));
    struct clash *clash = &clashes->rows.items[number - 1];
    if (clash->calls_itself)
        file_list_add(&clash->captured, winner.file);
    ARRAY_EACH (file, &scope->newcomers)
        if (!winner.definition->is_private && *file != winner.file &&
            map_get(&(*file)->references, (uintptr_t)clash->symbol) &&
            links(*file, loser.file, scope->loaded))
            file_list_add(&clash->captured, *file);
}

// A private function captures only its own file's calls, which is harmless unless it was meant to
// pass them on. Programs often have recursive ones with names that libc has too.
static bool is_broken_wrapper(struct party own, struct party other) {
    return !glob_list_matches(GLIBC_FILES, other.file->soname) && other.definition->is_function &&
           !other.definition->is_weak && strncmp(own.definition->name, "_Z", 2) != 0 &&
           judge(own, other).calls_itself;
}

static void check_scope(struct clashes *clashes, const struct scope *scope) {
    ARRAY(struct party) firsts = {0};
    struct map numbers = {0}; // in `firsts`, by name
    ARRAY_EACH (file, &scope->searched)
        ARRAY_EACH (definition, &(*file)->definitions) {
            if (definition->is_private)
                continue;
            uint64_t number = map_get(&numbers, (uintptr_t)definition->name);
            if (!number) {
                ARRAY_PUSH(&firsts, (struct party){*file, definition});
                map_put(&numbers, (uintptr_t)definition->name, firsts.count);
            } else if (firsts.items[number - 1].file != *file &&
                       !glob_list_matches(LINKERS_OWN, definition->name)) {
                add_clash(clashes, scope, firsts.items[number - 1],
                          (struct party){*file, definition});
            }
        }
    ARRAY_EACH (file, &scope->searched)
        ARRAY_EACH (definition, &(*file)->definitions) {
            uint64_t number =
                definition->is_private ? map_get(&numbers, (uintptr_t)definition->name) : 0;
            struct party own = {*file, definition};
            if (number && is_broken_wrapper(own, firsts.items[number - 1]))
                add_clash(clashes, scope, own, firsts.items[number - 1]);
        }
    map_free(&numbers);
    ARRAY_FREE(&firsts);
}

// Preloaded libraries lie between the executable and those that it needs.
static size_t count_loaded_at_start(const struct file_list *loaded) {
    struct file_list closure = closure_of(loaded->items[0], loaded);
    size_t count = loaded->count;
    while (!file_list_has(&closure, loaded->items[count - 1]))
        count--;
    ARRAY_FREE(&closure);
    return count;
}

void clashes_add_process(struct clashes *clashes, const struct file_list *loaded) {
    struct scope scope = {.loaded = loaded};
    struct file_list bound = {0};
    size_t global_count = loaded->count ? count_loaded_at_start(loaded) : 0;
    for (size_t i = 0; i < loaded->count; i++) {
        file_list_add(&clashes->files, loaded->items[i]);
        if (file_list_has(&bound, loaded->items[i]))
            continue;
        struct file_list group = closure_of(loaded->items[i], loaded);
        scope.searched.count = scope.newcomers.count = 0;
        for (size_t global = 0; global < global_count; global++)
            file_list_add(&scope.searched, loaded->items[global]);
        ARRAY_EACH (file, &group)
            file_list_add(&scope.searched, *file);
        ARRAY_EACH (file, &scope.searched)
            if (!file_list_has(&bound, *file)) {
                ARRAY_PUSH(&bound, *file);
                ARRAY_PUSH(&scope.newcomers, *file);
            }
        check_scope(clashes, &scope);
        ARRAY_FREE(&group);
    }
    ARRAY_FREE(&bound);
    ARRAY_FREE(&scope.searched);
    ARRAY_FREE(&scope.newcomers);
}

static int rank_of(const struct clash *clash) {
    return clash->excuse ? 3 : clash->calls_itself ? 0 : clash->captured.count ? 1 : 2;
}

static int compare_clashes(const void *left, const void *right) {
    const struct clash *a = left, *b = right;
    int order = COMPARE(rank_of(a), rank_of(b));
    order = order ? order : strcmp(a->symbol, b->symbol);
    order = order ? order : strcmp(a->winner->path, b->winner->path);
    return order ? order : strcmp(a->loser->path, b->loser->path);
}

void clashes_sort(struct clashes *clashes) {
    ARRAY_SORT(&clashes->rows, compare_clashes);
}

void clashes_free(struct clashes *clashes) {
    ARRAY_EACH (clash, &clashes->rows)
        ARRAY_FREE(&clash->captured);
    ARRAY_FREE(&clashes->rows);
    ARRAY_FREE(&clashes->files);
    interner_free(&clashes->keys);
}
