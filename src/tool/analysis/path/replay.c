#include "analysis/path/replay.h"

#include "analysis/path/replay_events.h"
#include "base/numbers.h"
#include "trace/wait_objects.h"

#include <math.h>

enum {
    RECENT_RUNNING_NS = 50000000,
    MOST_UNREAD_WRITES = 1 << 18,
    LONGEST_TURN = 4, // times the wait that was recorded
};

#define EACH_OUTCOME(k, replay) for (size_t k = 0; (k) < (replay)->width; (k)++)

// A `struct outcomes` here is mostly a moment: when it would come, from the subject's start.
struct replayed_thread {
    int64_t time_ns; // up to which it has been replayed
    struct outcomes now;
    struct outcomes floor; // its last dependency, before which no saving can take it
    struct outcomes owed;  // savings that did not fit since then
    struct outcomes at_wait, children_end, helpers_done;
    struct outcomes recent; // what would become of the next
    double recent_ns;       // of its running time
    int64_t resumed_ns;
    uint32_t client; // the last that gave it work
    uint32_t creator, barrier_round;
    change_set own, in_zone, in_wait;
    bool is_blocked, is_preempted;
};

struct unread_write {
    struct outcomes at;
    uint64_t bytes;
    uint32_t next; // from 1
};

struct pending_wake {
    struct outcomes at; // when the wait could end
    uint32_t waker, wakers_client;
    bool is_for_turn;
};

struct barrier {
    struct outcomes arrived, opened;
    uint32_t round;
};

struct replay {
    struct slices *slices;
    struct slice *slice;
    struct changes *changes;
    int64_t start_ns;
    size_t width;
    struct outcomes kept[1 << MOST_CHANGES]; // the share of time that is left, by change_set
    ARRAY(struct replayed_thread) threads;
    ARRAY(struct unread_write) writes;
    ARRAY(struct barrier) barriers;
    ARRAY(struct pending_wake) wakes; // in this slice
    struct map wake_numbers;          // by the index of the wait
    uint32_t unused_write;
    struct map thread_numbers, barrier_numbers, last_releases, ended_processes;
    struct map channels; // the numbers of the first and the last unread write
};

static void work_out_shares(struct replay *replay) {
    const struct changes *changes = replay->changes;
    for (size_t set = 0; set < (size_t)1 << changes->count; set++) {
        EACH_OUTCOME(k, replay) {
            double saving = 0;
            for (size_t i = 0; i < changes->count; i++)
                if (set >> i & 1 && (!changes->are_apart || i == k))
                    saving = fmax(saving, changes->all[i].saving);
            replay->kept[set].ns[k] = 1 - saving;
        }
    }
}

static void begin_wait(struct replay *replay, struct replayed_thread *thread,
                       const struct slice_wait *wait) {
    thread->is_preempted = wait->is_preempted;
    thread->is_blocked = !wait->is_preempted;
    thread->at_wait = thread->now;
    bool is_transfer = wait->kind == WAIT_FOR_FILE || wait->kind == WAIT_FOR_SOCKET;
    thread->in_wait =
        changes_of_stack(replay->changes, replay->slices->trace, wait->stack) |
        changes_of_name(replay->changes, is_transfer ? target_of_wait(replay->slices, wait) : NULL);
}

// Nothing has happened to a thread that is met for the first time, so it is as it was at the start.
// The pointer lasts until the next call.
static struct replayed_thread *thread_of(struct replay *replay, uint32_t id, int64_t time_ns) {
    size_t number = map_get(&replay->thread_numbers, id);
    if (number)
        return &replay->threads.items[number - 1];
    int64_t since_ns = min_i64(
        max_i64(replay->start_ns, trace_thread(replay->slices->trace, id)->start_ns), time_ns);
    struct replayed_thread thread = {
        .time_ns = since_ns,
        .own = changes_of_thread(replay->changes, replay->slices, id),
        .in_zone = changes_of_nest(replay->changes, replay->slices,
                                   slice_nest_at(replay->slice, id, time_ns - 1))};
    EACH_OUTCOME(k, replay)
    thread.now.ns[k] = thread.floor.ns[k] = (double)(since_ns - replay->start_ns);
    const struct slice_wait *wait = slice_wait_before(replay->slice, id, time_ns);
    if (wait && wait->end_ns >= time_ns)
        begin_wait(replay, &thread, wait);
    ARRAY_PUSH(&replay->threads, thread);
    map_put(&replay->thread_numbers, id, replay->threads.count);
    return ARRAY_LAST(&replay->threads);
}

