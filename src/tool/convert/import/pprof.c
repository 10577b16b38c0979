// The samples of a pprof file. Each has a value of every sample type, and one of those is read.
#include "base/numbers.h"
#include "convert/import/formats.h"
#include "convert/import/pprof_file.h"
#include "convert/import/time_units.h"

#include <inttypes.h>

enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER, LABEL_FIELDS };
enum { MOST_SPLIT_SAMPLES = 1 << 20, MOST_LISTED_TYPES = 16 };

enum owner_part { PID, TID, THREAD_NAME, OWNER_PARTS };

static const struct {
    const char *key;
    enum owner_part part;
} owner_labels[] = {
    {"pid", PID},
    {"process_id", PID},
    {"process.pid", PID},
    {"tid", TID},
    {"thread", TID},
    {"thread_id", TID},
    {"thread id", TID},
    {"thread.id", TID},
    {"thread_name", THREAD_NAME},
    {"thread name", THREAD_NAME},
    {"thread.name", THREAD_NAME},
    {"thread_comm", THREAD_NAME},
    {"comm", THREAD_NAME},
};

struct reading {
    struct pprof_file file;
    size_t chosen, counts; // types; `counts` is that of samples, or else beyond the last
    int64_t unit_ns;       // of the chosen one, or 0 if that is no time
    uint64_t merged;       // the sum of all counts
    ARRAY(int64_t) now_ns; // by thread
    // Of one sample.
    struct proto_numbers locations, values;
    const char *owner[OWNER_PARTS];
};

// The position after the last, if there is none of that name.
static size_t type_named(const struct pprof_file *file, const char *name) {
    size_t type = 0;
    while (type < file->types.count && strcmp(file->types.items[type].name, name) != 0)
        type++;
    return type;
}

// Release with free().
static char *list_types(const struct pprof_file *file) {
    struct bytes list = {0};
    for (size_t i = 0; i < min_u64(file->types.count, MOST_LISTED_TYPES); i++) {
        bytes_put_text(&list, i ? ", " : "");
        bytes_put_text(&list, file->types.items[i].name);
    }
    ARRAY_PUSH(&list, '\0');
    return (char *)list.items;
}

static void explain_choice(const struct reading *reading, const char *types) {
    const struct pprof_file *file = &reading->file;
    const char *name = file->types.items[reading->chosen].name;
    bool has_counts = reading->counts < file->types.count;
    if (!file->importer->options.value && file->types.count - has_counts > 1)
        importer_note(file->importer,
                      "of the values %s, this is %s; 'weft import --value' takes another", types,
                      name);
    if (reading->unit_ns && strcmp(name, "cpu") != 0)
        importer_note(file->importer, "the samples measure '%s', which is shown as CPU time", name);
}

static bool choose_type(struct reading *reading, struct error *error) {
    const struct pprof_file *file = &reading->file;
    const char *asked = file->importer->options.value, *name = asked ? asked : file->default_type;
    size_t found = name ? type_named(file, name) : file->types.count;
    char *types = list_types(file);
    bool is_chosen =
        !asked || found < file->types.count ||
        error_set(error, "%s has no value '%s', only %s", file->importer->path, asked, types);
    if (is_chosen) {
        reading->chosen = min_u64(found, file->types.count - 1);
        reading->counts = type_named(file, "samples");
        const struct pprof_type *type = &file->types.items[reading->chosen];
        reading->unit_ns = unit_of_time_ns(type->unit);
        importer_takes_unit(file->importer, reading->unit_ns ? ""
                                            : *type->name    ? type->name
                                                             : "events");
        explain_choice(reading, types);
    }
    free(types);
    return is_chosen;
}

static void take_label(struct reading *reading, struct byte_reader label) {
    struct pprof_file *file = &reading->file;
    uint64_t values[LABEL_FIELDS];
    pprof_file_expect(file, proto_read_varints(label, values, LABEL_FIELDS),
                      "a label cannot be read");
    const char *key = pprof_file_string(file, values[LABEL_KEY]);
    for (size_t i = 0; i < COUNT_OF(owner_labels); i++) {
        if (strcmp(key, owner_labels[i].key) != 0)
            continue;
        char number[24];
        snprintf(number, sizeof number, "%" PRId64, (int64_t)values[LABEL_NUMBER]);
        reading->owner[owner_labels[i].part] =
            values[LABEL_TEXT] ? pprof_file_string(file, values[LABEL_TEXT])
                               : importer_keep(file->importer, number, strlen(number));
    }
}

