#include "cli/linux/doctor_symbols.h"

#include "base/bytes.h"
#include "base/paths.h"
#include "base/text.h"
#include "cli/input.h"
#include "cli/linux/doctor_probes.h"
#include "linking/survey.h"
#include "symbols/demangling.h"

#include <unistd.h>

enum { USUAL_ROWS_OF_PAIR = 4, SYMBOL_WIDTH = 60 };

static bool survey_trace(struct survey *survey, const char *path, struct error *error) {
    struct error cause;
    struct trace *trace = trace_open(path, &cause);
    if (!trace)
        return access(path, R_OK)
                   ? error_set_errno(error, "cannot read %s", path)
                   : error_set(error, "not a program or a library, and %.900s", cause.message);
    bool is_surveyed = survey_add_trace(survey, trace, error);
    input_close(trace);
    return is_surveyed;
}

static bool survey_named(struct survey *survey, const char *name, struct error *error) {
    if (path_is_dash(name))
        return error_set(error, "doctor cannot read standard input: name a file");
    char *path = access(name, F_OK) == 0 ? NULL : elf_file_search_path(name);
    struct elf_file *file = elf_file_open(path ? path : name);
    bool is_surveyed = file ? survey_add_file(survey, path ? path : name, error)
                            : survey_trace(survey, name, error);
    elf_file_close(file);
    free(path);
    return is_surveyed;
}

// People get the names alone.
static const char *name_of(const struct document *out, const struct linked_file *file) {
    return document_is_text(out) ? basename(file->path) : file->path;
}

static void put_clash(struct document *out, const struct clash *clash) {
    struct bytes captured = {0};
    ARRAY_EACH (file, &clash->captured) {
        bytes_put_text(&captured, captured.count ? ", " : "");
        bytes_put_text(&captured, name_of(out, *file));
    }
    bytes_put_string(&captured, "");
    char *symbol = symbol_demangled(clash->symbol);
    document_row(out,
                 (const struct value[]){value_text(symbol), value_text(name_of(out, clash->winner)),
                                        value_text(name_of(out, clash->loser)),
                                        value_unless_empty((const char *)captured.items),
                                        value_boolean(clash->calls_itself),
                                        value_unless_empty(clash->excuse ? clash->excuse : "")});
    free(symbol);
    ARRAY_FREE(&captured);
}

static void put_self_calls(struct document *out, const struct clashes *clashes) {
    ARRAY_EACH (clash, &clashes->rows) {
        if (!clash->calls_itself)
            continue;
        char *symbol = symbol_demangled(clash->symbol);
        document_heading(out, TONE_ALARM, "Calls itself", "%s in %s", symbol, clash->winner->path);
        document_line(out, TONE_PLAIN,
                      "Its call of %s comes back to it, and never reaches the one in %s.", symbol,
                      basename(clash->loser->path));
        document_line(
            out, TONE_PLAIN,
            "If it is a wrapper, rename it, or have it call what dlsym(RTLD_NEXT, ...) returns.");
        free(symbol);
    }
}

// Libraries that share source files share hundreds of symbols, which would bury the others.
// Returns how many rows were left out for that.
static size_t put_rows(struct document *out, const struct clashes *clashes, bool shows_all) {
    struct interner pairs = {0};
    ARRAY(size_t) counts = {0}; // by pair
    size_t left_out = 0;
    ARRAY_EACH (clash, &clashes->rows) {
        if (clash->excuse && !shows_all)
            continue;
        const void *key[] = {clash->winner, clash->loser};
        uint32_t pair = interner_add(&pairs, key, sizeof key);
        ARRAY_EXTEND(&counts, pair);
        if (++counts.items[pair - 1] > USUAL_ROWS_OF_PAIR && !shows_all && document_is_text(out))
            left_out++;
        else
            put_clash(out, clash);
    }
    ARRAY_FREE(&counts);
    interner_free(&pairs);
    return left_out;
}

static void put_clashes(struct document *out, const struct clashes *clashes, bool shows_all) {
    static const struct column columns[] = {
        {"symbol", "symbol", .widest = SYMBOL_WIDTH},
        {"winner", "taken from", .style = STYLE_PLAIN},
        {"loser", "also in", .style = STYLE_PLAIN},
        {"captured", "captures the uses in", .hide_if_blank = true},
        {"calls_itself", NULL, .style = STYLE_PLAIN},
        {"normal", "normal", STYLE_DETAIL, .hide_if_blank = true},
    };
    size_t odd = 0;
    ARRAY_EACH (clash, &clashes->rows)
        odd += !clash->excuse;
    document_heading(out, odd ? TONE_WARNING : TONE_STRONG, odd ? "Defined twice" : "No clash",
                     "%zu among the symbols of %zu loaded files, not counting %zu normal overrides",
                     odd, clashes->files.count, clashes->rows.count - odd);
    document_begin_table(out, "clashes", columns, COUNT_OF(columns));
    size_t left_out = put_rows(out, clashes, shows_all);
    document_end_table(out);
    if (left_out)
        document_line(out, TONE_FAINT, "… and %zu more in the same pairs of files (--all)",
                      left_out);
}

static void put_survey(const struct survey *survey, const struct symbols_request *request) {
    struct document *out = document_open(request->format, "clashes");
    document_begin_object(out, NULL);
    put_self_calls(out, &survey->clashes);
    put_clashes(out, &survey->clashes, request->shows_all);
    doctor_put_probes(out, &survey->clashes.files);
    document_begin_list(out, "files");
    ARRAY_EACH (file, &survey->clashes.files)
        document_field(out, NULL, value_text((*file)->path));
    document_end(out);
    document_end(out);
    document_close(out);
    fflush(stdout);
    ARRAY_EACH (gap, &survey->gaps.strings)
        input_warn("%s", *gap);
}

int doctor_symbols(const char *name, const struct symbols_request *request) {
    struct survey survey = {0};
    struct error error;
    bool is_surveyed = survey_named(&survey, name, &error);
    clashes_sort(&survey.clashes);
    if (is_surveyed)
        put_survey(&survey, request);
    else
        text_say("%s", error.message);
    survey_free(&survey);
    return is_surveyed ? EXIT_SUCCESS : EXIT_FAILURE;
}
