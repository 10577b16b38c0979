#include "record/windows/sampling/watched_threads.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/utf16.h"
#include "os/windows/ntdll.h"
#include "record/tasks/observed_threads.h"
#include "record/windows/lifetimes.h"

#define SEARCH_INTERVAL_NS (4 * NS_PER_MS)
#define UPKEEP_INTERVAL_NS (20 * NS_PER_MS)
#define LONGEST_UPKEEP_INTERVAL_NS (500 * NS_PER_MS)
// Being suspended takes a thread fewer cycles than this.
#define LEAST_RUN_NS (20 * NS_PER_US)
// Without cycles, a thread is looked at until it has shown no sign of running for this long.
#define WAKEFUL_NS (100 * NS_PER_MS)
#define TIMES_INTERVAL_NS (5 * NS_PER_MS)

enum { IDLE_TIME_PER_PAUSE = 16 };
enum {
    THREAD_RIGHTS =
        SYNCHRONIZE | THREAD_QUERY_INFORMATION | THREAD_GET_CONTEXT | THREAD_SUSPEND_RESUME
};

struct watched_thread {
    struct remote_thread remote;
    uint32_t id;
    struct cpu_account account;
    int64_t cpu_ns, kernel_ns; // its clocks as last read; cycles count all in the first
    int64_t ran_ns, next_times_ns, next_upkeep_ns;
};

struct watched_process {
    struct watch_context *context;
    struct remote_images images;
    ARRAY(struct watched_thread) threads;
    HANDLE newest_thread; // the system lists them in order of creation
    int64_t next_search_ns;
    int64_t seen_ns;  // the CPU time of the threads that are finished, or that needs no account
    int64_t found_ns; // when it was attached to, or 0 if it is followed from its start
};

static NTSTATUS(NTAPI *get_next_thread)(HANDLE process, HANDLE thread, ACCESS_MASK rights,
                                        ULONG attributes, ULONG flags, HANDLE *next);
static HRESULT(WINAPI *get_description)(HANDLE thread, wchar_t **description);

static int64_t cycles_ns(const struct watch_context *context, const struct watched_thread *thread) {
    ULONG64 cycles = 0;
    QueryThreadCycleTime(thread->remote.handle, &cycles);
    return (int64_t)((double)cycles * context->ns_per_cycle);
}

// What it did before the attachment is no part of the recording.
static void skip_past(struct watched_process *process, struct watched_thread *thread) {
    FILETIME unused, kernel = {0}, user = {0};
    GetThreadTimes(thread->remote.handle, &unused, &unused, &kernel, &user);
    bool has_cycles = process->context->ns_per_cycle;
    thread->cpu_ns = has_cycles ? cycles_ns(process->context, thread) : duration_ns_of(user);
    thread->kernel_ns = has_cycles ? 0 : duration_ns_of(kernel);
    process->seen_ns -= thread->cpu_ns + thread->kernel_ns;
}

static void add_thread(struct watched_process *process, HANDLE handle) {
    struct watch_context *context = process->context;
    struct task_id task = {process->images.pid, GetThreadId(handle)};
    int64_t now_ns = watch_now_ns(context),
            start_ns = now_ns - age_ns_of(thread_creation_time(handle));
    bool is_older = process->found_ns && start_ns < process->found_ns;
    struct watched_thread thread = {
        .remote = {.handle = handle, .tid = task.tid, .images = &process->images},
        .id = observed_thread_started(context->options.tasks, task,
                                      is_older ? process->found_ns : start_ns),
        .ran_ns = now_ns};
    if (is_older)
        skip_past(process, &thread);
    ARRAY_PUSH(&process->threads, thread);
}

static void search_threads(struct watched_process *process) {
    HANDLE self = GetCurrentProcess(), last = process->newest_thread;
    for (HANDLE next; get_next_thread && get_next_thread(process->images.process, last,
                                                         THREAD_RIGHTS, 0, 0, &next) == 0;
         last = next)
        add_thread(process, next);
    if (last == process->newest_thread)
        return;
    if (process->newest_thread)
        CloseHandle(process->newest_thread);
    DuplicateHandle(self, last, self, &process->newest_thread, 0, FALSE, DUPLICATE_SAME_ACCESS);
}

static bool take_look(struct watch_context *context, struct watched_thread *thread,
                      bool is_on_cpu) {
    struct look look;
    int64_t time_ns = watch_now_ns(context);
    if (!stack_taker_look(context->taker, &thread->remote, is_on_cpu, &look))
        return false;
    cpu_account_add_look(&context->totals, &thread->account,
                         &(struct trace_sample){.time_ns = time_ns,
                                                .thread = thread->id,
                                                .stack = look.stack.id,
                                                .complete = look.stack.complete,
                                                .in_kernel = look.in_kernel});
    return look.has_moved;
}

// False if the clock stands where it stood.
static bool credit(struct watch_context *context, struct watched_thread *thread, int64_t cpu_ns) {
    if (cpu_ns <= thread->cpu_ns)
        return false;
    cpu_account_credit(&context->totals, &thread->account, cpu_ns - thread->cpu_ns);
    thread->cpu_ns = cpu_ns;
    return true;
}

// Only a thread that has run since the last visit is suspended. If its cycles are rising even
// now, it is working and not waiting, also in a system call.
static void visit_by_cycles(struct watch_context *context, struct watched_thread *thread,
                            int64_t now_ns) {
    int64_t cpu_ns = cycles_ns(context, thread);
    if (cpu_ns - thread->cpu_ns >= min_i64(LEAST_RUN_NS, context->totals.period_ns / 2))
        take_look(context, thread, cycles_ns(context, thread) > cpu_ns);
    if (credit(context, thread, cpu_ns))
        thread->ran_ns = now_ns;
}

