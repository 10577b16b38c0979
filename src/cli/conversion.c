#include "cli/conversion.h"

#include "base/text.h"
#include "os/host.h"

bool conversion_parse(const struct syntax *syntax, int argc, char **argv, const char **input,
                      const char *const *output, int *status) {
    struct operands operands;
    if (!options_parse(syntax, argc, argv, &operands, status))
        return false;
    *input = operands.words[0];
    const char *fault = operands.count != 1                  ? "give one file to read"
                        : !*output                           ? "give the file to write with -o"
                        : host_is_same_file(*input, *output) ? "the output would replace the input"
                                                             : NULL;
    if (fault)
        *status = usage_error(syntax, "%s", fault);
    return !fault;
}

int conversion_run(const char *output, converter *convert, void *context) {
    host_survive_file_limit();
    struct error error;
    struct new_file file;
    if (new_file_open(&file, output, &error) &&
        new_file_finish(&file, convert(context, file.stream, &error), &error))
        return EXIT_SUCCESS;
    text_say("%s", error.message);
    return EXIT_FAILURE;
}
