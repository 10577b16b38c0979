#include "record/drain/blocking_records.h"

#include "base/numbers.h"
#include "record/drain/records.h"
#include "record/sampling/sampled_time.h"
#include "record/sampling/script_stacks.h"
#include "record/unix_peer.h"
#include "trace/wait_objects.h"
#include "trace/wait_split.h"

enum {
    SHORTEST_BLOCK_NS = 2000, // a call that returns sooner has not been off the CPU
    LIKELY_BLOCK_NS = 50000,  // without the kernel's word, one that takes longer is taken to have
    MOST_NAMES = 200000,
    MOST_UNIX_PEERS = 200000,
};

#define IS_NAMED (UINT64_C(1) << 32)

static const uint8_t wait_kinds[32] = {
    [WIRE_ON_MUTEX] = WAIT_FOR_MUTEX,         [WIRE_ON_CONDITION] = WAIT_FOR_CONDITION,
    [WIRE_ON_SEMAPHORE] = WAIT_FOR_SEMAPHORE, [WIRE_ON_FUTEX] = WAIT_FOR_FUTEX,
    [WIRE_ON_BARRIER] = WAIT_FOR_BARRIER,     [WIRE_ON_THREAD] = WAIT_FOR_THREAD,
    [WIRE_ON_CHILD] = WAIT_FOR_CHILD,         [WIRE_ON_SIGNAL] = WAIT_FOR_SIGNAL,
    [WIRE_ON_TIME] = WAIT_FOR_TIME,           [WIRE_ON_RING] = WAIT_FOR_RING,
    [WIRE_ON_FILE] = WAIT_FOR_FILE,           [WIRE_ON_FILE_LOCK] = WAIT_FOR_FILE_LOCK,
    [WIRE_ON_PIPE] = WAIT_FOR_PIPE,           [WIRE_ON_EVENT] = WAIT_FOR_EVENT,
    [WIRE_ON_SOCKET] = WAIT_FOR_SOCKET,       [WIRE_ON_UNIX_SOCKET] = WAIT_FOR_SOCKET,
    [WIRE_ON_UNIX_PEER_OF] = WAIT_FOR_SOCKET};

// One thread's use of a name may be read before another's announcement of it, which then replaces
// the site's row. `name` is NULL for a use.
static uint32_t site_of_name(struct stream_context *context, uint64_t hash, const char *name) {
    struct call_subjects *subjects = &context->subjects;
    if (!hash)
        return 0;
    pthread_mutex_lock(&subjects->lock);
    uint64_t known = map_get(&subjects->sites_by_name, hash), site = known;
    struct trace_site row = {.id = (uint32_t)known, .name = name ? name : ""};
    if (!known && subjects->sites_by_name.count < MOST_NAMES)
        site = site_table_add(&context->sites, &row) | (name ? IS_NAMED : 0);
    else if (known && name && !(known & IS_NAMED))
        trace_writer_add(context->writer, TRACE_SITES, &row), site |= IS_NAMED;
    if (site != known)
        map_put(&subjects->sites_by_name, hash, site);
    if (!site && !subjects->site_of_others)
        subjects->site_of_others = site_table_add(
            &context->sites, &(struct trace_site){.name = "others, past the limit on names"});
    site = site ? site : subjects->site_of_others;
    pthread_mutex_unlock(&subjects->lock);
    return (uint32_t)site;
}

// Most threads use few descriptors, and then need not take the lock.
static uint32_t site_of_use(struct stream *stream, uint64_t hash) {
    struct recent_name *recent = &stream->call.recent_names[hash / 2 % RECENT_NAMES];
    if (recent->hash != hash)
        *recent = (struct recent_name){hash, site_of_name(stream->context, hash, NULL)};
    return recent->site;
}

// The kernel knows it only while both ends are open, and once the server has accepted.
static uint64_t peer_of(struct call_subjects *subjects, uint64_t inode, uint64_t given) {
    pthread_mutex_lock(&subjects->lock);
    uint64_t peer = given ? given : map_get(&subjects->unix_peers, inode);
    if (!peer || given) {
        peer = given ? given : unix_peer_of(inode);
        if (subjects->unix_peers.count > MOST_UNIX_PEERS)
            map_clear(&subjects->unix_peers);
        map_put(&subjects->unix_peers, inode, peer);
        if (peer && peer != UNIX_SOCKET_IS_GONE)
            map_put(&subjects->unix_peers, peer, inode);
    }
    pthread_mutex_unlock(&subjects->lock);
    return peer == UNIX_SOCKET_IS_GONE ? 0 : peer;
}

