#include "record/stacks/naming.h"

#include "base/memory.h"
#include "os/host.h"
#include "patterns/glob.h"
#include "trace/notes.h"

#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <xxhash.h>

enum { MOST_NOTES = 5 };

struct answer {
    sem_t is_given;
    char *name;
    struct place_functions functions;
};

struct request {
    uint32_t location; // or 0, to read the symbols ahead
    uint32_t site;     // if that is to be named after the location, or 0
    struct code_place place;
    struct answer *answer; // or NULL
    bool is_variable;
    bool forgets_symbols;       // and nothing else
    void (*job)(void *context); // likewise, and it has no place
    void *context;
};

struct naming {
    struct trace_writer *writer;
    pthread_t thread;
    bool has_thread;
    unsigned notes, refusals;
    bool has_noted_precompiled;

    pthread_mutex_t lock; // for the rest
    pthread_cond_t changed;
    ARRAY(struct request) queue;
    size_t taken;
    _Atomic uint64_t requested, served;
    bool finishing;
};

static void note_unreadable(struct naming *naming, struct module *module) {
    if (module->kind != MODULE_FILE || module->reported_unreadable)
        return;
    module->reported_unreadable = true;
    if (glob_list_matches("*/Microsoft.*.App/*.dll", module->path)) {
        if (!naming->has_noted_precompiled)
            trace_writer_note(naming->writer, "the precompiled code in .NET's DLLs has no names: "
                                              "set DOTNET_ReadyToRun=0 to have it compiled anew");
        naming->has_noted_precompiled = true;
    } else if (++naming->notes <= MOST_NOTES) {
        trace_writer_note(naming->writer, NOTE_UNREADABLE_MODULE, module->path);
    } else if (naming->notes == MOST_NOTES + 1) {
        trace_writer_note(naming->writer, NOTE_MORE_UNREADABLE_MODULES);
    }
}

static void note_refusal(struct naming *naming, struct module *module, const char *file) {
    if (!file || module->reported_refusal)
        return;
    module->reported_refusal = true;
    if (++naming->refusals <= MOST_NOTES)
        trace_writer_note(
            naming->writer,
            "%s lacks names: %s is damaged, of another build, or too new for this system",
            basename(module->path), file);
    else if (naming->refusals == MOST_NOTES + 1)
        trace_writer_note(naming->writer, "more debug files than those were of no use");
}

static char *name_by_offset(struct code_place place) {
    return string_format("%s+0x%" PRIx64, basename(place.module->path), place.offset);
}

// A name for each address would scatter the cost, so that the hottest code never ranks.
static char *name_of_nameless(struct code_place place) {
    if (place.module->kind < MODULE_FILE)
        return string_copy(place.module->path);
    place.offset = module_code_function_start(module_code(place.module), place.offset);
    return name_by_offset(place);
}

// What weft.h inlines into the program is charged to the function that uses it.
static size_t first_frame_of_program(const struct module_code *code,
                                     const struct source_frame *frames, size_t count) {
    size_t first = count - 1;
    while (first > 0 && !module_code_is_weft_name(code, frames[first - 1].function))
        first--;
    return first;
}

static void write_frames(struct naming *naming, const struct request *request,
                         const struct source_frame *frames, size_t count) {
    for (size_t depth = 0; depth < count; depth++) {
        const struct source_frame *frame = &frames[depth];
        char *fallback = frame->function ? NULL : name_of_nameless(request->place);
        struct trace_symbol row = {.location = request->location,
                                   .depth = depth,
                                   .inlined = depth + 1 < count,
                                   .line = frame->line,
                                   .function = fallback ? fallback : frame->function,
                                   .file = frame->file};
        trace_writer_add(naming->writer, TRACE_SYMBOLS, &row);
        free(fallback);
    }
}

static void write_site(struct naming *naming, const struct request *request,
                       const struct source_frame *frame) {
    char *name = frame->function ? string_copy(frame->function) : name_by_offset(request->place);
    struct trace_site row = {.id = request->site,
                             .line = frame->line,
                             .name = name,
                             .file = frame->file,
                             .function = name,
                             .location = request->location};
    trace_writer_add(naming->writer, TRACE_SITES, &row);
    if (request->answer) {
        request->answer->name = name;
        sem_post(&request->answer->is_given);
    } else {
        free(name);
    }
}

// By which `weft symbolize` can tell the module's file after its build id has changed or without
// one.
static void write_fingerprint(struct naming *naming, struct module *module) {
    module->has_fingerprint = true;
    struct fingerprint fingerprint = module_fingerprint(module);
    struct trace_module row = {module->trace_id, module->path, module->build_id.text,
                               fingerprint.text, module->pid,  module->language};
    if (fingerprint.text[0])
        trace_writer_add(naming->writer, TRACE_MODULES, &row);
}

static void write_names(struct naming *naming, const struct request *request) {
    static const struct source_frame nameless = {.file = ""};
    const struct source_frame *frames = &nameless;
    size_t count = 1;
    struct symbolizer *symbolizer = module_symbolizer(request->place.module);
    if (symbolizer) {
        frames = symbolizer_find(symbolizer, request->place.offset, &count);
        note_refusal(naming, request->place.module, symbolizer_refused_file(symbolizer));
    } else {
        note_unreadable(naming, request->place.module);
    }
    if (symbolizer && !request->place.module->has_fingerprint)
        write_fingerprint(naming, request->place.module);
    size_t first = first_frame_of_program(module_code(request->place.module), frames, count);
    if (request->site)
        write_site(naming, request, &frames[count - 1]);
    else
        write_frames(naming, request, frames + first, count - first);
}

