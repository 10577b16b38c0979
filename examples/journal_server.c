// A server with a flaw: every thousandth request syncs the journal while it holds the journal's
// lock, and so holds up the requests of all other workers. docs/locks.md finds it.
//
// journal_server [FOLDER]: serves its own clients over socket pairs, with the journal in FOLDER.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>
#include <weft.h>

enum { CLIENTS = 4, REQUESTS_EACH = 2000, SYNC_EVERY = 1000, ENTRY_BYTES = 1024, THINK_US = 100 };

static struct {
    pthread_mutex_t lock;
    FILE *file;
    unsigned entries;
} journal = {.lock = PTHREAD_MUTEX_INITIALIZER};

__attribute__((noinline)) static void sync_and_unlock(void) {
    if (fflush(journal.file) != 0 || fsync(fileno(journal.file)) != 0)
        perror("journal");
    pthread_mutex_unlock(&journal.lock);
    WEFT_MESSAGE("synced the journal");
}

__attribute__((noinline)) static void append_to_journal(const char *entry) {
    pthread_mutex_lock(&journal.lock);
    fwrite(entry, ENTRY_BYTES, 1, journal.file);
    if (++journal.entries % SYNC_EVERY == 0)
        sync_and_unlock();
    else
        pthread_mutex_unlock(&journal.lock);
    WEFT_ZONE_VALUE(ENTRY_BYTES);
}

static void *serve(void *connection) {
    WEFT_THREAD_NAME("worker");
    int fd = *(int *)connection;
    for (char entry[ENTRY_BYTES]; read(fd, entry, sizeof entry) == sizeof entry;) {
        WEFT_ZONE("request");
        append_to_journal(entry);
        if (write(fd, "+", 1) != 1)
            break;
    }
    return NULL;
}

static void *ask(void *connection) {
    WEFT_THREAD_NAME("client");
    int fd = *(int *)connection;
    char entry[ENTRY_BYTES] = "an entry", answer;
    for (int i = 0; i < REQUESTS_EACH; i++) {
        if (write(fd, entry, sizeof entry) != sizeof entry || read(fd, &answer, 1) != 1)
            break;
        usleep(THINK_US);
    }
    close(fd);
    return NULL;
}

static FILE *open_journal(const char *folder) {
    static char buffer[2 * SYNC_EVERY * ENTRY_BYTES];
    char path[4096];
    snprintf(path, sizeof path, "%s/journal-XXXXXX", folder);
    int fd = mkstemp(path);
    FILE *file = fd >= 0 && unlink(path) == 0 ? fdopen(fd, "w") : NULL;
    if (file)
        setvbuf(file, buffer, _IOFBF, sizeof buffer);
    return file;
}

int main(int argc, char **argv) {
    if (!(journal.file = open_journal(argc > 1 ? argv[1] : "."))) {
        perror("journal");
        return 1;
    }
    int ends[CLIENTS][2];
    pthread_t threads[CLIENTS][2];
    for (int i = 0; i < CLIENTS; i++)
        if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends[i]) != 0 ||
            pthread_create(&threads[i][0], NULL, serve, &ends[i][0]) != 0 ||
            pthread_create(&threads[i][1], NULL, ask, &ends[i][1]) != 0)
            return 1;
    for (int i = 0; i < 2 * CLIENTS; i++)
        pthread_join(threads[i / 2][i % 2], NULL);
    printf("served %u requests\n", journal.entries);
    return 0;
}
