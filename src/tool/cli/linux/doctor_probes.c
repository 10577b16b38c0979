#include "cli/linux/doctor_probes.h"

#include "base/memory.h"
#include "symbols/elf/usdt_notes.h"

struct listed_probe {
    char *pattern;
    const char *path;
    size_t places, values;
    bool has_semaphore;
};

typedef ARRAY(struct listed_probe) probe_list;

static int compare_names(const void *first, const void *second) {
    const struct usdt_note *a = first, *b = second;
    return strcmp(a->provider, b->provider) ? strcmp(a->provider, b->provider)
                                            : strcmp(a->name, b->name);
}

static size_t count_values(const char *operands) {
    size_t count = 0;
    for (; *(operands += strspn(operands, " ")); operands += usdt_operand_length(operands))
        count++;
    return count;
}

static void list_file(probe_list *list, const char *path) {
    struct elf_file *file = elf_file_open(path);
    Elf *elf = file ? elf_file_begin(file) : NULL;
    struct usdt_notes notes = elf ? usdt_notes_list(elf) : (struct usdt_notes){0};
    ARRAY_SORT(&notes, compare_names);
    ARRAY_EACH (note, &notes) {
        if (note == notes.items || compare_names(note, note - 1) != 0)
            ARRAY_PUSH(list, (struct listed_probe){
                                 string_format("usdt:%s:%s", note->provider, note->name), path, 0,
                                 count_values(note->operands), note->semaphore != 0});
        ARRAY_LAST(list)->places++;
    }
    ARRAY_FREE(&notes);
    elf_end(elf);
    elf_file_close(file);
}

void doctor_put_probes(struct document *out, const struct file_list *files) {
    static const struct column columns[] = {
        {"probe", "probe", .style = STYLE_PLAIN},   {"values", "values", .style = STYLE_COUNT},
        {"places", "places", .style = STYLE_COUNT}, {.key = "has_semaphore"},
        {"file", "in", .style = STYLE_DETAIL},
    };
    probe_list list = {0};
    ARRAY_EACH (file, files)
        list_file(&list, (*file)->path);
    if (list.count)
        document_heading(out, TONE_STRONG, "USDT probes", "%zu, for weft record --probe",
                         list.count);
    document_begin_table(out, "probes", columns, COUNT_OF(columns));
    ARRAY_EACH (probe, &list) {
        document_row(out,
                     (const struct value[]){
                         value_text(probe->pattern), value_count(probe->values),
                         value_count(probe->places), value_boolean(probe->has_semaphore),
                         value_text(document_is_text(out) ? basename(probe->path) : probe->path)});
        free(probe->pattern);
    }
    document_end_table(out);
    ARRAY_FREE(&list);
}
