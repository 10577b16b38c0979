#include "symbols/pdb.h"

#include "base/interner.h"
#include "symbols/pe_functions.h"
#include "symbols/windows/fault_guard.h"
#include "symbols/windows/files.h"
#include "symbols/windows/pdb_copy.h"

#include <io.h>
#include <windows.h>

#include <dbghelp.h>

enum {
    BASE = 0x10000000,          // each module has a session of its own, so any will do
    MOST_BYTES_AHEAD = 1 << 30, // further PDBs are copied only when a stack needs them
    TAG_FUNCTION = 5,           // SymTagFunction
    TAG_DATA = 7,
    MOST_INLINED = 256,
};

// Its address is the handle of its session.
struct pdb {
    const struct pe_file *file;
    char *path;
    struct pdb_copy copy;
    char *source; // the PDB that dbghelp was given last, or NULL
    bool was_sought, has_session, is_loaded;
    struct interner strings;
    struct pdb *next_closed;
};

// Windows 7 has none of these.
static struct {
    DWORD(WINAPI *count)(HANDLE, DWORD64);
    BOOL(WINAPI *first)(HANDLE, DWORD64, DWORD, DWORD64, DWORD64, DWORD *, DWORD *);
    BOOL(WINAPI *symbol)(HANDLE, DWORD64, ULONG, DWORD64 *, SYMBOL_INFOW *);
    BOOL(WINAPI *line)(HANDLE, DWORD64, ULONG, DWORD64, DWORD *, IMAGEHLP_LINEW64 *);
} inlining;

static struct pdb *closed; // atomic: those whose sessions are still to be ended

static void clean_up(void *pdb) {
    SymCleanup(pdb);
}

static void unload(struct pdb *pdb) {
    if (pdb->has_session)
        run_guarded(clean_up, pdb);
    pdb->has_session = pdb->is_loaded = false;
    pdb_copy_remove(&pdb->copy);
}

static void end_closed_sessions(void) {
    for (struct pdb *pdb = __atomic_exchange_n(&closed, NULL, __ATOMIC_ACQUIRE), *next; pdb;
         pdb = next) {
        next = pdb->next_closed;
        unload(pdb);
        free(pdb->source);
        interner_free(&pdb->strings);
        free(pdb->path);
        free(pdb);
    }
}