// In another pid namespace, tasks have other numbers than in the trace.
static uint64_t object_of_subject(struct stream *stream, union wire_subject subject) {
    const struct wire_image *image = &stream->identity.image;
    uint64_t id = subject.id, task = image->flags & WIRE_IMAGE_OWN_NAMESPACE ? 0 : id;
    switch (subject.kind) {
    case WIRE_ON_MUTEX ... WIRE_ON_BARRIER:
        return object_in_memory(subject.is_shared ? 0 : image->outer_pid, id);
    case WIRE_ON_THREAD:
    case WIRE_ON_CHILD:
        return object_of(OBJECT_END, task);
    case WIRE_ON_SIGNAL:
        return object_of(OBJECT_SIGNAL, id ? task : image->outer_pid);
    case WIRE_ON_START:
        return object_of(OBJECT_START, image->outer_pid);
    case WIRE_ON_FILE_LOCK ... WIRE_ON_UNIX_SOCKET:
        return object_of(OBJECT_DATA, id);
    case WIRE_ON_UNIX_PEER_OF:
        return object_of(OBJECT_DATA, object_id(peer_of(&stream->context->subjects, id, 0)));
    default:
        return 0;
    }
}

static void write_call(const struct stream *stream, struct trace_writer *writer, int64_t end_ns,
                       bool ended) {
    struct stream_context *context = stream->context;
    struct trace_blocking_call call = stream->call.row;
    enum wire_operation operation = stream->call.subject.operation;
    call.dur_ns = end_ns - call.time_ns;
    bool is_long = call.dur_ns >= (context->has_switches ? SHORTEST_BLOCK_NS : LIKELY_BLOCK_NS);
    if (!call.thread || !(is_long || call.kind == WAIT_FOR_THREAD || call.kind == WAIT_FOR_BARRIER))
        return;
    if (operation == WIRE_WRITES || operation == WIRE_AWAITS_ROOM)
        call.object = object_of_room(call.object);
    else if (operation == WIRE_WAKES && call.kind == WAIT_FOR_SOCKET)
        call.object = 0; // a connection is made by the kernel
    call.complete = stacks_reaches_entry(context->stacks.stacks, call.stack);
    trace_writer_add(writer, TRACE_BLOCKING_CALLS, &call);
    if (context->has_switches || !is_long ||
        !(context->shared->settings.flags & WIRE_RECORDS_WAITS))
        return;
    struct trace_wait rest, wait = {.time_ns = call.time_ns,
                                    .thread = call.thread,
                                    .dur_ns = call.dur_ns,
                                    .ended = ended,
                                    .stack = call.stack,
                                    .complete = call.complete,
                                    .origin = TRACE_WAIT_IS_CALL,
                                    .kind = call.kind,
                                    .target = call.target,
                                    .object = call.object,
                                    .also = call.also};
    bool is_split = wait_split_at_timeout(&wait, call.timeout_ns, &rest);
    trace_writer_add(writer, TRACE_WAITS, &wait);
    if (is_split)
        trace_writer_add(writer, TRACE_WAITS, &rest);
}

static void set_subject(struct stream *stream, union wire_subject subject) {
    stream->call.subject = subject;
    stream->call.row.kind = wait_kinds[subject.kind];
    stream->call.row.object = object_of_subject(stream, subject);
}

// A call that waited for any of several descriptors has its subject only now.
static void take_found(struct stream *stream, union wire_subject found, uint64_t name) {
    struct open_blocking_call *call = &stream->call;
    if (name)
        call->row.target = site_of_use(stream, name);
    if (!found.kind)
        return;
    if (call->row.kind && (found.kind == WIRE_ON_SIGNAL || found.kind == WIRE_ON_MUTEX))
        call->row.also = object_of_subject(stream, found);
    else
        set_subject(stream,
                    call->row.kind ? wire_subject_for(found, call->subject.operation) : found);
}

static void take_timeout(struct stream *stream, union wire_timeout timeout) {
    struct trace_blocking_call *call = &stream->call.row;
    int64_t ns = (int64_t)timeout.ns;
    call->timeout_ns =
        timeout.is_since_deadline ? max_i64(stream->time_ns - ns - call->time_ns, 1) : ns;
    if (call->timeout_ns && call->kind != WAIT_FOR_MUTEX) {
        call->kind = WAIT_FOR_TIME;
        call->object = call->target = 0;
    }
}