static void write_variable(struct naming *naming, const struct request *request) {
    struct symbolizer *symbolizer = module_symbolizer(request->place.module);
    char *name = symbolizer ? symbolizer_name_variable(symbolizer, request->place.offset) : NULL;
    if (name)
        trace_writer_add(naming->writer, TRACE_SITES,
                         &(struct trace_site){.id = request->site, .name = name});
    free(name);
}

static void tell_functions(const struct request *request) {
    struct place_functions *functions = &request->answer->functions;
    struct symbolizer *symbolizer = module_symbolizer(request->place.module);
    size_t count = 0;
    const struct source_frame *frames =
        symbolizer ? symbolizer_find(symbolizer, request->place.offset, &count) : NULL;
    while (count--) {
        const char *name = frames[count].function;
        char *fallback = name ? NULL : name_by_offset(request->place);
        name = name ? name : fallback;
        ARRAY_PUSH(functions, XXH3_64bits(name, strlen(name)));
        free(fallback);
    }
    functions->is_by_clang = symbolizer && symbolizer_is_by_clang(symbolizer);
    sem_post(&request->answer->is_given);
}

static void serve(struct naming *naming, const struct request *request) {
    if (request->job) {
        request->job(request->context);
        return;
    }
    if (request->forgets_symbols)
        module_forget_symbols(request->place.module);
    else if (request->is_variable)
        write_variable(naming, request);
    else if (request->location)
        write_names(naming, request);
    else if (request->answer)
        tell_functions(request);
    else
        module_symbolizer(request->place.module);
    module_release(request->place.module);
}

// False when it is time to finish.
static bool wait_for_request(struct naming *naming, struct request *request) {
    pthread_mutex_lock(&naming->lock);
    while (!naming->finishing && !naming->queue.count)
        pthread_cond_wait(&naming->changed, &naming->lock);
    bool found = !naming->finishing;
    if (found)
        *request = naming->queue.items[naming->taken++];
    if (naming->taken == naming->queue.count)
        naming->taken = naming->queue.count = 0;
    pthread_mutex_unlock(&naming->lock);
    return found;
}

static void *run(void *argument) {
    struct naming *naming = argument;
    helper_thread_lower_priority();
    for (struct request request; wait_for_request(naming, &request); naming->served++)
        serve(naming, &request);
    return NULL;
}

struct naming *naming_start(struct trace_writer *writer) {
    struct naming *naming = memory_zeroed(1, sizeof *naming);
    naming->writer = writer;
    helper_lock_init(&naming->lock);
    pthread_cond_init(&naming->changed, NULL);
    // Without a thread, everything is named at the end.
    naming->has_thread = helper_thread_start(&naming->thread, "weft-symbols", run, naming) == 0;
    return naming;
}

static void enqueue(struct naming *naming, struct request request) {
    if (!request.job)
        module_retain(request.place.module);
    pthread_mutex_lock(&naming->lock);
    naming->requested++;
    if (request.answer && !naming->has_thread)
        serve(naming, &request);
    else
        ARRAY_PUSH(&naming->queue, request);
    pthread_mutex_unlock(&naming->lock);
    pthread_cond_signal(&naming->changed);
}

void naming_prepare(void *naming, struct module *module) {
    enqueue(naming, (struct request){.place.module = module});
}

void naming_forget(struct naming *naming, struct module *module) {
    enqueue(naming, (struct request){.place.module = module, .forgets_symbols = true});
}

void naming_request(struct naming *naming, uint32_t location, struct code_place place) {
    enqueue(naming, (struct request){.location = location, .place = place});
}

void naming_request_site(struct naming *naming, uint32_t site, uint32_t location,
                         struct code_place place, char **name) {
    struct answer answer = {0};
    sem_init(&answer.is_given, 0, 0);
    enqueue(naming, (struct request){.location = location,
                                     .site = site,
                                     .place = place,
                                     .answer = name ? &answer : NULL});
    while (name && sem_wait(&answer.is_given) != 0) {
    }
    if (name)
        *name = answer.name;
    sem_destroy(&answer.is_given);
}

struct place_functions naming_ask_functions(struct naming *naming, struct code_place place) {
    struct answer answer = {0};
    sem_init(&answer.is_given, 0, 0);
    enqueue(naming, (struct request){.place = place, .answer = &answer});
    while (sem_wait(&answer.is_given) != 0) {
    }
    sem_destroy(&answer.is_given);
    return answer.functions;
}

void naming_request_variable(struct naming *naming, uint32_t site, struct code_place place) {
    enqueue(naming, (struct request){.site = site, .place = place, .is_variable = true});
}

void naming_request_job(struct naming *naming, void (*job)(void *context), void *context) {
    enqueue(naming, (struct request){.job = job, .context = context});
}

uint64_t naming_requested(const struct naming *naming) {
    return naming->requested;
}

uint64_t naming_served(const struct naming *naming) {
    return naming->has_thread ? naming->served : UINT64_MAX;
}

// The user is waiting now, and a thread cannot raise its priority again: the caller takes over.
void naming_finish(struct naming *naming) {
    pthread_mutex_lock(&naming->lock);
    naming->finishing = true;
    pthread_mutex_unlock(&naming->lock);
    pthread_cond_signal(&naming->changed);
    if (naming->has_thread)
        pthread_join(naming->thread, NULL);
    while (naming->taken < naming->queue.count)
        serve(naming, &naming->queue.items[naming->taken++]);
    ARRAY_FREE(&naming->queue);
    pthread_cond_destroy(&naming->changed);
    pthread_mutex_destroy(&naming->lock);
    free(naming);
}
