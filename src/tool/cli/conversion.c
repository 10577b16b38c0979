#include "cli/conversion.h"

#include "base/files.h"
#include "base/new_file.h"
#include "base/paths.h"
#include "base/text.h"
#include "os/host.h"
#include "trace/replacement.h"

bool conversion_would_replace(const char *input, const char *output) {
    if (path_is_dash(input) || path_is_dash(output) || path_is_stream(output))
        return false;
    char *resolved = path_resolve(output), *old = path_of_old(resolved);
    bool is_input = host_is_same_file(input, output) ||
                    (occupant_of(output) == OCCUPANT_TRACE && host_is_same_file(input, old));
    free(old);
    free(resolved);
    return is_input;
}

bool conversion_parse(const struct syntax *syntax, int argc, char **argv, const char **input,
                      const char *const *output, int *status) {
    struct operands operands;
    if (!options_parse(syntax, argc, argv, &operands, status))
        return false;
    *input = operands.words[0];
    const char *fault = operands.count != 1 ? "give one file to read"
                        : !*output          ? "give the file to write with -o"
                        : conversion_would_replace(*input, *output)
                            ? "the output would replace the input"
                            : NULL;
    if (fault)
        *status = usage_error(syntax, "%s", fault);
    return !fault;
}

const char *conversion_output_name(const char *output) {
    return path_is_dash(output) ? "standard output" : output;
}

static bool export_may_replace(const char *path, struct error *error) {
    enum occupant occupant = occupant_of(path);
    if (occupant == OCCUPANT_TRACE)
        return error_set(error, "%s is a weft trace: choose another file with -o", path);
    char *resolved = path_resolve(path), *old = path_of_old(resolved);
    bool has_room =
        occupant == OCCUPANT_NONE || !path_is_taken(old) ||
        error_set(
            error,
            "%s is no export, and cannot be kept since %s exists: choose another file with -o",
            path, old);
    free(old);
    free(resolved);
    return has_room;
}

static bool may_write(const char *path, enum product product, struct error *error) {
    if (path_is_dash(path) || path_is_stream(path))
        return true;
    return product == PRODUCT_TRACE          ? trace_may_replace(path, error)
           : product == PRODUCT_FIRST_EXPORT ? export_may_replace(path, error)
                                             : true;
}

// It is checked again, since converting may have taken minutes.
static bool keep(struct new_file *file, const char *output, enum product product,
                 struct error *error) {
    if (!file->path)
        return true;
    if (product == PRODUCT_AMENDMENT)
        file_copy_access(file->descriptor, output);
    bool moves_other = product == PRODUCT_FIRST_EXPORT && occupant_of(output) != OCCUPANT_NONE;
    bool keeps_old = product == PRODUCT_TRACE || moves_other;
    if (!new_file_sync_if_replacing(file, error) || !may_write(output, product, error) ||
        (keeps_old && !new_file_sync_previous(file, error)) ||
        !new_file_name(file, keeps_old ? CLASH_KEEPS_OLD : CLASH_REPLACES, error))
        return false;
    if (moves_other)
        text_say("%s was no export, and is kept as %s.old", output, file->path);
    return true;
}

int conversion_run(const char *output, enum product product, converter *convert, void *context) {
    host_survive_file_limit();
    // The shell has opened that file, perhaps to append to it.
    if (product != PRODUCT_AMENDMENT && !path_is_stream(output) &&
        file_has_name(fileno(stdout), output))
        output = "-";
    struct error error;
    struct new_file file;
    bool is_kept = false;
    if (may_write(output, product, &error) && new_file_open(&file, output, &error)) {
        is_kept = convert(context, file.stream, &error) && keep(&file, output, product, &error);
        new_file_close(&file);
    }
    if (!is_kept)
        text_say("%s", error.message);
    return is_kept ? EXIT_SUCCESS : EXIT_FAILURE;
}
