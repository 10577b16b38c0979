#include "server/readers.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "os/os.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { READER_COUNT = READER_OF_ANYTHING + 3, KEPT_STOPS = 64 };

// A stop comes on another connection than its request, and so may overtake it.
struct stop {
    char channel[64];
    int64_t turn;
};

struct readers {
    const char *path;
    pthread_mutex_t opening; // for the next
    struct reader original;  // of the latest version and view; nothing reads through it
    pthread_mutex_t lock;
    pthread_cond_t returned;
    struct reader all[READER_COUNT];
    struct job *jobs;
    struct stop stops[KEPT_STOPS]; // the latest, as a ring
    size_t stop_count;
    struct file_facts seen;
    uint64_t version;
    bool is_closing;
};

void job_limit(struct job *job, int64_t duration_ns) {
    job->deadline_ns = (int64_t)os_clock_ns() + min_i64(duration_ns, INT64_MAX / 2);
}

static bool is_given_up(void *context) {
    struct job *job = context;
    job->is_overdue |= job->deadline_ns && (int64_t)os_clock_ns() > job->deadline_ns;
    return job->is_overdue || job->is_superseded;
}

void job_watch(struct job *job, struct trace *trace) {
    trace_interrupt_when(trace, is_given_up, job);
}

void kept_profile_free(struct kept_profile *profile) {
    free(profile->question);
    call_tree_free(&profile->tree);
    *profile = (struct kept_profile){0};
}

static void close_reader(struct reader *reader) {
    kept_profile_free(&reader->profile);
    layer_outlines_free(&reader->layers);
    if (reader->trace)
        trace_close(reader->trace);
    reader->trace = NULL;
    free(reader->view_name);
    reader->view_name = NULL;
}

static bool is_up_to_date(const struct reader *reader, uint64_t version, const struct job *job) {
    return reader->trace && reader->version == version &&
           strcmp(reader->view_name, job->view_name) == 0;
}

static void give_trace(struct reader *reader, struct trace *trace, uint64_t version,
                       const struct job *job) {
    reader->layers.cache.trace = reader->trace = trace;
    reader->version = version;
    reader->view_name = string_copy(job->view_name);
}

static bool bring_up_to_date(struct readers *readers, struct reader *reader, uint64_t version,
                             const struct job *job, struct error *error) {
    if (is_up_to_date(reader, version, job))
        return true;
    close_reader(reader);
    struct reader *original = &readers->original;
    pthread_mutex_lock(&readers->opening);
    if (!is_up_to_date(original, version, job)) {
        close_reader(original);
        give_trace(original, trace_open(readers->path, error), version, job);
        if (original->trace)
            frame_view_apply(&job->view, original->trace);
    }
    give_trace(reader, original->trace ? trace_share(original->trace) : NULL, version, job);
    pthread_mutex_unlock(&readers->opening);
    return reader->trace != NULL;
}

struct readers *readers_open(const char *path, struct error *error) {
    struct readers *readers = memory_zeroed(1, sizeof *readers);
    readers->path = path;
    pthread_mutex_init(&readers->opening, NULL);
    pthread_mutex_init(&readers->lock, NULL);
    pthread_cond_init(&readers->returned, NULL);
    if (bring_up_to_date(readers, &readers->all[READER_OF_TRACKS], readers_refresh(readers),
                         &(struct job){.view_name = ""}, error))
        return readers;
    readers_close(readers);
    return NULL;
}

void readers_interrupt(struct readers *readers) {
    pthread_mutex_lock(&readers->lock);
    readers->is_closing = true;
    for (struct job *job = readers->jobs; job; job = job->next)
        job->is_superseded = true;
    while (readers->jobs)
        pthread_cond_wait(&readers->returned, &readers->lock);
    pthread_mutex_unlock(&readers->lock);
}

void readers_close(struct readers *readers) {
    for (size_t i = 0; i < READER_COUNT; i++)
        close_reader(&readers->all[i]);
    close_reader(&readers->original);
    pthread_mutex_destroy(&readers->opening);
    pthread_mutex_destroy(&readers->lock);
    pthread_cond_destroy(&readers->returned);
    free(readers);
}