static void add_effect(struct stream *stream, uint64_t count) {
    struct trace_blocking_call *call = &stream->call.row;
    enum wire_operation operation = stream->call.subject.operation;
    if (operation == WIRE_WAKES && count && call->object)
        trace_writer_add(stream->context->writer, TRACE_WAKES,
                         &(struct trace_wake){call->time_ns, call->thread, .object = call->object});
    if (call->kind != WAIT_FOR_RING &&
        (operation < WIRE_READS || operation > WIRE_SYNCS || call->kind < WAIT_FOR_FILE))
        return;
    call->moves_bytes = 1;
    trace_writer_add(stream->context->writer, TRACE_IO_CALLS,
                     &(struct trace_io_call){call->time_ns, call->thread, call->target,
                                             stream->time_ns - call->time_ns, call->kind,
                                             operation == WIRE_READS    ? IO_READ
                                             : operation == WIRE_WRITES ? IO_WRITE
                                                                        : IO_SYNC,
                                             count, call->object});
}

static void end_call(struct stream *stream, const uint64_t *values) {
    if (!stream->call.row.thread)
        return;
    take_found(stream, (union wire_subject){.word = values[2]}, values[3]);
    take_timeout(stream, (union wire_timeout){.word = values[0]});
    add_effect(stream, values[1]);
    write_call(stream, stream->context->writer, stream->time_ns, true);
    stream->call.row.thread = 0;
}

// One that is still open was left by a signal handler, a longjmp or a cancellation.
static void begin_call(struct stream *stream, const uint64_t *values, uint32_t stack) {
    end_call(stream, (const uint64_t[4]){[2] = wire_subject_of(WIRE_ON_SIGNAL, 0).word});
    union wire_subject subject = {.word = values[0]};
    struct site_table *sites = &stream->context->sites;
    stream->call.row = (struct trace_blocking_call){
        .time_ns = stream->time_ns,
        .thread = stream->task.thread,
        .stack = stack,
        .target = subject.kind == WIRE_ON_RING      ? site_table_named(sites, 0, "io_uring")
                  : values[1]                       ? site_of_use(stream, values[1])
                  : subject.kind <= WIRE_ON_BARRIER ? lock_records_variable_at(stream, subject.id)
                                                    : 0};
    set_subject(stream, subject);
}

static void begin_call_with_stack(struct stream *stream, const struct record *record) {
    struct stream_context *context = stream->context;
    if ((union wire_subject){.word = record->values[1]}.has_scripts && context->sampled)
        script_stacks_add_own(sampled_time_scripts(context->sampled), OWN_CALL, stream->task.thread,
                              stream->time_ns, record->stack);
    begin_call(stream, record->values + 1,
               record->values[0]
                   ? live_stacks_add_frame(&context->stacks, record->stack, record->values[0],
                                           stream->identity.image.outer_pid)
                   : record->stack);
}

static void add_wake(struct stream *stream, const struct record *record) {
    union wire_subject subject = {.word = record->values[0]};
    struct trace_wake row = {stream->time_ns, stream->task.thread,
                             object_of_subject(stream, subject),
                             subject.operation == WIRE_RELEASES ? WAKE_RELEASES
                             : subject.operation == WIRE_CLOSES ? WAKE_CLOSES
                                                                : WAKE_SIGNALS,
                             record->stack};
    if (row.object)
        trace_writer_add(stream->context->writer, TRACE_WAKES, &row);
}

static void take_name(struct stream *stream, const struct record *record) {
    site_of_name(stream->context, record->values[0], record->text);
    if (record->values[1])
        peer_of(&stream->context->subjects, record->values[1], record->values[2]);
}

void blocking_records_take(struct stream *stream, const struct record *record) {
    if (record->kind == WIRE_BLOCKING_CALL)
        begin_call_with_stack(stream, record);
    else if (record->kind == WIRE_BARE_BLOCKING_CALL)
        begin_call(stream, record->values, 0);
    else if (record->kind == WIRE_BLOCKING_CALL_END)
        end_call(stream, record->values);
    else if (record->kind == WIRE_SUBJECT_NAME)
        take_name(stream, record);
    else
        add_wake(stream, record);
}

void blocking_records_add_reaping(struct stream *stream, uint64_t pid) {
    struct trace_blocking_call row = {
        stream->time_ns, stream->task.thread, .kind = WAIT_FOR_CHILD,
        .object = object_of_subject(stream, wire_subject_of(WIRE_ON_CHILD, pid))};
    if (row.object && !stream->call.row.thread)
        trace_writer_add(stream->context->writer, TRACE_BLOCKING_CALLS, &row);
}

void blocking_records_write_open(const struct stream *stream, struct trace_writer *writer,
                                 int64_t end_ns) {
    write_call(stream, writer, end_ns, false);
}

void call_subjects_free(struct call_subjects *subjects) {
    map_free(&subjects->sites_by_name);
    map_free(&subjects->unix_peers);
}
