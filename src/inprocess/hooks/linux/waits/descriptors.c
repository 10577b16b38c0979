#include "hooks/linux/waits/descriptors.h"

#include "hooks/linux/waits/sockets.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

// Higher descriptors are not told apart. Only the pages that are used take memory.
enum { DESCRIPTOR_BITS = 16, DESCRIPTORS = 1 << DESCRIPTOR_BITS, WAYS = 4, NAME_BYTES = 1024 };

// Threads race here only if the program closes a descriptor that another thread is using.
static struct entry {
    struct description description; // `input` is 0 until it is known, and is stored last
    uint64_t event_data;
    int poller_plus_1;
} entries[DESCRIPTORS];
static uint16_t descriptors_by_event[DESCRIPTORS][WAYS];
static unsigned highest_known;
static bool may_not_ask;

void descriptors_stop_asking(void) {
    __atomic_store_n(&may_not_ask, true, __ATOMIC_RELAXED);
}

static bool read_status(int descriptor, struct stat *status) {
    return own_system_call(SYS_newfstatat, (word)descriptor, (word) "", (word)status, AT_EMPTY_PATH,
                           0) == 0;
}

static void read_link(int descriptor, char name[NAME_BYTES]) {
    char link[40];
    print_to(link, sizeof link, "/proc/self/fd/%d", descriptor);
    long length =
        own_system_call(SYS_readlinkat, (word)AT_FDCWD, (word)link, (word)name, NAME_BYTES - 1, 0);
    if (length > 0)
        name[length] = '\0';
    else
        print_to(name, NAME_BYTES, "descriptor %d", descriptor);
}

// All eventfds have one inode, so this one goes by the process that made it.
static union wire_subject channel_of_file(int descriptor, const struct stat *status,
                                          char name[NAME_BYTES]) {
    if (strcmp(name, "anon_inode:[eventfd]") == 0) {
        long pid = own_system_call(SYS_getpid, 0, 0, 0, 0, 0);
        print_to(name, NAME_BYTES, "eventfd %d", descriptor);
        return wire_subject_of(WIRE_ON_EVENT, (uint64_t)pid << DESCRIPTOR_BITS | descriptor);
    }
    if (strcmp(name, "anon_inode:[timerfd]") == 0)
        return wire_subject_of(WIRE_ON_TIME, 0);
    if (strcmp(name, "anon_inode:[signalfd]") == 0)
        return wire_subject_of(WIRE_ON_SIGNAL, 0);
    if (strcmp(name, "anon_inode:[io_uring]") == 0)
        return wire_subject_of(WIRE_ON_RING, 0);
    if (strcmp(name, "anon_inode:[pidfd]") == 0)
        return wire_subject_of(WIRE_ON_CHILD, 0);
    uint64_t file[] = {status->st_dev, status->st_ino};
    return wire_subject_of(S_ISFIFO(status->st_mode) ? WIRE_ON_PIPE : WIRE_ON_FILE,
                           hash_bytes(0, file, sizeof file));
}

struct question {
    int descriptor;
    struct origin origin;
    struct description answer;
    union wire_subject listener;
};

