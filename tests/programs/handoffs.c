// One zone for each way in which a thread can wait for another. In each, the other side first
// sleeps for 40 ms in culprit(). A decoy does the same kinds of things all the while, to other
// objects.
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft.h>

#define KEPT __attribute__((noipa))
#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), abort()))

static pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t index_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t ready, *shared;
static int flag, ends[2], listener;
static char bytes[1 << 20];
static struct sockaddr_storage address;
static socklen_t address_bytes;

KEPT static int culprit(void) {
    return usleep(40000) + 1;
}

KEPT static void *decoy(void *unused) {
    int own[2], pair[2];
    sem_t semaphore;
    CHECK(pipe(own) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    sem_init(&semaphore, 0, 0);
    for (char byte;; usleep(700)) {
        CHECK(write(own[1], "x", 1) == 1 && read(own[0], &byte, 1) == 1);
        CHECK(write(pair[1], "x", 1) == 1 && read(pair[0], &byte, 1) == 1);
        syscall(SYS_futex, &semaphore, FUTEX_WAKE_PRIVATE, 1);
    }
    return unused;
}

static void hold_mutex(void) {
    pthread_mutex_lock(&table);
    sem_post(&ready);
    culprit();
    pthread_mutex_unlock(&table);
}

static void take_mutex(void) {
    sem_wait(&ready);
    pthread_mutex_lock(&table);
    pthread_mutex_unlock(&table);
}

static void hold_rwlock(void) {
    pthread_rwlock_wrlock(&index_lock);
    sem_post(&ready);
    culprit();
    pthread_rwlock_unlock(&index_lock);
}

static void take_rwlock(void) {
    sem_wait(&ready);
    pthread_rwlock_rdlock(&index_lock);
    pthread_rwlock_unlock(&index_lock);
}

static void signal_condition(void) {
    culprit();
    pthread_mutex_lock(&table);
    flag = 1;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&table);
}

static void await_condition(void) {
    pthread_mutex_lock(&table);
    while (!flag)
        pthread_cond_wait(&changed, &table);
    flag = 0;
    pthread_mutex_unlock(&table);
}

static void wake_futex(void) {
    culprit();
    __atomic_store_n(&flag, 1, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, &flag, FUTEX_WAKE_PRIVATE, 1);
}

static void await_futex(void) {
    while (!__atomic_exchange_n(&flag, 0, __ATOMIC_SEQ_CST))
        syscall(SYS_futex, &flag, FUTEX_WAIT_PRIVATE, 0, NULL);
}

static void post(void) {
    culprit();
    sem_post(shared);
}

static void await_post(void) {
    sem_wait(shared);
}

static void meet(void) {
    pthread_barrier_wait(&barrier);
}

static void meet_late(void) {
    culprit();
    meet();
}

static void send_late(void) {
    culprit();
    CHECK(write(ends[1], &(uint64_t){1}, 8) == 8);
}

static void receive(void) {
    CHECK(read(ends[0], bytes, 8) == 8);
}

static void print_late(void) {
    FILE *stream = fdopen(dup(ends[1]), "w");
    culprit();
    fputs("a line\n", stream);
    fclose(stream);
}

static void scan(void) {
    FILE *stream = fdopen(dup(ends[0]), "r");
    CHECK(getc(stream) == 'a');
    fclose(stream);
}

static void drain_late(void) {
    culprit();
    for (ssize_t left = sizeof bytes; left > 0;)
        left -= read(ends[0], bytes, sizeof bytes);
}

static void flood(void) {
    CHECK(write(ends[1], bytes, sizeof bytes) == sizeof bytes);
}

static void receive_by_epoll(void) {
    int poller = epoll_create1(0);
    struct epoll_event event = {EPOLLIN, {.ptr = bytes}};
    CHECK(epoll_ctl(poller, EPOLL_CTL_ADD, ends[0], &event) == 0);
    CHECK(epoll_wait(poller, &event, 1, -1) == 1 && close(poller) == 0);
    receive();
}

static void receive_by_poll(void) {
    struct pollfd polled[] = {{listener, 0, 0}, {ends[0], POLLIN, 0}};
    CHECK(poll(polled, 2, 60000) == 1);
    receive();
}

