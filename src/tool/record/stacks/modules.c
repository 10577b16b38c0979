#include "record/stacks/modules.h"

#include "base/interner.h"
#include "base/memory.h"
#include "os/host.h"
#include "record/stacks/module_file.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum {
    OWN_PAGE_BYTES = 4096,
    MOST_IDLE_MODULES = 64,
    MOST_IDLE_BYTES = 256 << 20, // of their files, as a measure of what was read from them
};

// What an open module holds.
struct module_contents {
    struct module_file *file; // or NULL
    pthread_mutex_t reading;
    bool code_is_read; // released once `code` is final
    struct module_code code;
    bool symbols_are_read;
    struct symbolizer *symbolizer;
};

struct modules {
    pthread_mutex_t lock;
    ARRAY(struct module *) all; // by number
    struct interner keys;       // a module's key has its number plus 1
    struct module *fileless[MODULE_SCRIPT];
    struct map generated_by_pid;
    struct map own_pages;
    ARRAY(struct module *) idle; // open, but without references; the oldest first
    uint64_t idle_bytes;
    void (*announce)(void *context, struct module *);
    void *announce_context;
};

static struct module_contents *contents_create(struct module_file *file) {
    struct module_contents *contents = memory_zeroed(1, sizeof *contents);
    contents->file = file;
    helper_lock_init(&contents->reading);
    return contents;
}

static void contents_destroy(struct module_contents *contents) {
    if (!contents)
        return;
    symbolizer_close(contents->symbolizer);
    module_code_free(&contents->code);
    if (contents->file)
        module_file_close(contents->file);
    pthread_mutex_destroy(&contents->reading);
    free(contents);
}

static uint64_t size_of(const struct module *module) {
    return module->contents->file ? module->contents->file->size : 0;
}

static struct module *find_or_add(struct modules *modules, const char *path, const char *build) {
    char *key = string_format("%s %s", build, path);
    uint32_t number = interner_add(&modules->keys, key, strlen(key)) - 1;
    free(key);
    if (number < modules->all.count)
        return modules->all.items[number];
    struct module *module = memory_zeroed(1, sizeof *module);
    *module = (struct module){.kind = module_path_is_wefts(path) ? MODULE_WEFT : MODULE_FILE,
                              .number = number,
                              .path = string_copy(path),
                              .owner = modules};
    ARRAY_PUSH(&modules->all, module);
    return module;
}

static struct module *add_fileless(struct modules *modules, enum module_kind kind, const char *name,
                                   const char *build) {
    struct module *module = find_or_add(modules, name, build);
    module->kind = kind;
    module->references = 1;
    module->contents = contents_create(NULL);
    return module;
}

struct modules *modules_create(void) {
    static const char *const names[MODULE_SCRIPT] = {
        [MODULE_KERNEL] = "[kernel]",           [MODULE_GENERATED] = "[generated]",
        [MODULE_UNMAPPED] = "[unknown]",        [MODULE_LEFT_OUT] = "[truncated]",
        [MODULE_NOT_SAMPLED] = "[not sampled]", [MODULE_OWN_COST] = "[weft]"};
    struct modules *modules = memory_zeroed(1, sizeof *modules);
    helper_lock_init(&modules->lock);
    for (enum module_kind kind = 0; kind < MODULE_SCRIPT; kind++)
        modules->fileless[kind] = add_fileless(modules, kind, names[kind], "");
    return modules;
}

void modules_destroy(struct modules *modules) {
    ARRAY_EACH (module, &modules->all) {
        contents_destroy((*module)->contents);
        generated_code_destroy((*module)->generated);
        script_file_destroy((*module)->script);
        map_free(&(*module)->locations_by_offset);
        free((*module)->path);
        free(*module);
    }
    ARRAY_FREE(&modules->all);
    ARRAY_FREE(&modules->idle);
    map_free(&modules->generated_by_pid);
    map_free(&modules->own_pages);
    interner_free(&modules->keys);
    pthread_mutex_destroy(&modules->lock);
    free(modules);
}

void modules_announce_to(struct modules *modules, void (*announce)(void *context, struct module *),
                         void *context) {
    modules->announce = announce;
    modules->announce_context = context;
}

struct module *modules_fileless(struct modules *modules, enum module_kind kind) {
    return modules->fileless[kind];
}

