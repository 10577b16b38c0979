// The engine of an HTML export: the viewer's routes as WebAssembly, over a trace in memory.
// viewer/src/offline/engine.ts is the other side.
#include "base/memory.h"
#include "cli/page_contents.h"
#include "server/routes.h"
#include "server/source_files.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <zstd.h>

#define EXPORTED(name) __attribute__((export_name(name)))
#define IMPORTED(name) __attribute__((import_module("page"), import_name(name)))

// An answer is any number of pieces of a file, and then one of the other two.
IMPORTED("piece") void page_piece(const void *bytes, size_t size);
IMPORTED("finish") void page_finish(const void *json, size_t size);
IMPORTED("refuse") void page_refuse(const char *message, size_t size);

EXPORTED("allocate") void *engine_allocate(size_t size);
// These take over their arguments, which come from engine_allocate().
EXPORTED("reader_of") enum reader_kind engine_reader_of(char *route);
EXPORTED("load") void engine_load(void *contents, size_t contents_size, void *trace, size_t size);
EXPORTED("answer") void engine_answer(char *route, char *form);

static struct server_options options = {.sql_limit_ns = USUAL_SQL_LIMIT_NS};
static struct byte_reader sources;
static void *trace_bytes;
static size_t trace_size;

// The trace is the only file there is.
FILE *fopen(const char *path, const char *mode) {
    if (strcmp(path, options.path) == 0)
        return fmemopen(trace_bytes, trace_size, mode);
    errno = ENOENT;
    return NULL;
}

int stat(const char *path, struct stat *status) {
    (void)path;
    *status = (struct stat){.st_mode = S_IFREG, .st_size = (off_t)trace_size};
    return 0;
}

static bool unpack(const struct packed_source *packed, struct source_file *file,
                   struct error *error) {
    char *text = memory_zeroed(packed->size + 1, 1);
    if (ZSTD_decompress(text, packed->size, packed->packed, packed->packed_size) != packed->size) {
        free(text);
        return error_set(error, "this export's copy of %s is damaged", packed->name);
    }
    *file = (struct source_file){.text = text, .modified_s = packed->modified_s};
    return true;
}

bool source_file_read(const char *const *folders, const char *name, struct source_file *file,
                      struct error *error) {
    (void)folders;
    if (!byte_reader_left(&sources))
        return error_set(error, "this export has no source: weft export --with-source includes it");
    struct packed_source packed;
    for (struct byte_reader in = sources; packed_source_read(&in, &packed);)
        if (strcmp(packed.name, name) == 0)
            return unpack(&packed, file, error);
    return error_set(error, "%s is not among the source files of this export", name);
}

void *engine_allocate(size_t size) {
    return memory_zeroed(size + 1, 1);
}

enum reader_kind engine_reader_of(char *route) {
    enum reader_kind kind = routes_reader_of(route);
    free(route);
    return kind;
}

void engine_load(void *contents, size_t contents_size, void *trace, size_t size) {
    sources = byte_reader_of(contents, contents_size);
    options.path = options.shown_path = read_string(&sources);
    options.shown_bytes = read_varint(&sources);
    trace_bytes = trace;
    trace_size = size;
}

static bool send_piece(struct request *request, const char *type, const struct bytes *piece) {
    (void)request, (void)type;
    page_piece(piece->items, piece->count);
    return true;
}

void engine_answer(char *route, char *form) {
    static struct readers *readers;
    struct request request = {
        .options = &options, .form = form, .status = HTTP_OK, .send_piece = send_piece};
    if (readers || (readers = readers_open(options.path, &request.error)))
        routes_answer(&request, readers, route);
    else
        request.status = HTTP_UNAVAILABLE;
    if (request_failed(&request))
        page_refuse(request.error.message, strlen(request.error.message));
    else
        page_finish(request.out.text.items, request.out.text.count);
    request_free(&request);
    free(route);
    free(form);
}