static bool parse_sample(struct reading *reading, struct byte_reader message) {
    struct pprof_file *file = &reading->file;
    reading->locations.count = reading->values.count = 0;
    memset(reading->owner, 0, sizeof reading->owner);
    for (struct proto_field field; proto_next(&message, &field);) {
        if (field.number == SAMPLE_LOCATIONS)
            message.failed =
                !proto_append_numbers(&field, &reading->locations, IMPORT_MOST_FRAMES + 1);
        else if (field.number == SAMPLE_VALUES)
            message.failed = !proto_append_numbers(&field, &reading->values, file->types.count + 1);
        else if (field.number == SAMPLE_LABEL)
            take_label(reading, field.content);
    }
    pprof_file_expect(file, !message.failed, "a sample cannot be read");
    pprof_file_expect(file, reading->values.count == file->types.count,
                      "a sample has more or fewer values than there are sample types");
    return !file->fault && importer_allows_depth(file->importer, reading->locations.count);
}

static uint64_t count_of_merged(const struct reading *reading) {
    return reading->counts < reading->values.count
               ? (uint64_t)max_i64((int64_t)reading->values.items[reading->counts], 1)
               : 1;
}

static void count_sample(void *context, const struct proto_field *field) {
    struct reading *reading = context;
    if (parse_sample(reading, field->content))
        reading->merged += min_u64(count_of_merged(reading), MOST_SPLIT_SAMPLES + 1);
}

static uint32_t thread_of(struct reading *reading) {
    struct importer *importer = reading->file.importer;
    const char *pid = reading->owner[PID], *tid = reading->owner[TID],
               *name = reading->owner[THREAD_NAME];
    const char *program = reading->file.program;
    size_t known = importer->threads.count;
    uint32_t thread = importer_thread(importer, pid ? pid : "all", tid ? tid : name ? name : "all");
    if (thread > known) {
        importer_hold(importer, importer->key.count + sizeof(struct trace_thread));
        ARRAY_EXTEND(&reading->now_ns, (size_t)thread + 1);
        if (!pid && program && *program)
            importer_name_process(importer, importer->threads.items[thread - 1].process, program);
    }
    if (name)
        importer_name_thread(importer, thread, name);
    return thread;
}

static bool find_stack(struct reading *reading, struct item *sample) {
    const struct pprof_file *file = &reading->file;
    uint64_t frames = 0;
    for (size_t i = reading->locations.count; i--;) {
        uint64_t number = map_get(&file->location_numbers, reading->locations.items[i]);
        file->importer->faults[FAULT_UNKNOWN_FRAME] += !number;
        if (!number)
            continue;
        const struct pprof_location *location = &file->locations.items[number - 1];
        frames += location->frames;
        sample->subject = importer_stack(file->importer, sample->subject, location->id);
        sample->flags = ITEM_COMPLETE | (location->is_in_kernel ? ITEM_IN_KERNEL : 0);
    }
    return importer_allows_depth(file->importer, frames);
}

// Writers merge equal samples. They are split again, since reports weigh evidence by their number.
static void add_sample(void *context, const struct proto_field *field) {
    struct reading *reading = context;
    struct importer *importer = reading->file.importer;
    if (!parse_sample(reading, field->content))
        return;
    int64_t weight = (int64_t)reading->values.items[reading->chosen];
    struct item sample = {0};
    importer->faults[FAULT_NEGATIVE_WEIGHT] += weight < 0;
    if (weight <= 0 || !find_stack(reading, &sample))
        return;
    if (reading->unit_ns && __builtin_mul_overflow(weight, reading->unit_ns, &weight))
        weight = INT64_MAX;
    sample.thread = thread_of(reading);
    int64_t parts = reading->merged > MOST_SPLIT_SAMPLES
                        ? 1
                        : min_i64((int64_t)count_of_merged(reading), weight);
    for (; parts; parts--, weight -= sample.integer) {
        sample.integer = weight / parts;
        importer_lay_sample(importer, sample, &reading->now_ns.items[sample.thread]);
    }
}

bool pprof_read(struct importer *importer, struct source *source, struct error *error) {
    struct reading reading = {.file.importer = importer};
    bool is_read = pprof_file_load(&reading.file, source, error) && choose_type(&reading, error);
    if (is_read) {
        pprof_file_each(&reading.file, PPROF_SAMPLE, count_sample, &reading);
        pprof_file_each(&reading.file, PPROF_SAMPLE, add_sample, &reading);
        is_read = pprof_file_is_sound(&reading.file, error);
    }
    if (is_read && importer->position)
        importer_note(importer, "pprof's samples have no times: they are laid end to end");
    pprof_file_free(&reading.file);
    ARRAY_FREE(&reading.now_ns);
    ARRAY_FREE(&reading.locations);
    ARRAY_FREE(&reading.values);
    return is_read;
}