struct module *modules_generated(struct modules *modules, uint32_t pid) {
    pthread_mutex_lock(&modules->lock);
    struct module *module = map_get_pointer(&modules->generated_by_pid, pid);
    if (!module) {
        char *build = string_format("%zu", modules->all.count);
        module = add_fileless(modules, MODULE_GENERATED, modules->fileless[MODULE_GENERATED]->path,
                              build);
        free(build);
        module->pid = pid;
        module->generated = generated_code_create(pid);
        map_put(&modules->generated_by_pid, pid, (uintptr_t)module);
    }
    pthread_mutex_unlock(&modules->lock);
    return module;
}

void modules_add_own_code(struct modules *modules, uint64_t start, uint64_t size) {
    pthread_mutex_lock(&modules->lock);
    for (uint64_t address = start; address < start + size; address += OWN_PAGE_BYTES)
        map_put(&modules->own_pages, address / OWN_PAGE_BYTES, 1);
    pthread_mutex_unlock(&modules->lock);
}

bool modules_is_own_code(struct modules *modules, uint64_t address) {
    pthread_mutex_lock(&modules->lock);
    bool is_own = map_get(&modules->own_pages, address / OWN_PAGE_BYTES);
    pthread_mutex_unlock(&modules->lock);
    return is_own;
}

struct module *modules_script(struct modules *modules, enum trace_language language,
                              const char *path) {
    char build[32];
    snprintf(build, sizeof build, "script:%u", language);
    pthread_mutex_lock(&modules->lock);
    struct module *module = find_or_add(modules, path, build);
    if (!module->script) {
        add_fileless(modules, MODULE_SCRIPT, path, build);
        module->language = language;
        module->script = script_file_create(language, module->path);
    }
    pthread_mutex_unlock(&modules->lock);
    return module;
}

void modules_forget_generated(struct modules *modules, uint32_t pid) {
    pthread_mutex_lock(&modules->lock);
    struct module *module = (void *)(uintptr_t)map_remove(&modules->generated_by_pid, pid);
    pthread_mutex_unlock(&modules->lock);
    if (module)
        generated_code_end(module->generated);
}

struct module *modules_by_number(struct modules *modules, uint32_t number) {
    pthread_mutex_lock(&modules->lock);
    struct module *module = number < modules->all.count ? modules->all.items[number] : NULL;
    pthread_mutex_unlock(&modules->lock);
    return module;
}

static void leave_idle_list(struct modules *modules, struct module *module) {
    struct module **idle = modules->idle.items;
    size_t index = --modules->idle.count;
    while (idle[index] != module)
        index--;
    memmove(idle + index, idle + index + 1, (modules->idle.count - index) * sizeof *idle);
    modules->idle_bytes -= size_of(module);
}

// A reference to the module of that build. Gives NULL if it is closed, unless `contents` are
// offered: those are taken over.
static struct module *reference(struct modules *modules, const char *path, const char *build,
                                const struct build_id *id, struct module_contents *contents) {
    pthread_mutex_lock(&modules->lock);
    struct module *module = find_or_add(modules, path, build);
    if (module->contents) {
        if (!module->references++)
            leave_idle_list(modules, module);
    } else if (contents) {
        module->contents = contents;
        module->build_id = *id;
        module->references = 1;
        contents = NULL;
    } else {
        module = NULL;
    }
    pthread_mutex_unlock(&modules->lock);
    contents_destroy(contents);
    return module;
}

// An unreadable module counts its offsets in the file, so it is not the readable one of its build.
static char *describe_build(const struct code_mapping *mapping, const struct module_file *file) {
    if (!file)
        return string_format("unreadable:%s:%" PRIu64, mapping->build_id.text, mapping->inode);
    if (code_mapping_known_build(mapping))
        return string_copy(code_mapping_known_build(mapping));
    return string_copy(file->build_id.text[0] ? file->build_id.text : file->version);
}

// NULL if the file is only memory that holds generated code.
static struct module *open_module(struct modules *modules, const struct code_mapping *mapping,
                                  const char *path) {
    struct module_file *file = module_file_open(mapping, path);
    if (!file && code_mapping_may_be_generated(mapping))
        return NULL;
    bool is_announced = file && file->has_fragile_symbols && modules->announce;
    char *build = describe_build(mapping, file);
    const struct build_id *id = file ? &file->build_id : &mapping->build_id;
    struct module *module = reference(modules, path, build, id, contents_create(file));
    free(build);
    if (is_announced)
        modules->announce(modules->announce_context, module);
    return module;
}