static void run(struct replay *replay, struct replayed_thread *thread, double dur_ns) {
    const struct outcomes *kept = &replay->kept[thread->own | thread->in_zone];
    double fading = thread->recent_ns > RECENT_RUNNING_NS ? 0.5 : 1;
    thread->recent_ns = thread->recent_ns * fading + dur_ns;
    EACH_OUTCOME(k, replay) {
        double paid_ns = fmin(thread->owed.ns[k], dur_ns * kept->ns[k]);
        thread->owed.ns[k] -= paid_ns;
        thread->now.ns[k] += dur_ns * kept->ns[k] - paid_ns;
        thread->recent.ns[k] = thread->recent.ns[k] * fading + dur_ns * kept->ns[k];
    }
}

// A thread that needs less of a CPU waits less for one.
static struct replayed_thread *advance(struct replay *replay, uint32_t id, int64_t time_ns) {
    struct replayed_thread *thread = thread_of(replay, id, time_ns);
    if (time_ns <= thread->time_ns)
        return thread;
    double dur_ns = (double)(time_ns - thread->time_ns);
    thread->time_ns = time_ns;
    const struct outcomes *kept = &replay->kept[thread->own | thread->in_zone | thread->in_wait];
    if (!thread->is_blocked && !thread->is_preempted) {
        run(replay, thread, dur_ns);
        return thread;
    }
    EACH_OUTCOME(k, replay)
    thread->now.ns[k] +=
        dur_ns * (thread->is_blocked      ? kept->ns[k]
                  : thread->recent_ns > 0 ? fmax(thread->recent.ns[k] / thread->recent_ns, 0)
                                          : 1);
    return thread;
}

// For time that is known to have been spent in something only afterwards.
static void save(struct replay *replay, struct replayed_thread *thread, change_set set,
                 int64_t dur_ns, bool is_sample) {
    change_set already = thread->own | thread->in_zone;
    EACH_OUTCOME(k, replay) {
        double saved_ns =
            (double)dur_ns * (replay->kept[already].ns[k] - replay->kept[already | set].ns[k]);
        double at_once_ns = fmin(saved_ns, fmax(thread->now.ns[k] - thread->floor.ns[k], 0));
        thread->now.ns[k] -= at_once_ns;
        if (!is_sample)
            continue;
        thread->owed.ns[k] += saved_ns - at_once_ns;
        thread->recent.ns[k] -= saved_ns;
    }
}

static void take_later(const struct replay *replay, struct outcomes *moment,
                       const struct outcomes *other) {
    EACH_OUTCOME(k, replay)
    moment->ns[k] = fmax(moment->ns[k], other->ns[k]);
}

static void depend(const struct replay *replay, struct replayed_thread *thread,
                   const struct outcomes *other) {
    take_later(replay, &thread->now, other);
    take_later(replay, &thread->floor, other);
}

// A lock is known to have been held since its last release, as far as somebody has been waiting.
static void take_wake(struct replay *replay, const struct replay_event *event) {
    const struct slice_wait *wait = &replay->slice->waits.items[event->index];
    struct replayed_thread *waker = advance(replay, event->thread, event->time_ns);
    change_set set = event->is_for_turn
                         ? changes_of_name(replay->changes, target_of_wait(replay->slices, wait))
                         : 0;
    if (set) {
        int64_t since_ns =
            max_i64((int64_t)map_get(&replay->last_releases, event->object),
                    max_i64(max_i64(wait->start_ns, waker->resumed_ns), replay->start_ns));
        save(replay, waker, set, max_i64(event->time_ns - since_ns, 0), false);
        map_put(&replay->last_releases, event->object, (uint64_t)event->time_ns);
    }
    struct pending_wake wake = {waker->now, event->thread, waker->client, event->is_for_turn};
    // What lies between the wake and the end of the wait stays as it is.
    EACH_OUTCOME(k, replay)
    wake.at.ns[k] += (double)(wait->end_ns - event->time_ns);
    ARRAY_PUSH(&replay->wakes, wake);
    map_put(&replay->wake_numbers, event->index, replay->wakes.count);
}

static bool is_for_work(const struct slice_wait *wait) {
    return wait->kind == WAIT_FOR_CONDITION || wait->kind == WAIT_FOR_SEMAPHORE ||
           wait->kind == WAIT_FOR_FUTEX;
}

