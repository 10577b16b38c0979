#include "cli/export_page.h"

#include "base/base64.h"
#include "base/files.h"
#include "base/numbers.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/input.h"
#include "cli/page_assets.h"
#include "cli/page_sources.h"
#include "convert/export.h"
#include "reports/report.h"
#include "trace/cut.h"

// The browser holds the trace as text, and once more for each worker.
enum { MOST_TRACE_BYTES = 64 << 20 };

struct page {
    const struct page_request *request;
    const char *name;             // the trace's, without its folder
    struct trace *whole, *chosen; // the same unless a range is asked for
    struct input whole_file, cut_file;
};

static void put_base64(FILE *out, const uint8_t *bytes, size_t size) {
    enum { PART_BYTES = 3 << 14 }; // needs no padding
    struct bytes text = {0};
    for (size_t at = 0; at < size; at += PART_BYTES) {
        text.count = 0;
        base64_put(&text, bytes + at, min_u64(PART_BYTES, size - at));
        fwrite(text.items, 1, text.count, out);
    }
    ARRAY_FREE(&text);
}

// As base64, no text of a trace or a source file can be taken for markup.
static void put_block(FILE *out, const char *id, const struct bytes *bytes) {
    fprintf(out, "<script type=\"text/plain\" id=\"%s\" data-size=\"%zu\">\n", id, bytes->count);
    put_base64(out, bytes->items, bytes->count);
    fputs("\n</script>\n", out);
}

// No more than was there on opening, since a recording may still be adding to it.
static bool read_trace(const struct page *page, struct bytes *bytes, struct error *error) {
    FILE *file =
        file_read_as_stream(page->cut_file.path ? page->cut_file.path : page->whole_file.path);
    size_t size = trace_file_size(page->chosen);
    ARRAY_RESERVE(bytes, size);
    bytes->count = file ? fread(bytes->items, 1, size, file) : 0;
    bool is_read = bytes->count == size ||
                   error_set(error, "%s changed while it was read", page->request->input);
    if (file)
        fclose(file);
    return is_read;
}

static bool is_whole_import(const struct page *page) {
    const struct trace_choice *choice = page->request->choice;
    return page->whole_file.scratch && page->chosen == page->whole && !choice->threads.count &&
           !choice->processes.count;
}

static bool write_page(void *context, FILE *out, struct error *error) {
    const struct page *page = context;
    const struct page_request *request = page->request;
    struct bytes trace = {0}, contents = {0};
    bool is_read = read_trace(page, &trace, error);
    if (is_read) {
        bytes_put_string(&contents, page->name);
        bytes_put_varint(&contents, is_whole_import(page)
                                        ? size_of_imported_file(page->whole, request->input)
                                        : 0);
        if (request->source_folders)
            page_sources_pack(page->chosen, request->source_folders, &contents);
        fputs(HTML_EXPORT_START, out);
        fputs(export_page, out);
        put_block(out, "contents", &contents);
        put_block(out, "trace", &trace);
        fputs("</head>\n<body><noscript>The viewer needs JavaScript.</noscript></body>\n</html>\n",
              out);
    }
    ARRAY_FREE(&trace);
    ARRAY_FREE(&contents);
    bool has_failed = ferror(out);
    has_failed |= fclose(out) != 0;
    return is_read && (!has_failed || error_set_errno(error, "cannot write %s",
                                                      conversion_output_name(request->output)));
}

static bool is_too_large(void *writer) {
    return trace_writer_size(writer) > MOST_TRACE_BYTES;
}

// Stops reading as soon as the cut is too large.
static bool cut_range(struct page *page, struct error *error) {
    const struct page_request *request = page->request;
    struct input *cut = &page->cut_file;
    FILE *stream = input_create_scratch(cut, error);
    if (!stream)
        return false;
    struct trace_writer *writer = trace_writer_open(stream, "a temporary file");
    trace_interrupt_when(page->whole, is_too_large, writer);
    struct cut_counts counts = trace_cut(page->whole, request->from_ns, request->to_ns, writer);
    trace_interrupt_when(page->whole, NULL, NULL);
    trace_writer_note(writer, "this was cut from %s, in which time 0 is %s", page->name,
                      format_duration(request->from_ns).text);
    return trace_writer_close(writer, counts.dur_ns, error) &&
           (page->chosen = trace_open(cut->path, error));
}

static bool refuse(const char *what, uint64_t size, int64_t dur_ns, struct error *error) {
    // A tenth is left for definitions, and for events that are not spread evenly.
    int64_t fitting_ns = (int64_t)(0.9 * (double)dur_ns * MOST_TRACE_BYTES / (double)size);
    return error_set(
        error, "%s has %s, and a page holds %s: choose about %s of its %s with --from and --to",
        what, format_size(size).text, format_size(MOST_TRACE_BYTES).text,
        format_duration(fitting_ns).text, format_duration(dur_ns).text);
}

static bool choose_range(struct page *page, struct error *error) {
    int64_t from_ns = page->request->from_ns, to_ns = page->request->to_ns;
    int64_t end_ns = trace_end_ns(page->whole);
    if (from_ns > end_ns)
        return error_set(error, "--from is past the end of the trace, at %s",
                         format_duration(end_ns).text);
    // Cutting takes seconds, so it is not even tried where the blocks' headers tell enough.
    uint64_t size = trace_bytes_within(page->whole, from_ns, to_ns);
    if (size > MOST_TRACE_BYTES)
        return refuse("that range", size, min_i64(to_ns, end_ns) - from_ns, error);
    return cut_range(page, error) &&
           (trace_file_size(page->chosen) <= MOST_TRACE_BYTES ||
            error_set(
                error,
                "that range has more than the %s that a page holds: choose a shorter one with --from and --to",
                format_size(MOST_TRACE_BYTES).text));
}

static bool choose_trace(struct page *page, struct error *error) {
    if (!(page->chosen = page->whole = trace_open(page->whole_file.path, error)))
        return false;
    if (page->request->from_ns || page->request->to_ns != INT64_MAX)
        return choose_range(page, error);
    uint64_t size = trace_file_size(page->whole);
    return size <= MOST_TRACE_BYTES || refuse("the trace", size, trace_end_ns(page->whole), error);
}

int export_page_run(const struct page_request *request, enum product product) {
    if (*export_page_absence) {
        text_say("this weft was built without the HTML export, because %s", export_page_absence);
        return EXIT_FAILURE;
    }
    struct page page = {.request = request,
                        .name = path_is_dash(request->input) ? "standard input"
                                                             : basename(request->input)};
    if (!trace_choice_prepare(&page.whole_file, request->input, request->choice))
        return EXIT_FAILURE;
    struct error error;
    int status = EXIT_FAILURE;
    if (choose_trace(&page, &error))
        status = conversion_run(request->output, product, write_page, &page);
    else
        text_say("%s", error.message);
    if (page.chosen && page.chosen != page.whole)
        trace_close(page.chosen);
    if (page.whole)
        input_close(page.whole);
    input_release(&page.cut_file);
    input_release(&page.whole_file);
    return status;
}
