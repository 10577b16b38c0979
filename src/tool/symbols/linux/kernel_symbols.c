// Reads /proc/kallsyms, whose lines are "ADDRESS TYPE NAME", with a module's name after a tab.
// The kernel is slow to write that, so what cannot change is kept in the cache.
#include "base/memory.h"
#include "search/partition_point.h"
#include "symbols/cache.h"
#include "symbols/symbolizer.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

// The list gives no sizes. This keeps a function from claiming unlisted code far behind it.
enum { LONGEST_FUNCTION = 256 << 10 };

// A cache entry has their count, these in order, and the names.
struct kept_function {
    uint64_t start;
    uint32_t size, name;
};

struct kernel_reader {
    struct cache_entry kept;
    uint64_t version;
    bool has_all;
    struct symbol_table all; // each name is followed by its module's, or an empty one
};

static void add_line(struct symbol_table *table, char *line) {
    char *rest;
    uint64_t address = strtoull(line, &rest, 16); // 0 for a user who may not see it
    if (!address || strlen(rest) < 4 || !strchr("tTwW", rest[1]))
        return;
    char *name = rest + 3;
    size_t length = strcspn(name, "\n"), name_length = strcspn(name, "\t\n");
    name[name_length] = '\0';
    struct range range = {.start = address,
                          .end = address + LONGEST_FUNCTION,
                          .rank = isupper((unsigned char)rest[1]) != 0,
                          .open_ended = true};
    symbol_table_add(table, range, name, length + (length == name_length));
}

static void add_all(struct symbol_table *table) {
    FILE *file = fopen("/proc/kallsyms", "re");
    if (!file)
        return;
    char buffer[16 << 10], *line = NULL; // by itself, stdio would read 1 KiB at a time
    setvbuf(file, buffer, _IOFBF, sizeof buffer);
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;)
        add_line(table, line);
    free(line);
    fclose(file);
    range_index_sort(&table->ranges);
}

// Hashes each line's first word, and what follows its "0x". Returns `hash` if there are none.
static uint64_t hash_lines(const char *path, uint64_t hash) {
    FILE *file = fopen(path, "re");
    if (!file)
        return hash;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        const char *address = strstr(line, " 0x");
        hash = XXH3_64bits_withSeed(line, strcspn(line, " "), hash);
        hash = XXH3_64bits_withSeed(address, address ? strlen(address) : 0, hash);
    }
    free(line);
    fclose(file);
    return hash;
}

// The list's start tells whether this user may still see it.
static uint64_t hash_start_of_list(uint64_t hash) {
    char start[1024];
    int file = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? 0 : read(file, start, sizeof start);
    if (file >= 0)
        close(file);
    return XXH3_64bits_withSeed(start, size > 0 ? (size_t)size : 0, hash);
}

// This boot, with these modules at these addresses. 0 if that is unknown.
static uint64_t kernel_version(void) {
    uint64_t boot = hash_lines("/proc/sys/kernel/random/boot_id", 0);
    return boot ? hash_start_of_list(hash_lines("/proc/modules", boot)) : 0;
}

static const char *module_of(const struct symbol_table *table, const struct range *range) {
    const char *name = (const char *)table->names.items + range->value;
    return name + strlen(name) + 1;
}

// BPF programs and trampolines come and go, also right behind a module's last function.
static bool is_lasting(const struct symbol_table *table, const struct range *range) {
    const char *module = module_of(table, range);
    return range < ARRAY_LAST(&table->ranges) && range[1].start == range->end &&
           strcmp(module, module_of(table, range + 1)) == 0 && strcmp(module, "[bpf]") != 0 &&
           !strstr(module, "[__builtin__");
}

static void keep(const struct symbol_table *table, uint64_t version) {
    struct bytes entry = {0};
    uint64_t count = 0;
    ARRAY_EXTEND(&entry, sizeof count);
    ARRAY_EACH (range, &table->ranges) {
        struct kept_function function = {range->start, range->end - range->start, range->value};
        if (is_lasting(table, range)) {
            bytes_put(&entry, &function, sizeof function);
            count++;
        }
    }
    memcpy(entry.items, &count, sizeof count);
    bytes_put(&entry, table->names.items, table->names.count);
    if (count)
        cache_store("kernel", version, entry.items, entry.count);
    ARRAY_FREE(&entry);
}

static const char *find_kept(const struct cache_entry *entry, uint64_t address) {
    const uint64_t *count = entry->bytes;
    if (!count)
        return NULL;
    const struct kept_function *functions = (const void *)(count + 1);
    size_t after = PARTITION_POINT(i, 0, *count, functions[i].start <= address);
    return after && address - functions[after - 1].start < functions[after - 1].size
               ? (const char *)(functions + *count) + functions[after - 1].name
               : NULL;
}

static void find_frames(void *context, uint64_t address, struct debug_frames *frames) {
    struct kernel_reader *reader = context;
    const char *name = find_kept(&reader->kept, address);
    if (!name && !reader->has_all) {
        reader->has_all = true;
        add_all(&reader->all);
        if (!reader->kept.bytes && reader->version && reader->version == kernel_version())
            keep(&reader->all, reader->version);
    }
    ARRAY_PUSH(frames, (struct debug_frame){
                           .name = name ? name : symbol_table_find(&reader->all, address)});
}

static void close_reader(void *context) {
    struct kernel_reader *reader = context;
    cache_close(&reader->kept);
    symbol_table_free(&reader->all);
    free(reader);
}

struct symbolizer *symbolizer_open_kernel(void) {
    struct kernel_reader *reader = memory_zeroed(1, sizeof *reader);
    reader->version = kernel_version();
    reader->kept = cache_open("kernel", reader->version);
    return symbolizer_create(
        (struct symbol_table){0},
        (struct debug_source){.find = find_frames, .close = close_reader, .reader = reader});
}
