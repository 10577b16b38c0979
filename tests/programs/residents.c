// Makes each part of its resident size large in turn, by a known amount.
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
enum { MIB = 1 << 20, SMALL = 1000, SMALL_COUNT = 60 * MIB / SMALL };

static void *volatile kept;
static void *volatile *small;
char table[6 * MIB];

KEPT static void fill(volatile char *memory, size_t size) {
    for (size_t at = 0; at < size; at += 4096)
        memory[at] = 1;
}

KEPT static void look(const volatile char *memory, size_t size) {
    for (size_t at = 0; at < size; at += 4096)
        (void)memory[at];
}

static void *map(size_t size, int flags, int fd) {
    void *memory = mmap(NULL, size, PROT_READ | (fd < 0 ? PROT_WRITE : 0), flags, fd, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    return memory;
}

// Every third stays, so that no page can be given back: 20 MiB are live, and 40 MiB are holes.
KEPT static void make_holes(void) {
    small = malloc(SMALL_COUNT * sizeof *small);
    for (int i = 0; i < SMALL_COUNT; i++)
        small[i] = memset(malloc(SMALL), 1, SMALL);
    for (int i = 0; i < SMALL_COUNT; i++)
        if (i % 3 != 2)
            free(small[i]);
}

KEPT static void fill_mapping(void) {
    fill(map(48 * MIB, MAP_PRIVATE | MAP_ANONYMOUS, -1), 32 * MIB);
    kept = NULL;
}

static void *go_deep(void *unused) {
    char frame[5 * MIB];
    fill(frame, sizeof frame);
    pause();
    return unused;
}

int main(void) {
    make_holes();
    fill(kept = calloc(500, MIB), 10 * MIB);
    fill_mapping();
    look(map(30 * MIB, MAP_PRIVATE | MAP_ANONYMOUS, -1), 30 * MIB); // the page of zeroes
    fill(map(12 * MIB, MAP_SHARED | MAP_ANONYMOUS, -1), 12 * MIB);
    fill(table, sizeof table);
    int fd = open("data", O_RDWR | O_CREAT, 0600);
    for (int i = 0; i < 3; i++)
        if (write(fd, table, sizeof table) < 0)
            return 1;
    look(map(18 * MIB, MAP_PRIVATE, fd), 18 * MIB);
    for (int i = 0; i < 3; i++)
        pthread_create(&(pthread_t){0}, NULL, go_deep, NULL);
    usleep(700000);
    char status[4096];
    ssize_t length = read(open("/proc/self/status", O_RDONLY), status, sizeof status);
    _exit(length <= 0 || write(1, status, (size_t)length) != length);
}