static void receive_by_select(void) {
    fd_set set;
    FD_ZERO(&set);
    FD_SET(ends[0], &set);
    CHECK(select(ends[0] + 1, &set, NULL, NULL, NULL) == 1);
    receive();
}

static void serve(void) {
    ends[1] = accept(listener, NULL, NULL);
    send_late();
}

static void ask(void) {
    ends[0] = socket(address.ss_family, SOCK_STREAM, 0);
    CHECK(connect(ends[0], (void *)&address, address_bytes) == 0);
    receive();
}

static void send_datagram(void) {
    culprit();
    CHECK(sendto(socket(AF_INET, SOCK_DGRAM, 0), bytes, 8, 0, (void *)&address, address_bytes) ==
          8);
}

static void send_signal(void) {
    culprit();
    kill(getppid(), SIGUSR1);
}

static void receive_signal(void) {
    CHECK(read(ends[0], bytes, sizeof(struct signalfd_siginfo)) > 0);
}

static void hold_file(void) {
    int file = open("lock", O_CREAT | O_RDWR, 0600);
    flock(file, LOCK_EX);
    sem_post(shared);
    culprit();
    flock(file, LOCK_UN);
}

static void take_file(void) {
    sem_wait(shared);
    CHECK(flock(open("lock", O_RDWR), LOCK_EX) == 0);
}

static void just_end(void) {
    culprit();
}

static void *run_thread(void *work) {
    pthread_setname_np(pthread_self(), "helper");
    ((void (*)(void))work)();
    return usleep(work == just_end ? 0 : 3000) ? NULL : work;
}

static void with_thread(const char *name, void (*other)(void), void (*own)(void)) {
    pthread_t thread;
    {
        WEFT_ZONE_DYNAMIC(name);
        pthread_create(&thread, NULL, run_thread, other);
        own ? own() : (void)pthread_join(thread, NULL);
    }
    if (own)
        pthread_join(thread, NULL);
}

static void with_child(const char *name, void (*other)(void), void (*own)(void)) {
    {
        WEFT_ZONE_DYNAMIC(name);
        if (fork() == 0)
            _exit(!run_thread(other));
        own ? own() : (void)wait(NULL);
    }
    wait(NULL);
}

static void bind_to(int family, int type) {
    struct sockaddr_in loopback = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    struct sockaddr_un path = {AF_UNIX, "service"};
    listener = socket(family, type, 0);
    CHECK(family == AF_INET ? !bind(listener, (void *)&loopback, sizeof loopback)
                            : !bind(listener, (void *)&path, sizeof path));
    address_bytes = sizeof address;
    getsockname(listener, (void *)&address, &address_bytes);
    listen(listener, 1);
}

int main(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sem_init(shared, 1, 0);
    sem_init(&ready, 0, 0);
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&(pthread_t){0}, NULL, decoy, NULL);
    with_thread("mutex", hold_mutex, take_mutex);
    with_thread("rwlock", hold_rwlock, take_rwlock);
    with_thread("condition", signal_condition, await_condition);
    with_thread("futex", wake_futex, await_futex);
    with_thread("barrier", meet_late, meet);
    with_thread("join", just_end, NULL);
    with_child("child", just_end, NULL);
    with_child("semaphore", post, await_post);
    with_child("flock", hold_file, take_file);
    CHECK(pipe(ends) == 0);
    with_child("pipe", send_late, receive);
    with_child("stdio", print_late, scan);
    with_child("full pipe", drain_late, flood);
    with_thread("select", send_late, receive_by_select);
    CHECK(close(ends[0]) == 0 && close(ends[1]) == 0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    with_child("socket pair", send_late, receive);
    ends[0] = ends[1] = eventfd(0, 0);
    with_child("eventfd", send_late, receive_by_epoll);
    bind_to(AF_UNIX, SOCK_STREAM);
    with_child("Unix socket", serve, ask);
    bind_to(AF_INET, SOCK_STREAM);
    with_child("TCP", serve, ask);
    bind_to(AF_INET, SOCK_DGRAM);
    ends[0] = listener;
    with_child("UDP", send_datagram, receive_by_poll);
    ends[0] = signalfd(-1, &signals, 0);
    with_child("signal", send_signal, receive_signal);
    return unlink("service") + unlink("lock");
}
