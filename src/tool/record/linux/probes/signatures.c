#include "record/linux/probes/signatures.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "patterns/glob.h"
#include "record/stacks/modules.h"
#include "symbols/elf/described_elf.h"
#include "symbols/elf/dwarf_functions.h"

typedef ARRAY(char *) entry_list;

struct reading {
    struct elf_functions wanted; // by address; each loses its name once it has a signature
    entry_list *entries;
};

static struct elf_function *first_at(const struct reading *reading, uint64_t address) {
    const struct elf_functions *wanted = &reading->wanted;
    size_t index = PARTITION_POINT(i, 0, wanted->count, wanted->items[i].address < address);
    return index < wanted->count && wanted->items[index].address == address ? &wanted->items[index]
                                                                            : NULL;
}

static bool wants_signature(void *context, uint64_t address, bool *is_local) {
    const struct reading *reading = context;
    const struct elf_function *function = first_at(reading, address);
    *is_local = false;
    return function && function->name;
}

static void take_signature(void *context, uint64_t address, const char *signature) {
    struct reading *reading = context;
    for (struct elf_function *function = first_at(reading, address);
         function < reading->wanted.items + reading->wanted.count && function->address == address;
         function++) {
        ARRAY_PUSH(reading->entries, string_format("%s %s", function->name, signature));
        function->name = NULL;
    }
}

static bool is_named(const struct wire_call_request *request, const char *name) {
    for (size_t i = 0; i < request->rule_count; i++)
        if (!request->rules[i].excludes && glob_matches(request->rules[i].name, name, strlen(name)))
            return true;
    return false;
}

static int compare_functions(const void *first, const void *second) {
    return COMPARE(((const struct elf_function *)first)->address,
                   ((const struct elf_function *)second)->address);
}

static int compare_entries(const void *first, const void *second) {
    return strcmp(*(char *const *)first, *(char *const *)second);
}

static entry_list *read_entries(const struct wire_call_request *request,
                                const struct image_module *module) {
    struct reading reading = {.entries = memory_zeroed(1, sizeof(entry_list))};
    struct described_elf described = described_elf_open(module->file, module->module->path);
    struct elf_functions all = {0};
    if (described.elf && module->file->header.e_machine == processor_elf_machine)
        elf_functions_add(&all, described.elf, SHT_DYNSYM);
    ARRAY_EACH (function, &all)
        if (is_named(request, function->name))
            ARRAY_PUSH(&reading.wanted, *function);
    ARRAY_SORT(&reading.wanted, compare_functions);
    if (reading.wanted.count)
        dwarf_functions_walk(described_elf_dwarf(&described),
                             &(struct function_visitor){wants_signature, take_signature, NULL,
                                                        argument_register, &reading});
    ARRAY_SORT(reading.entries, compare_entries);
    ARRAY_FREE(&all);
    ARRAY_FREE(&reading.wanted);
    described_elf_close(&described);
    return reading.entries;
}

size_t export_signatures_put(struct export_signatures *signatures,
                             const struct image_module *module, uint64_t place,
                             struct bytes *table) {
    entry_list *entries = map_get_pointer(&signatures->by_module, module->module->number);
    if (!entries) {
        entries = read_entries(&signatures->request->wire, module);
        map_put(&signatures->by_module, module->module->number, (uintptr_t)entries);
    }
    place += entries->count * sizeof place;
    ARRAY_EACH (entry, entries) {
        bytes_put(table, &place, sizeof place);
        place += strlen(*entry) + 1;
    }
    ARRAY_EACH (entry, entries)
        bytes_put_string(table, *entry);
    return entries->count;
}

void export_signatures_free(struct export_signatures *signatures) {
    MAP_EACH (module, &signatures->by_module) {
        entry_list *entries = (void *)(uintptr_t)module->value;
        ARRAY_EACH (entry, entries)
            free(*entry);
        ARRAY_FREE(entries);
        free(entries);
    }
    map_free(&signatures->by_module);
}
