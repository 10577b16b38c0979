#include "convert/import/pprof_file.h"

#include "convert/import/formats.h"

enum { TYPE_NAME = 1, TYPE_UNIT, TYPE_FIELDS };
enum {
    MAPPING_ID = 1,
    MAPPING_START,
    MAPPING_LIMIT,
    MAPPING_OFFSET,
    MAPPING_PATH,
    MAPPING_BUILD_ID,
    MAPPING_FIELDS
};
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE, FUNCTION_FIELDS };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER, LINE_FIELDS };

struct pprof_mapping {
    const char *path;
    uint64_t start, offset;
};

static bool is_value_type(struct byte_reader message) {
    bool is_empty = !byte_reader_left(&message);
    for (struct proto_field field; proto_next(&message, &field);)
        if (!field.is_varint || field.number >= TYPE_FIELDS)
            return false;
    return !is_empty && !message.failed;
}

// The format has no mark. No text has the bytes of a value type, and where that comes after the
// first chunk, the whole chunk must consist of the right fields.
bool pprof_recognizes(struct chunk start) {
    struct byte_reader profile = byte_reader_of(start.bytes, start.size);
    size_t checked_bytes = 0;
    bool has_message = false;
    for (struct proto_field field; proto_next(&profile, &field);) {
        if (field.number <= PPROF_STRING && !field.has_content)
            return false;
        if ((field.number == PPROF_SAMPLE_TYPE || field.number == PPROF_PERIOD_TYPE) &&
            is_value_type(field.content))
            return true;
        has_message |= field.number == PPROF_SAMPLE ||
                       (field.number == PPROF_STRING && !byte_reader_left(&field.content));
        checked_bytes = start.size - byte_reader_left(&profile);
    }
    return has_message && checked_bytes > SOURCE_CHUNK_BYTES - IMPORT_LONGEST_TEXT;
}

void pprof_file_expect(struct pprof_file *file, bool is_sound, const char *fault) {
    if (!is_sound && !file->fault)
        file->fault = fault;
}

bool pprof_file_is_sound(struct pprof_file *file, struct error *error) {
    if (!importer_can_go_on(file->importer, error))
        return false;
    return !file->fault ||
           error_set(error, "%s is a damaged pprof file: %s", file->importer->path, file->fault);
}

const char *pprof_file_string(struct pprof_file *file, uint64_t index) {
    pprof_file_expect(file, index < file->strings.count, "it refers to a string that it lacks");
    return index < file->strings.count ? file->strings.items[index] : "";
}

void pprof_file_each(struct pprof_file *file, enum pprof_field number,
                     void (*take)(void *context, const struct proto_field *field), void *context) {
    struct byte_reader profile = byte_reader_of(file->bytes.items, file->bytes.count);
    for (struct proto_field field;
         !file->fault && !file->importer->refusal && proto_next(&profile, &field);)
        if (field.number == number)
            take(context, &field);
}

static void read_varints(struct pprof_file *file, const struct proto_field *field, uint64_t *values,
                         size_t count) {
    bool is_read = proto_read_varints(field->content, values, count);
    pprof_file_expect(file, is_read && field->has_content, "a message cannot be read");
}

static void take_string(void *context, const struct proto_field *field) {
    struct pprof_file *file = context;
    IMPORTER_HOLD(file->importer, &file->strings,
                  importer_keep(file->importer, (const char *)field->content.next,
                                byte_reader_left(&field->content)));
}

static void take_type(void *context, const struct proto_field *field) {
    struct pprof_file *file = context;
    uint64_t values[TYPE_FIELDS];
    read_varints(file, field, values, TYPE_FIELDS);
    IMPORTER_HOLD(file->importer, &file->types,
                  (struct pprof_type){pprof_file_string(file, values[TYPE_NAME]),
                                      pprof_file_string(file, values[TYPE_UNIT])});
}

static void take_default_type(void *context, const struct proto_field *field) {
    struct pprof_file *file = context;
    file->default_type = field->value ? pprof_file_string(file, field->value) : NULL;
}

static void add_fact(struct pprof_file *file, char *fact) {
    if (importer_hold(file->importer, sizeof fact + strlen(fact)))
        trace_writer_add(file->importer->writer, TRACE_INFO,
                         &(struct trace_info){"metadata", fact});
    free(fact);
}

static void take_comment(void *context, const struct proto_field *field) {
    struct pprof_file *file = context;
    struct byte_reader packed = field->content;
    if (field->is_varint)
        add_fact(file, string_copy(pprof_file_string(file, field->value)));
    while (byte_reader_left(&packed) && !packed.failed && !file->importer->refusal)
        add_fact(file, string_copy(pprof_file_string(file, read_varint(&packed))));
}

static void number_by_id(struct pprof_file *file, struct map *numbers, uint64_t id, size_t number) {
    pprof_file_expect(file, !map_get(numbers, id), "two of its messages have the same id");
    importer_hold(file->importer, 2 * sizeof(struct map_entry));
    map_put(numbers, id, number);
}

