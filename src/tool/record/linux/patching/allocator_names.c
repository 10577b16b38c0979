#include "record/linux/patching/allocator_names.h"

#include "base/memory.h"
#include "patterns/glob.h"

// The standard names count by themselves or behind a prefix, and the others only behind one. Those
// with "usize" are Redis's additions to jemalloc.
static const struct {
    enum wire_form form;
    const char *standard, *others;
} forms[] = {
    {WIRE_FORM_ALLOCATE_0, "malloc valloc pvalloc",
     "mallocx zalloc malloc_small zalloc_small malloc_aligned zalloc_aligned malloc_aligned_at "
     "zalloc_aligned_at malloc_skip_new_handler malloc_with_usize"},
    {WIRE_FORM_ALLOCATE_1, "aligned_alloc memalign",
     "heap_malloc heap_zalloc heap_malloc_small heap_malloc_aligned heap_zalloc_aligned "
     "heap_malloc_aligned_at heap_zalloc_aligned_at"},
    {WIRE_FORM_ARRAY_0, "calloc", "mallocn calloc_aligned calloc_aligned_at calloc_with_usize"},
    {WIRE_FORM_ARRAY_1, "", "heap_calloc heap_mallocn heap_calloc_aligned heap_calloc_aligned_at"},
    {WIRE_FORM_REALLOCATE_0, "realloc",
     "rallocx reallocf rezalloc realloc_aligned rezalloc_aligned realloc_aligned_at "
     "rezalloc_aligned_at realloc_with_usize"},
    {WIRE_FORM_REALLOCATE_1, "",
     "heap_realloc heap_reallocf heap_rezalloc heap_realloc_aligned heap_rezalloc_aligned "
     "heap_realloc_aligned_at heap_rezalloc_aligned_at"},
    {WIRE_FORM_REALLOCATE_ARRAY_0, "reallocarray", "reallocn recalloc recalloc_aligned"},
    {WIRE_FORM_REALLOCATE_ARRAY_1, "", "heap_reallocn heap_recalloc heap_recalloc_aligned"},
    {WIRE_FORM_FREE, "free free_sized free_aligned_sized",
     "dallocx sdallocx cfree free_size free_aligned free_size_aligned delete delete_sized "
     "delete_aligned delete_nothrow deletearray deletearray_sized deletearray_aligned "
     "deletearray_nothrow free_with_usize"},
    {WIRE_FORM_POSIX_MEMALIGN, "posix_memalign", ""},
    {WIRE_FORM_RESIZE, "", "xallocx"},
    {WIRE_FORM_NEW, "",
     "new new_aligned new_nothrow new_aligned_nothrow newarray newarray_aligned newarray_nothrow"},
    {WIRE_FORM_COPY_TEXT, "", "strdup strndup heap_strdup heap_strndup"},
};

// A name that shows such a prefix to be an allocator's. MySQL has many other functions with "mi_".
static const char *const signs[][2] = {
    {"mi_malloc_aligned", "mi_"}, {"_mi_malloc_generic", "mi_"}, {"tc_memalign", "tc_"},
    {"rpmalloc", "rp"},           {"sn_malloc", "sn_"},
};

static void add_prefix(struct allocator_names *names, const char *prefix, size_t length) {
    ARRAY_EACH (known, &names->prefixes)
        if (strlen(*known) == length && strncmp(*known, prefix, length) == 0)
            return;
    ARRAY_PUSH(&names->prefixes, string_copy_bytes(prefix, length));
}

// jemalloc is built with any prefix. Its two ways to free tell it from a wrapper of one.
static void add_if_jemalloc(struct allocator_names *names, const struct elf_functions *all,
                            const char *name) {
    const char *ending = strstr(name, "mallocx");
    if (!ending || ending[strlen("mallocx")])
        return;
    char *sized = string_format("%.*ssdallocx", (int)(ending - name), name);
    char *plain = string_format("%.*sdallocx", (int)(ending - name), name);
    if (elf_functions_find(all, sized) || elf_functions_find(all, plain))
        add_prefix(names, name, (size_t)(ending - name));
    free(sized);
    free(plain);
}

static bool has_public(const struct elf_functions *all, const char *name) {
    const struct elf_function *function = elf_functions_find(all, name);
    return function && !function->is_local;
}

struct allocator_names allocator_names_find(const struct elf_functions *all) {
    struct allocator_names names = {.has_standard_ones =
                                        has_public(all, "malloc") && has_public(all, "free")};
    ARRAY_EACH (function, all) {
        add_if_jemalloc(&names, all, function->name);
        // Rust's programs keep only what they use, and free by size.
        if (strcmp(function->name, "_rjem_sdallocx") == 0)
            add_prefix(&names, "_rjem_", strlen("_rjem_"));
        for (size_t i = 0; i < COUNT_OF(signs); i++)
            if (strcmp(function->name, signs[i][0]) == 0)
                add_prefix(&names, signs[i][1], strlen(signs[i][1]));
    }
    return names;
}

static enum wire_form form_named(const char *name, bool has_prefix) {
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (glob_list_matches(forms[i].standard, name) ||
            (has_prefix && glob_list_matches(forms[i].others, name)))
            return forms[i].form;
    return WIRE_FORMS;
}

static enum wire_form standard_form(const char *name) {
    if (name[0] != '_')
        return form_named(name, false);
    // The forms of new and delete that take a place do not allocate.
    return glob_list_matches("_Zn?m _Zn?mRKSt9nothrow_t _Zn?mSt11align_val_t*", name)
               ? WIRE_FORM_NEW
           : glob_list_matches("_Zd?Pv _Zd?Pvm _Zd?PvRKSt9nothrow_t _Zd?Pv*St11align_val_t*", name)
               ? WIRE_FORM_FREE
               : WIRE_FORMS;
}

// It spares most names the patterns.
static bool may_be_listed(const char *name) {
    static const char *const parts[] = {"alloc",  "free", "memalign", "new",
                                        "delete", "dup",  "_Zn",      "_Zd"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(name, parts[i]))
            return true;
    return false;
}

enum wire_form allocator_names_form(const struct allocator_names *names,
                                    const struct elf_function *function, bool *is_standard) {
    const char *name = function->name;
    *is_standard = false;
    if (!may_be_listed(name))
        return WIRE_FORMS;
    enum wire_form form =
        names->has_standard_ones && !function->is_local ? standard_form(name) : WIRE_FORMS;
    *is_standard = form != WIRE_FORMS;
    ARRAY_EACH (prefix, &names->prefixes) {
        size_t length = strlen(*prefix);
        // Without a prefix, names such as "new" and "zalloc" may be anybody's.
        bool may_be_theirs = length ? strncmp(name, *prefix, length) == 0
                                    : glob_list_matches("*allocx *_with_usize", name);
        if (form == WIRE_FORMS && may_be_theirs)
            form = form_named(name + length, true);
    }
    return form;
}

void allocator_names_free(struct allocator_names *names) {
    ARRAY_EACH (prefix, &names->prefixes)
        free(*prefix);
    ARRAY_FREE(&names->prefixes);
}

bool allocator_maps_memory_in(const char *function) {
    return glob_list_matches("*pages_map* *pages_boot* *unix_mmap* *MmapSysAllocator5Alloc*",
                             function);
}

const char *allocator_by_texts(const void *constants, size_t size) {
    static const char *const texts[][2] = {{"<jemalloc>: ", "jemalloc"},
                                           {"mimalloc: error: ", "mimalloc"}};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (memmem(constants, size, texts[i][0], strlen(texts[i][0])))
            return texts[i][1];
    return NULL;
}
