// What SQLite needs of a system for a database in memory: the time and chance, and no files.
#include <sqlite3.h>
#include <time.h>
#include <unistd.h>

// SQLite counts milliseconds from the start of the Julian days.
#define UNIX_EPOCH_MS INT64_C(210866760000000)

static int refuse_file(sqlite3_vfs *system, const char *name, sqlite3_file *file, int flags,
                       int *given_flags) {
    (void)system, (void)name, (void)flags, (void)given_flags;
    file->pMethods = NULL;
    return SQLITE_CANTOPEN;
}

static int draw_bytes(sqlite3_vfs *system, int count, char *bytes) {
    (void)system;
    return getentropy(bytes, (size_t)count) == 0 ? count : 0;
}

static int tell_time(sqlite3_vfs *system, sqlite3_int64 *ms) {
    (void)system;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *ms = UNIX_EPOCH_MS + now.tv_sec * 1000 + now.tv_nsec / 1000000;
    return SQLITE_OK;
}

int sqlite3_os_init(void) {
    static sqlite3_vfs system = {.iVersion = 2,
                                 .szOsFile = sizeof(sqlite3_file),
                                 .zName = "none",
                                 .xOpen = refuse_file,
                                 .xRandomness = draw_bytes,
                                 .xCurrentTimeInt64 = tell_time};
    return sqlite3_vfs_register(&system, 1);
}

int sqlite3_os_end(void) {
    return SQLITE_OK;
}
