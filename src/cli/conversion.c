#include "cli/conversion.h"

#include "base/text.h"

#include <signal.h>
#include <sys/stat.h>

static bool is_same_file(const char *first, const char *second) {
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool conversion_parse(const struct syntax *syntax, int argc, char **argv, const char **input,
                      const char *const *output, int *status) {
    struct operands operands;
    if (!options_parse(syntax, argc, argv, &operands, status))
        return false;
    *input = operands.words[0];
    const char *fault = operands.count != 1             ? "give one file to read"
                        : !*output                      ? "give the file to write with -o"
                        : is_same_file(*input, *output) ? "the output would replace the input"
                                                        : NULL;
    if (fault)
        *status = usage_error(syntax, "%s", fault);
    return !fault;
}

int conversion_run(const char *output, converter *convert, void *context) {
    signal(SIGXFSZ, SIG_IGN); // so that a limit on the file's size is an error like a full disk
    struct error error;
    struct new_file file;
    if (new_file_open(&file, output, &error) &&
        new_file_finish(&file, convert(context, file.stream, &error), &error))
        return EXIT_SUCCESS;
    text_say("%s", error.message);
    return EXIT_FAILURE;
}
