#include "hooks/linux/waits/descriptors.h"

#include "hooks/linux/waits/sockets.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// Higher descriptors are not told apart. Only the pages that are used take memory.
enum { DESCRIPTOR_BITS = 16, DESCRIPTORS = 1 << DESCRIPTOR_BITS, NAME_BYTES = 1024 };
enum { REGISTRATION_BITS = 14, WAYS = 4 };

// Threads race here only if the program closes a descriptor that another thread is using. `input`
// is 0 until the rest is known.
static struct description descriptions[DESCRIPTORS];

union registration {
    struct {
        uint32_t data_hash; // never 0
        uint16_t poller, descriptor;
    };
    uint64_t word;
};
static uint64_t registrations[1 << REGISTRATION_BITS][WAYS];
static unsigned highest_known;
static bool may_not_ask;
static long own_pid;

static long ask_pid(void) {
    return own_system_call(SYS_getpid, 0, 0, 0, 0, 0);
}

static void note_pid(void) {
    if (!may_not_ask)
        own_pid = ask_pid();
}

__attribute__((constructor)) static void watch_forks(void) {
    if (!mode_has(WIRE_RECORDS_WAITS))
        return;
    note_pid();
    pthread_atfork(NULL, NULL, note_pid);
}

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
        long pid = ask_pid();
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
    uint64_t device = status->st_dev;
    return wire_subject_of(S_ISFIFO(status->st_mode) ? WIRE_ON_PIPE : WIRE_ON_FILE,
                           hash_bytes(status->st_ino << 8, &device, sizeof device));
}

struct question {
    int descriptor;
    struct origin origin;
    struct description answer;
    union wire_subject listener;
};

static void keep(int descriptor, struct description description) {
    struct description *kept = &descriptions[descriptor];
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
        if (question->origin.partner_plus_1 &&
            read_status(question->origin.partner_plus_1 - 1, &partner))
            answer->output = wire_subject_of(WIRE_ON_UNIX_SOCKET, partner.st_ino);
    } else {
        read_link(descriptor, name);
        answer->input = answer->output = channel_of_file(descriptor, &status, name);
    }
    if (answer->input.kind >= WIRE_ON_FILE)
        answer->name = name_announce(name, strlen(name),
                                     answer->input.kind == WIRE_ON_UNIX_SOCKET ? status.st_ino : 0,
                                     partner.st_ino);
    // After vfork a child has descriptors of its own, but its parent's table.
    if (lasts && (!own_pid || own_pid == ask_pid()))
        keep(descriptor, *answer);
}

static bool is_in_table(int descriptor) {
    return (unsigned)descriptor < DESCRIPTORS;
}

static struct description known_description(int descriptor) {
    const struct description *kept = &descriptions[descriptor];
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
    // Many programs close their output as they end, whether or not they have used it.
    if (!description.input.word && (descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO) &&
        mode_has(WIRE_RECORDS_WAITS))
        description = ask_aside(descriptor, (struct origin){0}).answer;
    if (description.input.kind >= WIRE_ON_PIPE)
        wake(description.output, WIRE_CLOSES);
}

void descriptors_forget(unsigned first, unsigned last) {
    unsigned highest = __atomic_load_n(&highest_known, __ATOMIC_RELAXED);
    for (unsigned descriptor = first; descriptor <= last && descriptor <= highest; descriptor++)
        __atomic_store_n(&descriptions[descriptor].input.word, 0, __ATOMIC_RELAXED);
}

static uint64_t hash_of_data(uint64_t data) {
    return (data ^ data >> 31) * UINT64_C(0x9e3779b97f4a7c15);
}

static uint64_t *ways_of(uint64_t data) {
    return registrations[hash_of_data(data) >> (64 - REGISTRATION_BITS)];
}

static union registration registration_of(int poller, int descriptor, uint64_t data) {
    return (union registration){
        {(uint32_t)(hash_of_data(data) >> 16) | 1, (uint16_t)poller, (uint16_t)descriptor}};
}

// The latest comes first, and replaces one of that poller with the same data.
void descriptor_watched(int poller, int descriptor, uint64_t data) {
    union registration own = registration_of(poller, descriptor, data), moved = own;
    for (int way = 0; way < WAYS && is_in_table(descriptor); way++) {
        moved.word = __atomic_exchange_n(&ways_of(data)[way], moved.word, __ATOMIC_RELAXED);
        if (moved.data_hash == own.data_hash && moved.poller == own.poller)
            break;
    }
}

// A program may register through a duplicate of the poller's descriptor, as Rust's mio does.
int descriptor_of_event(int poller, uint64_t data) {
    union registration wanted = registration_of(poller, 0, data);
    int found = -1, candidates = 0;
    for (int way = 0; way < WAYS; way++) {
        union registration known = {.word = __atomic_load_n(&ways_of(data)[way], __ATOMIC_RELAXED)};
        if (known.data_hash != wanted.data_hash)
            continue;
        if (known.poller == wanted.poller)
            return known.descriptor;
        found = known.descriptor;
        candidates++;
    }
    return candidates == 1 ? found : -1;
}