static void read_times(struct watch_context *context, struct watched_thread *thread,
                       int64_t now_ns) {
    FILETIME unused, kernel, user;
    if (!GetThreadTimes(thread->remote.handle, &unused, &unused, &kernel, &user))
        return;
    if (credit(context, thread, duration_ns_of(user)))
        thread->ran_ns = now_ns;
    struct trace_unsampled_time row = {now_ns, thread->id,
                                       duration_ns_of(kernel) - thread->kernel_ns};
    if (row.kernel_ns <= 0)
        return;
    thread->kernel_ns += row.kernel_ns;
    context->totals.kernel_ns += row.kernel_ns;
    trace_writer_add(context->totals.writer, TRACE_UNSAMPLED_TIME, &row);
}

// These clocks move in steps of 10 ms or more, and cannot tell work in a system call from waiting.
// So only user mode is sampled, and time in the kernel is counted.
static void visit_by_times(struct watch_context *context, struct watched_thread *thread,
                           int64_t now_ns) {
    int64_t idle_ns = now_ns - thread->ran_ns;
    if (idle_ns < WAKEFUL_NS + context->totals.period_ns && take_look(context, thread, false))
        thread->ran_ns = now_ns;
    if (now_ns < thread->next_times_ns)
        return;
    read_times(context, thread, now_ns);
    idle_ns = now_ns - thread->ran_ns;
    thread->next_times_ns =
        now_ns + TIMES_INTERVAL_NS + min_i64(idle_ns / IDLE_TIME_PER_PAUSE, WAKEFUL_NS / 2);
}

static void read_name(const struct watch_context *context, const struct watched_thread *thread,
                      int64_t now_ns) {
    wchar_t *description;
    if (!get_description || FAILED(get_description(thread->remote.handle, &description)))
        return;
    char *name = utf16_to_utf8(description, wcslen(description));
    if (*name)
        observed_thread_named(context->options.tasks, thread->id, name, now_ns);
    free(name);
    LocalFree(description);
}

static void finish_thread(struct watched_process *process, struct watched_thread *thread) {
    struct watch_context *context = process->context;
    int64_t now_ns = watch_now_ns(context);
    if (context->ns_per_cycle)
        credit(context, thread, cycles_ns(context, thread));
    else
        read_times(context, thread, now_ns);
    cpu_account_close(&context->totals, &thread->account);
    process->seen_ns += thread->cpu_ns + thread->kernel_ns;
    read_name(context, thread, now_ns);
    if (thread_has_ended(thread->remote.handle))
        observed_thread_ended(context->options.tasks, thread->id, now_ns);
    CloseHandle(thread->remote.handle);
}

// Asks for its name and its end, and less often the longer it has been idle. False if it has ended.
static bool keep_up(struct watch_context *context, struct watched_thread *thread, int64_t now_ns) {
    if (now_ns < thread->next_upkeep_ns)
        return true;
    if (thread_has_ended(thread->remote.handle))
        return false;
    read_name(context, thread, now_ns);
    thread->next_upkeep_ns =
        now_ns + UPKEEP_INTERVAL_NS +
        min_i64((now_ns - thread->ran_ns) / IDLE_TIME_PER_PAUSE, LONGEST_UPKEEP_INTERVAL_NS);
    return true;
}

static int64_t cpu_ns_of(HANDLE process) {
    FILETIME unused, kernel = {0}, user = {0};
    GetProcessTimes(process, &unused, &unused, &kernel, &user);
    return duration_ns_of(kernel) + duration_ns_of(user);
}

struct watched_process *watched_process_create(struct watch_context *context, HANDLE handle) {
    get_next_thread = SYSTEM_FUNCTION(get_next_thread, L"ntdll.dll", "NtGetNextThread");
    get_description = SYSTEM_FUNCTION(get_description, L"kernelbase.dll", "GetThreadDescription");
    struct watched_process *process = memory_zeroed(1, sizeof *process);
    process->context = context;
    if (context->options.attach) {
        process->found_ns = watch_now_ns(context);
        process->seen_ns = cpu_ns_of(handle);
    }
    process->images = (struct remote_images){.process = handle,
                                             .pid = GetProcessId(handle),
                                             .modules = stacks_modules(context->options.stacks)};
    return process;
}

bool watched_process_visit(struct watched_process *process) {
    struct watch_context *context = process->context;
    int64_t now_ns = watch_now_ns(context);
    if (now_ns >= process->next_search_ns) {
        search_threads(process);
        process->next_search_ns = now_ns + SEARCH_INTERVAL_NS;
    }
    for (size_t i = process->threads.count; i--;) {
        struct watched_thread *thread = &process->threads.items[i];
        if (!keep_up(context, thread, now_ns)) {
            finish_thread(process, thread);
            *thread = process->threads.items[--process->threads.count];
        } else if (context->ns_per_cycle) {
            visit_by_cycles(context, thread, now_ns);
        } else {
            visit_by_times(context, thread, now_ns);
        }
    }
    return process->threads.count || !process_has_ended(process->images.process);
}

// The process's own clock also has the threads that came and went between two searches.
static void count_unseen_threads(struct watched_process *process) {
    process->context->totals.unseen_ns +=
        max_i64(cpu_ns_of(process->images.process) - process->seen_ns, 0);
}

void watched_process_finish(struct watched_process *process) {
    ARRAY_EACH (thread, &process->threads)
        finish_thread(process, thread);
    count_unseen_threads(process);
    ARRAY_FREE(&process->threads);
    remote_images_free(&process->images);
    if (process->newest_thread)
        CloseHandle(process->newest_thread);
    CloseHandle(process->images.process);
    free(process);
}