static void keep(int descriptor, struct description description) {
    struct description *kept = &entries[descriptor].description;
    unsigned highest = __atomic_load_n(&highest_known, __ATOMIC_RELAXED);
    while (highest < (unsigned)descriptor &&
           !__atomic_compare_exchange_n(&highest_known, &highest, descriptor, true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
    kept->output = description.output;
    kept->name = description.name;
    __atomic_store_n(&kept->input.word, description.input.word, __ATOMIC_RELEASE);
}

static void ask(void *context) {
    struct question *question = context;
    int descriptor = question->descriptor;
    struct description *answer = &question->answer;
    struct stat status, partner = {0};
    char name[NAME_BYTES];
    if (!read_status(descriptor, &status))
        return;
    bool lasts = true;
    if (S_ISSOCK(status.st_mode)) {
        struct socket_facts facts =
            socket_facts_of(descriptor, status.st_ino, &question->origin, name, sizeof name);
        *answer = (struct description){facts.input, facts.output, 0};
        question->listener = facts.listener;
        lasts = facts.is_settled;
        if (question->origin.partner_plus_1)
            read_status(question->origin.partner_plus_1 - 1, &partner);
    } else {
        read_link(descriptor, name);
        answer->input = answer->output = channel_of_file(descriptor, &status, name);
    }
    if (answer->input.kind >= WIRE_ON_FILE)
        answer->name = name_announce(name, strlen(name),
                                     answer->input.kind == WIRE_ON_UNIX_SOCKET ? status.st_ino : 0,
                                     partner.st_ino);
    if (lasts)
        keep(descriptor, *answer);
}

static bool is_in_table(int descriptor) {
    return (unsigned)descriptor < DESCRIPTORS;
}

static struct description known_description(int descriptor) {
    const struct description *kept = &entries[descriptor].description;
    uint64_t input = __atomic_load_n(&kept->input.word, __ATOMIC_ACQUIRE);
    return (struct description){{.word = input}, kept->output, kept->name};
}

__attribute__((noinline)) static struct question ask_aside(int descriptor, struct origin origin) {
    struct question question = {descriptor, origin, {{{0}}, {{0}}, 0}, {{0}}};
    if (is_in_table(descriptor) && !__atomic_load_n(&may_not_ask, __ATOMIC_RELAXED))
        weft_hook_run_aside(ask, &question);
    return question;
}

struct subject descriptor_subject(int descriptor, enum wire_operation operation) {
    if (!is_in_table(descriptor))
        return (struct subject){0};
    struct description description = known_description(descriptor);
    if (!description.input.word)
        description = ask_aside(descriptor, (struct origin){0}).answer;
    bool is_output = operation == WIRE_WRITES || operation == WIRE_AWAITS_ROOM;
    return (struct subject){
        wire_subject_for(is_output ? description.output : description.input, operation),
        description.name};
}

struct subject descriptor_made(int descriptor, struct origin origin) {
    descriptors_forget((unsigned)descriptor, (unsigned)descriptor);
    struct question question = ask_aside(descriptor, origin);
    return (struct subject){question.listener, question.answer.name};
}

void descriptor_closing(int descriptor) {
    if (!is_in_table(descriptor))
        return;
    struct description description = known_description(descriptor);
    if (description.input.kind >= WIRE_ON_PIPE)
        wake(description.output, WIRE_CLOSES);
}

void descriptors_forget(unsigned first, unsigned last) {
    unsigned highest = __atomic_load_n(&highest_known, __ATOMIC_RELAXED);
    for (unsigned descriptor = first; descriptor <= last && descriptor <= highest; descriptor++)
        __atomic_store_n(&entries[descriptor].description.input.word, 0, __ATOMIC_RELAXED);
}

static uint16_t *ways_of(uint64_t data) {
    return descriptors_by_event[data * UINT64_C(0x9e3779b97f4a7c15) >> (64 - DESCRIPTOR_BITS)];
}

static bool has_event_data(int descriptor, uint64_t data) {
    return entries[descriptor].poller_plus_1 && entries[descriptor].event_data == data;
}

// The latest comes first, since an older one with the same data may have been closed.
void descriptor_watched(int poller, int descriptor, uint64_t data) {
    if (!is_in_table(descriptor))
        return;
    entries[descriptor].event_data = data;
    entries[descriptor].poller_plus_1 = poller + 1;
    uint16_t *ways = ways_of(data), moved = (uint16_t)descriptor;
    for (int way = 0; way < WAYS; way++) {
        moved = __atomic_exchange_n(&ways[way], moved, __ATOMIC_RELAXED);
        if (moved == descriptor)
            break;
    }
}

// A program may register through a duplicate of the poller's descriptor, as Rust's mio does.
int descriptor_of_event(int poller, uint64_t data) {
    const uint16_t *ways = ways_of(data);
    int found = -1;
    bool is_ambiguous = false;
    for (int way = 0; way < WAYS; way++) {
        int descriptor = __atomic_load_n(&ways[way], __ATOMIC_RELAXED);
        if (!has_event_data(descriptor, data))
            continue;
        if (entries[descriptor].poller_plus_1 == poller + 1)
            return descriptor;
        is_ambiguous |=
            found >= 0 && entries[found].poller_plus_1 != entries[descriptor].poller_plus_1;
        found = found >= 0 ? found : descriptor;
    }
    return is_ambiguous ? -1 : found;
}