static struct module *acquire_file(struct modules *modules, const struct code_mapping *mapping) {
    char *path = code_mapping_module_path(mapping);
    const char *build = code_mapping_known_build(mapping);
    struct module *module = build ? reference(modules, path, build, NULL, NULL) : NULL;
    if (!module)
        module = open_module(modules, mapping, path);
    free(path);
    return module;
}

struct module *modules_acquire(struct modules *modules, const struct code_mapping *mapping) {
    struct module *module = code_mapping_has_file(mapping) ? acquire_file(modules, mapping) : NULL;
    if (module)
        return module;
    module = modules_generated(modules, mapping->pid);
    generated_code_see_mapping(module->generated, mapping);
    module_retain(module);
    return module;
}

bool module_retain_if_open(struct module *module) {
    pthread_mutex_lock(&module->owner->lock);
    bool is_open = module->contents;
    if (is_open && !module->references++)
        leave_idle_list(module->owner, module);
    pthread_mutex_unlock(&module->owner->lock);
    return is_open;
}

void module_retain(struct module *module) {
    pthread_mutex_lock(&module->owner->lock);
    module->references++;
    pthread_mutex_unlock(&module->owner->lock);
}

// Closes the oldest idle module if there are too many. Freeing is slow, and so is done unlocked.
static bool close_surplus(struct modules *modules) {
    struct module_contents *contents = NULL;
    pthread_mutex_lock(&modules->lock);
    if (modules->idle.count > MOST_IDLE_MODULES ||
        (modules->idle.count > 1 && modules->idle_bytes > MOST_IDLE_BYTES)) {
        struct module *oldest = modules->idle.items[0];
        leave_idle_list(modules, oldest);
        contents = oldest->contents;
        oldest->contents = NULL;
    }
    pthread_mutex_unlock(&modules->lock);
    contents_destroy(contents);
    return contents != NULL;
}

void module_release(struct module *module) {
    struct modules *modules = module->owner;
    pthread_mutex_lock(&modules->lock);
    bool is_idle = --module->references == 0;
    if (is_idle) {
        ARRAY_PUSH(&modules->idle, module);
        modules->idle_bytes += size_of(module);
    }
    pthread_mutex_unlock(&modules->lock);
    while (is_idle && close_surplus(modules))
        continue;
}

uint64_t module_offset_of(const struct module *module, uint64_t file_offset) {
    const struct module_file *file = module->contents->file;
    return file ? module_file_address_of(file, file_offset) : file_offset;
}

const struct module_code *module_code(struct module *module) {
    struct module_contents *contents = module->contents;
    // Pairs with the store below: `code` is whole, and never changes again.
    if (__atomic_load_n(&contents->code_is_read, __ATOMIC_ACQUIRE))
        return &contents->code;
    pthread_mutex_lock(&contents->reading);
    if (!contents->code_is_read && contents->file)
        module_file_read_code(contents->file, module->path, &contents->code);
    __atomic_store_n(&contents->code_is_read, true, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&contents->reading);
    return &contents->code;
}

struct symbolizer *module_symbolizer(struct module *module) {
    struct module_contents *contents = module->contents;
    if (contents->symbols_are_read)
        return contents->symbolizer;
    contents->symbols_are_read = true;
    module_code(module);
    if (module->kind == MODULE_KERNEL)
        contents->symbolizer = symbolizer_open_kernel();
    else if (module->generated)
        contents->symbolizer = generated_code_symbolizer(module->generated);
    else if (module->script)
        contents->symbolizer = script_file_symbolizer(module->script);
    else if (contents->file)
        contents->symbolizer = module_file_read_symbols(contents->file, module->path);
    return contents->symbolizer;
}

void module_forget_symbols(struct module *module) {
    symbolizer_close(module->contents->symbolizer);
    module->contents->symbolizer = NULL;
    module->contents->symbols_are_read = false;
}

const struct module_file *module_file(const struct module *module) {
    return module->contents->file;
}

struct fingerprint module_fingerprint(struct module *module) {
    module_code(module);
    const struct module_file *file = module->contents->file;
    return file ? module_file_fingerprint(file) : (struct fingerprint){0};
}