static bool is_same_file(const struct file_facts *a, const struct file_facts *b) {
    return a->number == b->number && a->size == b->size && a->modified_ns == b->modified_ns;
}

// A file that is gone or empty is no new version: the open copies are all that there is to show.
uint64_t readers_refresh(struct readers *readers) {
    struct file_facts facts;
    pthread_mutex_lock(&readers->lock);
    if (path_describe(readers->path, &facts) && facts.size &&
        !is_same_file(&facts, &readers->seen)) {
        readers->seen = facts;
        readers->version++;
    }
    uint64_t version = readers->version;
    pthread_mutex_unlock(&readers->lock);
    return version;
}

void readers_stop(struct readers *readers, const char *channel, int64_t turn) {
    pthread_mutex_lock(&readers->lock);
    for (struct job *job = readers->jobs; job && *channel; job = job->next)
        if (strcmp(job->channel, channel) == 0 && job->turn < turn)
            job->is_superseded = true;
    struct stop *stop = &readers->stops[readers->stop_count++ % KEPT_STOPS];
    snprintf(stop->channel, sizeof stop->channel, "%s", channel);
    stop->turn = turn;
    pthread_cond_broadcast(&readers->returned);
    pthread_mutex_unlock(&readers->lock);
}

static void enlist(struct readers *readers, struct job *job) {
    for (size_t i = 0; i < KEPT_STOPS && *job->channel; i++)
        if (strcmp(readers->stops[i].channel, job->channel) == 0 &&
            job->turn < readers->stops[i].turn)
            job->is_superseded = true;
    for (struct job *other = readers->jobs; other && *job->channel; other = other->next)
        if (strcmp(other->channel, job->channel) == 0)
            (other->turn > job->turn ? job : other)->is_superseded = true;
    job->next = readers->jobs;
    readers->jobs = job;
    pthread_cond_broadcast(&readers->returned);
}

static void unlist(struct readers *readers, const struct job *job) {
    struct job **link = &readers->jobs;
    while (*link != job)
        link = &(*link)->next;
    *link = job->next;
    pthread_cond_broadcast(&readers->returned);
}

static struct reader *find_free(struct readers *readers, enum reader_kind kind) {
    size_t end = kind == READER_OF_ANYTHING ? READER_COUNT : kind + 1;
    for (size_t i = kind; i < end; i++)
        if (!readers->all[i].is_lent)
            return &readers->all[i];
    return NULL;
}

struct reader *readers_take(struct readers *readers, enum reader_kind kind, struct job *job,
                            struct error *error) {
    pthread_mutex_lock(&readers->lock);
    if (readers->is_closing) {
        pthread_mutex_unlock(&readers->lock);
        error_set(error, "weft view is stopping");
        return NULL;
    }
    enlist(readers, job);
    struct reader *reader = NULL;
    while (!job->is_superseded && !(reader = find_free(readers, kind)))
        pthread_cond_wait(&readers->returned, &readers->lock);
    if (!reader) {
        unlist(readers, job);
        pthread_mutex_unlock(&readers->lock);
        error_set(error, "a later request took this one's place");
        return NULL;
    }
    reader->is_lent = true;
    uint64_t version = readers->version;
    pthread_mutex_unlock(&readers->lock);
    if (!bring_up_to_date(readers, reader, version, job, error)) {
        readers_give_back(readers, reader, job);
        return NULL;
    }
    job_watch(job, reader->trace);
    return reader;
}

void readers_give_back(struct readers *readers, struct reader *reader, struct job *job) {
    if (reader->trace)
        trace_interrupt_when(reader->trace, NULL, NULL);
    if (job->is_superseded) // what it kept may be cut short
        layer_outlines_free(&reader->layers);
    pthread_mutex_lock(&readers->lock);
    unlist(readers, job);
    INVARIANT(reader->is_lent);
    reader->is_lent = false;
    pthread_mutex_unlock(&readers->lock);
}