// Of the threads that one has given work to, only the last to be done may signal. Its wait is for
// all of them, though.
static void note_work_done(struct replay *replay, const struct replayed_thread *thread) {
    size_t client = map_get(&replay->thread_numbers, thread->client);
    if (client)
        take_later(replay, &replay->threads.items[client - 1].helpers_done, &thread->now);
}

// A wake from before the subject's start comes when it came. A thread that gets to a lock much
// earlier finds it free.
static void take_resume(struct replay *replay, struct replayed_thread *thread,
                        const struct replay_event *event) {
    const struct slice_wait *wait = &replay->slice->waits.items[event->index];
    size_t number = map_remove(&replay->wake_numbers, event->index);
    const struct pending_wake *wake = number ? &replay->wakes.items[number - 1] : NULL;
    double longest_ns = wake && wake->is_for_turn
                            ? LONGEST_TURN * (double)(wait->end_ns - wait->start_ns)
                            : INFINITY;
    if (event->count && thread->is_blocked) {
        EACH_OUTCOME(k, replay) {
            double at_ns = wake ? wake->at.ns[k] : (double)(event->time_ns - replay->start_ns);
            thread->now.ns[k] =
                fmax(thread->at_wait.ns[k], fmin(at_ns, thread->at_wait.ns[k] + longest_ns));
        }
        if (wake && !wake->is_for_turn && is_for_work(wait)) {
            if (wake->wakers_client == event->thread)
                take_later(replay, &thread->now, &thread->helpers_done);
            else
                thread->client = wake->waker;
        }
        thread->floor = thread->now;
        thread->resumed_ns = event->time_ns;
    }
    thread->is_blocked = thread->is_preempted = false;
    thread->in_wait = 0;
}

static void take_write(struct replay *replay, const struct replayed_thread *thread,
                       const struct replay_event *event) {
    uint32_t number = replay->unused_write;
    if (!number && replay->writes.count == MOST_UNREAD_WRITES)
        return;
    if (number) {
        replay->unused_write = replay->writes.items[number - 1].next;
    } else {
        ARRAY_EXTEND(&replay->writes, replay->writes.count + 1);
        number = (uint32_t)replay->writes.count;
    }
    replay->writes.items[number - 1] = (struct unread_write){thread->now, event->count, 0};
    uint64_t queue = map_get(&replay->channels, event->object);
    if (queue)
        replay->writes.items[(uint32_t)queue - 1].next = number;
    map_put(&replay->channels, event->object,
            map_pair_key(queue ? (uint32_t)(queue >> 32) : number, number));
}

static void take_read(struct replay *replay, struct replayed_thread *thread,
                      const struct replay_event *event) {
    uint64_t queue = map_get(&replay->channels, event->object), bytes = event->count;
    uint32_t first = (uint32_t)(queue >> 32);
    while (first && bytes) {
        struct unread_write *write = &replay->writes.items[first - 1];
        uint64_t taken = min_u64(bytes, write->bytes);
        depend(replay, thread, &write->at);
        bytes -= taken;
        if ((write->bytes -= taken))
            break;
        uint32_t next = write->next;
        write->next = replay->unused_write;
        replay->unused_write = first;
        first = next;
    }
    map_put(&replay->channels, event->object, first ? map_pair_key(first, (uint32_t)queue) : 0);
}

// The first to leave closes the round. Others may arrive for the next before the last has left.
static void take_barrier(struct replay *replay, struct replayed_thread *thread,
                         const struct replay_event *event) {
    if (!map_get(&replay->barrier_numbers, event->object)) {
        ARRAY_PUSH(&replay->barriers, (struct barrier){0});
        map_put(&replay->barrier_numbers, event->object, replay->barriers.count);
    }
    struct barrier *barrier =
        &replay->barriers.items[map_get(&replay->barrier_numbers, event->object) - 1];
    if (event->kind == EVENT_ARRIVE) {
        take_later(replay, &barrier->arrived, &thread->now);
        thread->barrier_round = barrier->round;
        return;
    }
    if (thread->barrier_round == barrier->round) {
        barrier->opened = barrier->arrived;
        barrier->round++;
    }
    depend(replay, thread, &barrier->opened);
}

static void take_spawn(struct replay *replay, const struct replayed_thread *maker,
                       const struct replay_event *event) {
    struct outcomes at = maker->now;
    uint32_t creator = lifetimes_before_exec(&replay->slices->lifetimes, event->index)
                           ? maker->creator
                           : event->thread;
    struct replayed_thread *thread = thread_of(replay, event->index, event->time_ns);
    thread->now = thread->floor = thread->at_wait = at;
    thread->creator = thread->client = creator;
}