static void close_pdb(void *context) {
    struct pdb *pdb = context;
    pdb->next_closed = __atomic_load_n(&closed, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&closed, &pdb->next_closed, pdb, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
}

static void *function_of_dbghelp(const char *name) {
    return (void *)GetProcAddress(GetModuleHandleW(L"dbghelp.dll"), name);
}

static void start_dbghelp(void) {
    static bool is_started;
    if (is_started)
        return;
    is_started = true;
    atexit(end_closed_sessions);
    SymSetOptions(SYMOPT_UNDNAME | SYMOPT_LOAD_LINES | SYMOPT_EXACT_SYMBOLS |
                  SYMOPT_FAIL_CRITICAL_ERRORS | SYMOPT_NO_PROMPTS);
    inlining.count = function_of_dbghelp("SymAddrIncludeInlineTrace");
    inlining.first = function_of_dbghelp("SymQueryInlineTrace");
    inlining.symbol = function_of_dbghelp("SymFromInlineContextW");
    inlining.line = function_of_dbghelp("SymGetLineFromInlineContextW");
}

static bool start_session(struct pdb *pdb, const char *search_path) {
    wchar_t *folders = search_path ? wide_path_of(search_path) : NULL;
    pdb->has_session = SymInitializeW(pdb, folders, FALSE);
    free(folders);
    return pdb->has_session;
}

static void load(void *context) {
    struct pdb *pdb = context;
    wchar_t *module = wide_path_of(pdb->copy.module);
    IMAGEHLP_MODULEW64 info = {.SizeOfStruct = sizeof info};
    pdb->is_loaded =
        SymLoadModuleExW(pdb, NULL, module, NULL, BASE, pdb->file->image.image_size, NULL, 0) &&
        SymGetModuleInfoW64(pdb, BASE, &info) && info.SymType == SymPdb && !info.PdbUnmatched;
    free(module);
}

// -1 if it cannot be read.
static int64_t size_of(const char *path) {
    int fd = open_without_locking(path);
    int64_t size = fd < 0 ? -1 : _filelengthi64(fd);
    if (fd >= 0)
        _close(fd);
    return size;
}

// `source` is a PDB, or NULL to search as the environment says.
static bool load_copy(struct pdb *pdb, const char *source) {
    if (pdb_copy_create(&pdb->copy, pdb->file, pdb->path) &&
        (!source || pdb_copy_fill(&pdb->copy, source)) &&
        start_session(pdb, source ? pdb->copy.folder : NULL)) {
        if (!source || pdb_copy_is_whole(&pdb->copy))
            run_guarded(load, pdb);
        if (source || pdb->is_loaded) {
            free(pdb->source);
            pdb->source = string_copy(source ? source : windows_file_name(pdb->copy.pdb));
        }
    }
    if (!pdb->is_loaded)
        unload(pdb);
    return pdb->is_loaded;
}

static void seek(struct pdb *pdb, bool is_ahead) {
    static int64_t bytes_ahead;
    const char *linked = pe_pdb_path(&pdb->file->image);
    char *beside = string_format("%.*s%s", (int)(windows_file_name(pdb->path) - pdb->path),
                                 pdb->path, windows_file_name(linked));
    const char *const sources[] = {beside, linked};
    for (size_t i = 0; i < COUNT_OF(sources) && !pdb->is_loaded; i++) {
        int64_t size = size_of(sources[i]);
        if (size < 0 || (is_ahead && bytes_ahead + size > MOST_BYTES_AHEAD))
            continue;
        if (load_copy(pdb, sources[i]) && is_ahead)
            bytes_ahead += size;
    }
    free(beside);
    // That may be a download, which only a module in a stack is worth.
    if (!pdb->is_loaded && !is_ahead && getenv("_NT_SYMBOL_PATH"))
        load_copy(pdb, NULL);
    pdb->was_sought = pdb->is_loaded || !is_ahead;
}

static const char *keep(struct pdb *pdb, const wchar_t *text) {
    char *narrow = utf8_of(text);
    const char *kept = interner_keep(&pdb->strings, narrow);
    free(narrow);
    return kept;
}

// With forward slashes, as the modules' paths have.
static void set_line(struct pdb *pdb, struct debug_frame *frame, const IMAGEHLP_LINEW64 *line) {
    enum { HIDDEN = 0xf00f00, ALSO_HIDDEN = 0xfeefee }; // what compilers give their own code
    if (line->LineNumber == HIDDEN || line->LineNumber == ALSO_HIDDEN)
        return;
    char *path = utf8_of(line->FileName);
    for (char *slash = path; (slash = strchr(slash, '\\'));)
        *slash = '/';
    frame->file = interner_keep(&pdb->strings, path);
    frame->line = line->LineNumber;
    free(path);
}

union named_symbol {
    SYMBOL_INFOW info;
    char room[sizeof(SYMBOL_INFOW) + MAX_SYM_NAME * sizeof(wchar_t)];
};

static SYMBOL_INFOW *blank_symbol(union named_symbol *symbol) {
    memset(symbol, 0, sizeof *symbol);
    symbol->info.SizeOfStruct = sizeof symbol->info;
    symbol->info.MaxNameLen = MAX_SYM_NAME;
    return &symbol->info;
}

// dbghelp answers with the nearest symbol before the address, however far away.
static bool holds(const struct pdb *pdb, const SYMBOL_INFOW *symbol, uint64_t rva) {
    uint64_t start = symbol->Address - BASE;
    struct pe_function_part part;
    if (symbol->Tag == TAG_FUNCTION && rva - start < symbol->Size)
        return true;
    if (pe_function_start(&pdb->file->image, rva) == start)
        return true;
    // A public symbol of a function that .pdata does not list.
    return symbol->Tag != TAG_FUNCTION && start <= rva &&
           (!pe_function_part_from(&pdb->file->image, (uint32_t)start, &part) || part.start > rva);
}

static void find_inlined(struct pdb *pdb, DWORD64 address, struct debug_frames *frames) {
    if (!inlining.count || !inlining.first || !inlining.symbol || !inlining.line)
        return;
    DWORD count = inlining.count(pdb, address), context, index;
    if (!count || count > MOST_INLINED ||
        !inlining.first(pdb, address, 0, address, address, &context, &index))
        return;
    for (DWORD i = 0; i < count; i++, context++) {
        union named_symbol symbol;
        IMAGEHLP_LINEW64 line = {.SizeOfStruct = sizeof line};
        if (!inlining.symbol(pdb, address, context, &(DWORD64){0}, blank_symbol(&symbol)))
            return;
        struct debug_frame frame = {.name = keep(pdb, symbol.info.Name)};
        if (inlining.line(pdb, address, context, 0, &(DWORD){0}, &line))
            set_line(pdb, &frame, &line);
        ARRAY_PUSH(frames, frame);
    }
}

struct lookup {
    struct pdb *pdb;
    uint64_t rva;
    struct debug_frames *frames;
    const char *variable;
};

static void look_up(void *context) {
    const struct lookup *lookup = context;
    struct pdb *pdb = lookup->pdb;
    uint64_t rva = lookup->rva;
    union named_symbol symbol;
    if (!SymFromAddrW(pdb, BASE + rva, &(DWORD64){0}, blank_symbol(&symbol)) ||
        !holds(pdb, &symbol.info, rva))
        return;
    struct debug_frame function = {.name = keep(pdb, symbol.info.Name)};
    IMAGEHLP_LINEW64 line = {.SizeOfStruct = sizeof line};
    if (symbol.info.Tag == TAG_FUNCTION) {
        if (SymGetLineFromAddrW64(pdb, BASE + rva, &(DWORD){0}, &line))
            set_line(pdb, &function, &line);
        find_inlined(pdb, BASE + rva, lookup->frames);
    }
    ARRAY_PUSH(lookup->frames, function);
}

static bool ask(struct lookup *lookup, void (*question)(void *lookup)) {
    struct pdb *pdb = lookup->pdb;
    end_closed_sessions();
    if (!pdb->was_sought)
        seek(pdb, false);
    if (!pdb->is_loaded || lookup->rva >= pdb->file->image.image_size)
        return false;
    if (!run_guarded(question, lookup))
        unload(pdb);
    return pdb->is_loaded;
}

static void find_frames(void *pdb, uint64_t rva, struct debug_frames *frames) {
    size_t count = frames->count;
    if (!ask(&(struct lookup){pdb, rva, .frames = frames}, look_up))
        frames->count = count;
}

static void look_up_variable(void *context) {
    struct lookup *lookup = context;
    union named_symbol symbol;
    DWORD64 distance = 0;
    if (SymFromAddrW(lookup->pdb, BASE + lookup->rva, &distance, blank_symbol(&symbol)) &&
        symbol.info.Tag == TAG_DATA && (!distance || distance < symbol.info.Size)) {
        lookup->variable = keep(lookup->pdb, symbol.info.Name);
        lookup->rva -= distance;
    }
}

static const char *find_variable(void *pdb, uint64_t rva, uint64_t *start) {
    struct lookup lookup = {.pdb = pdb, .rva = rva};
    bool is_answered = ask(&lookup, look_up_variable);
    *start = lookup.rva;
    return is_answered ? lookup.variable : NULL;
}

static const char *refused_file(void *context) {
    const struct pdb *pdb = context;
    return pdb->is_loaded ? NULL : pdb->source;
}

struct debug_source pdb_open(const struct pe_file *file, const char *path) {
    if (!pe_pdb_path(&file->image))
        return (struct debug_source){0};
    start_dbghelp();
    end_closed_sessions();
    struct pdb *pdb = memory_zeroed(1, sizeof *pdb);
    *pdb = (struct pdb){.file = file, .path = string_copy(path)};
    seek(pdb, true);
    return (struct debug_source){find_frames, close_pdb, pdb, refused_file, find_variable};
}

char *pdb_undecorated(const char *name) {
    char plain[MAX_SYM_NAME];
    return UnDecorateSymbolName(name, plain, sizeof plain, UNDNAME_NAME_ONLY) ? string_copy(plain)
                                                                              : NULL;
}
