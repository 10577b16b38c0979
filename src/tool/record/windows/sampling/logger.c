#include "record/windows/sampling/logger.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "os/host.h"
#include "record/etw/translator.h"
#include "record/windows/sampling/logger_control.h"
#include "record/windows/sampling/remote_images.h"

#include <evntcons.h>
#include <evntrace.h>

enum { MOST_HELD_BYTES = 128 << 20, FIRST_RECORD_MS = 3000, LAST_RECORD_MS = 10000 };
// The bounds of Windows' profiling timer, and where it stands unless it is set.
enum { SHORTEST_INTERVAL = 1221, LONGEST_INTERVAL = 10000000, USUAL_INTERVAL = 10000 };

struct logger {
    uint32_t former_interval;
    TRACEHANDLE consumer;
    pthread_t thread;
    HANDLE has_records, has_begun, has_ended; // events
    bool is_confirmed;

    pthread_mutex_t lock; // for all below
    bool is_wanted;
    struct etw_translator *translator;
};

static char *find_image(const char *nt_path, struct code_mapping *mapping) {
    (void)mapping; // the process may be gone by now, so the file at that path has to do
    return path_of_nt_path(nt_path);
}

static void WINAPI take_record(EVENT_RECORD *event) {
    struct logger *logger = event->UserContext;
    const EVENT_HEADER *header = &event->EventHeader;
    struct etw_record record = {.ticks = (uint64_t)header->TimeStamp.QuadPart,
                                .provider = header->ProviderId.Data1,
                                .cpu = (uint16_t)GetEventProcessorIndex(event),
                                .size = event->UserDataLength,
                                .opcode = header->EventDescriptor.Opcode,
                                .version = header->EventDescriptor.Version,
                                .payload = event->UserData};
    if (!logger->is_confirmed && etw_decode(&record).kind > ETW_DAMAGED) {
        logger->is_confirmed = true;
        SignalObjectAndWait(logger->has_records, logger->has_begun, INFINITE, FALSE);
    }
    pthread_mutex_lock(&logger->lock);
    if (logger->is_wanted)
        etw_translator_take(logger->translator, &record);
    pthread_mutex_unlock(&logger->lock);
}

static void *run(void *argument) {
    struct logger *logger = argument;
    ProcessTrace(&logger->consumer, 1, NULL, NULL);
    SetEvent(logger->has_ended);
    return NULL;
}

static struct etw_translator *create_translator(const struct sampler_options *options) {
    LARGE_INTEGER frequency;
    QueryPerformanceFrequency(&frequency);
    uint32_t interval = logger_interval();
    return etw_translator_create(&(struct etw_setup){
        .sampling = *options,
        .ticks_per_second = (uint64_t)frequency.QuadPart,
        .cpu_count = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS),
        .period_ns = (int64_t)(interval ? interval : USUAL_INTERVAL) * LOGGER_INTERVAL_NS,
        .most_held_bytes = MOST_HELD_BYTES,
        .find_image = find_image});
}

static bool start_reading(struct logger *logger, const struct sampler_options *options) {
    wchar_t name[LOGGER_NAME_UNITS];
    logger_name(GetCurrentProcessId(), name);
    EVENT_TRACE_LOGFILEW source = {.LoggerName = name,
                                   .ProcessTraceMode = PROCESS_TRACE_MODE_REAL_TIME |
                                                       PROCESS_TRACE_MODE_EVENT_RECORD |
                                                       PROCESS_TRACE_MODE_RAW_TIMESTAMP,
                                   .EventRecordCallback = take_record,
                                   .Context = logger};
    logger->consumer = OpenTraceW(&source);
    if (logger->consumer == INVALID_PROCESSTRACE_HANDLE)
        return false;
    logger->translator = create_translator(options);
    if (helper_thread_start(&logger->thread, "weft-sampler", run, logger) == 0)
        return true;
    CloseTrace(logger->consumer);
    etw_translator_finish(logger->translator);
    logger->translator = NULL;
    return false;
}

// The session's first records list what is running, so they come while the program is suspended.
static bool records_arrive(struct logger *logger) {
    logger_flush(GetCurrentProcessId());
    HANDLE events[] = {logger->has_records, logger->has_ended};
    return WaitForMultipleObjects(COUNT_OF(events), events, FALSE, FIRST_RECORD_MS) ==
           WAIT_OBJECT_0;
}

struct logger *logger_open(const struct sampler_options *options, struct guardian *guardian,
                           struct error *error) {
    struct logger *logger = memory_zeroed(1, sizeof *logger);
    pthread_mutex_init(&logger->lock, NULL);
    logger->has_records = CreateEventW(NULL, TRUE, FALSE, NULL);
    logger->has_begun = CreateEventW(NULL, TRUE, FALSE, NULL);
    logger->has_ended = CreateEventW(NULL, TRUE, FALSE, NULL);
    logger->former_interval = logger_interval();
    guardian_note_logger(guardian, logger->former_interval);
    uint32_t interval = max_u64(LONGEST_INTERVAL / options->hz, SHORTEST_INTERVAL);
    bool has_stacks;
    if (logger_start(GetCurrentProcessId(), interval, options->waits, &has_stacks, error)) {
        bool delivers = start_reading(logger, options) && records_arrive(logger);
        if (delivers && has_stacks)
            return logger;
        error_set(error, "the kernel logger delivers no %s", delivers ? "stacks" : "events");
    }
    logger_close(logger);
    return NULL;
}

void logger_begin(struct logger *logger) {
    pthread_mutex_lock(&logger->lock);
    logger->is_wanted = true;
    pthread_mutex_unlock(&logger->lock);
    SetEvent(logger->has_begun);
}

void logger_pause(struct logger *logger, struct trace_writer *unfinished) {
    pthread_mutex_lock(&logger->lock);
    etw_translator_write_open(logger->translator, unfinished);
}

void logger_resume(struct logger *logger) {
    pthread_mutex_unlock(&logger->lock);
}

void logger_close(struct logger *logger) {
    uint64_t lost = logger_stop(GetCurrentProcessId(), logger->former_interval);
    if (logger->translator) {
        SetEvent(logger->has_begun);
        WaitForSingleObject(logger->has_ended, LAST_RECORD_MS);
        CloseTrace(logger->consumer);
        pthread_join(logger->thread, NULL);
        etw_translator_lost(logger->translator, lost);
        etw_translator_finish(logger->translator);
    }
    CloseHandle(logger->has_records);
    CloseHandle(logger->has_begun);
    CloseHandle(logger->has_ended);
    pthread_mutex_destroy(&logger->lock);
    free(logger);
}