// A module with a build id would invite a look-up of its offsets, which count in the file here.
static void take_mapping(void *context, const struct proto_field *field) {
    struct pprof_file *file = context;
    uint64_t values[MAPPING_FIELDS];
    read_varints(file, field, values, MAPPING_FIELDS);
    const char *path = pprof_file_string(file, values[MAPPING_PATH]),
               *build_id = pprof_file_string(file, values[MAPPING_BUILD_ID]);
    IMPORTER_HOLD(file->importer, &file->mappings,
                  (struct pprof_mapping){path, values[MAPPING_START], values[MAPPING_OFFSET]});
    number_by_id(file, &file->mapping_numbers, values[MAPPING_ID], file->mappings.count);
    file->program = file->mappings.items->path;
    if (*build_id)
        add_fact(file, string_format("build id of %s: %s", path, build_id));
}

static void take_function(void *context, const struct proto_field *field) {
    struct pprof_file *file = context;
    uint64_t values[FUNCTION_FIELDS];
    read_varints(file, field, values, FUNCTION_FIELDS);
    const char *name = pprof_file_string(file, values[FUNCTION_NAME]);
    IMPORTER_HOLD(
        file->importer, &file->functions,
        (struct import_frame){*name ? name : pprof_file_string(file, values[FUNCTION_SYSTEM_NAME]),
                              pprof_file_string(file, values[FUNCTION_FILE]), 0});
    number_by_id(file, &file->function_numbers, values[FUNCTION_ID], file->functions.count);
}

static void add_line(struct pprof_file *file, const struct proto_field *line) {
    uint64_t values[LINE_FIELDS];
    read_varints(file, line, values, LINE_FIELDS);
    uint64_t number = map_get(&file->function_numbers, values[LINE_FUNCTION]);
    file->importer->faults[FAULT_UNKNOWN_FRAME] += !number && values[LINE_FUNCTION];
    if (!number || !*file->functions.items[number - 1].function)
        return;
    struct import_frame frame = file->functions.items[number - 1];
    frame.line = values[LINE_NUMBER] <= UINT32_MAX ? (uint32_t)values[LINE_NUMBER] : 0;
    if (importer_allows_depth(file->importer, file->frames.count + 1) &&
        importer_hold(file->importer, import_frame_bytes(&frame)))
        ARRAY_PUSH(&file->frames, frame);
}

static void take_location(void *context, const struct proto_field *field) {
    struct pprof_file *file = context;
    uint64_t values[LOCATION_LINE];
    read_varints(file, field, values, LOCATION_LINE);
    file->frames.count = 0;
    struct byte_reader message = field->content;
    for (struct proto_field line; !file->importer->refusal && proto_next(&message, &line);)
        if (line.number == LOCATION_LINE)
            add_line(file, &line);
    uint64_t number = map_get(&file->mapping_numbers, values[LOCATION_MAPPING]),
             address = values[LOCATION_ADDRESS];
    struct pprof_mapping mapping =
        number ? file->mappings.items[number - 1] : (struct pprof_mapping){.path = ""};
    if (!importer_hold(file->importer, strlen(mapping.path)))
        return;
    address = address >= mapping.start ? address - mapping.start + mapping.offset : address;
    struct pprof_location location = {importer_location(file->importer, mapping.path, address,
                                                        file->frames.items, file->frames.count),
                                      file->frames.count ? (uint32_t)file->frames.count : 1,
                                      strncmp(mapping.path, "[kernel", strlen("[kernel")) == 0};
    IMPORTER_HOLD(file->importer, &file->locations, location);
    number_by_id(file, &file->location_numbers, values[LOCATION_ID], file->locations.count);
}

static bool read_whole(struct pprof_file *file, struct source *source, struct error *error) {
    for (struct chunk chunk; source_read_raw(source, &chunk, error);) {
        if (!chunk.size || !importer_hold(file->importer, chunk.size))
            return importer_can_go_on(file->importer, error);
        bytes_put(&file->bytes, chunk.bytes, chunk.size);
    }
    return false;
}

static bool has_whole_fields(const struct pprof_file *file, struct error *error) {
    struct byte_reader profile = byte_reader_of(file->bytes.items, file->bytes.count);
    size_t position = 0;
    for (struct proto_field field; proto_next(&profile, &field);)
        position = file->bytes.count - byte_reader_left(&profile);
    return !profile.failed ||
           error_set(error,
                     "%s is a pprof file that is cut short or damaged, at byte %zu of its content",
                     file->importer->path, position);
}

bool pprof_file_load(struct pprof_file *file, struct source *source, struct error *error) {
    if (!read_whole(file, source, error) || !has_whole_fields(file, error))
        return false;
    pprof_file_each(file, PPROF_STRING, take_string, file);
    pprof_file_each(file, PPROF_SAMPLE_TYPE, take_type, file);
    pprof_file_expect(file, file->types.count, "it has no sample type");
    pprof_file_each(file, PPROF_DEFAULT_TYPE, take_default_type, file);
    pprof_file_each(file, PPROF_COMMENT, take_comment, file);
    pprof_file_each(file, PPROF_MAPPING, take_mapping, file);
    pprof_file_each(file, PPROF_FUNCTION, take_function, file);
    pprof_file_each(file, PPROF_LOCATION, take_location, file);
    return pprof_file_is_sound(file, error);
}

void pprof_file_free(struct pprof_file *file) {
    ARRAY_FREE(&file->bytes);
    ARRAY_FREE(&file->strings);
    ARRAY_FREE(&file->types);
    ARRAY_FREE(&file->mappings);
    ARRAY_FREE(&file->functions);
    ARRAY_FREE(&file->frames);
    ARRAY_FREE(&file->locations);
    map_free(&file->mapping_numbers);
    map_free(&file->function_numbers);
    map_free(&file->location_numbers);
}