static void take_exit(struct replay *replay, const struct replayed_thread *thread,
                      const struct replay_event *event) {
    const struct trace *trace = replay->slices->trace;
    size_t creator = map_get(&replay->thread_numbers, thread->creator);
    uint32_t pid = trace_process(trace, trace_thread(trace, event->thread)->process)->pid;
    if (event->count)
        map_put(&replay->ended_processes, object_of(OBJECT_END, pid),
                (size_t)(thread - replay->threads.items) + 1);
    else if (creator)
        take_later(replay, &replay->threads.items[creator - 1].children_end, &thread->now);
    if (!event->count)
        note_work_done(replay, thread);
}

static void take_event(struct replay *replay, const struct replay_event *event) {
    const struct slice *slice = replay->slice;
    if (event->kind == EVENT_WAKE) {
        take_wake(replay, event);
        return;
    }
    struct replayed_thread *thread = advance(replay, event->thread, event->time_ns);
    size_t child = event->kind == EVENT_REAP ? map_get(&replay->ended_processes, event->object) : 0;
    switch (event->kind) {
    case EVENT_SAMPLE:
        save(replay, thread,
             changes_of_stack(replay->changes, replay->slices->trace,
                              slice->samples.items[event->index].stack),
             slice->samples.items[event->index].weight_ns, true);
        break;
    case EVENT_ZONE:
        thread->in_zone =
            changes_of_nest(replay->changes, replay->slices, slice->zones.items[event->index].nest);
        break;
    case EVENT_WAIT:
        if (is_for_work(&slice->waits.items[event->index]) ||
            slice->waits.items[event->index].kind == WAIT_FOR_SIGNAL)
            note_work_done(replay, thread);
        begin_wait(replay, thread, &slice->waits.items[event->index]);
        break;
    case EVENT_RESUME:
        take_resume(replay, thread, event);
        break;
    case EVENT_WRITE:
        take_write(replay, thread, event);
        break;
    case EVENT_READ:
        take_read(replay, thread, event);
        break;
    case EVENT_ARRIVE:
    case EVENT_LEAVE:
        take_barrier(replay, thread, event);
        break;
    case EVENT_SPAWN:
        take_spawn(replay, thread, event);
        break;
    case EVENT_EXIT:
        take_exit(replay, thread, event);
        break;
    default:
        depend(replay, thread,
               child                       ? &replay->threads.items[child - 1].now
               : event->kind == EVENT_JOIN ? &thread->children_end
                                           : &thread->now);
    }
}

static void replay_free(struct replay *replay) {
    ARRAY_FREE(&replay->threads);
    ARRAY_FREE(&replay->writes);
    ARRAY_FREE(&replay->barriers);
    ARRAY_FREE(&replay->wakes);
    struct map *maps[] = {&replay->thread_numbers, &replay->barrier_numbers,
                          &replay->last_releases,  &replay->ended_processes,
                          &replay->channels,       &replay->wake_numbers};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
}

struct outcomes replay_subject(struct slices *slices, const struct subject *subject,
                               struct changes *changes) {
    struct replay replay = {.slices = slices,
                            .slice = slice_at(slices, subject->start_ns),
                            .changes = changes,
                            .start_ns = subject->start_ns,
                            .width = changes->are_apart ? changes->count : 1};
    work_out_shares(&replay);
    int64_t end_ns = subject->start_ns + subject->dur_ns;
    for (int64_t time_ns = subject->start_ns; time_ns <= end_ns; time_ns = replay.slice->to_ns) {
        size_t count;
        replay.slice = slice_at(slices, time_ns);
        replay.wakes.count = 0;
        map_clear(&replay.wake_numbers);
        const struct replay_event *events = replay_events_of(slices, replay.slice, &count);
        for (size_t i = PARTITION_POINT(at, 0, count, events[at].time_ns < time_ns);
             i < count && events[i].time_ns <= end_ns; i++)
            take_event(&replay, &events[i]);
    }
    struct outcomes outcomes = advance(&replay, subject->thread, end_ns)->now;
    EACH_OUTCOME(k, &replay)
    outcomes.ns[k] = fmin(fmax(outcomes.ns[k], 0), (double)subject->dur_ns);
    replay_free(&replay);
    return outcomes;
}
