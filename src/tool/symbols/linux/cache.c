// An entry is its bytes and then their hash, seeded with its version. It is only ever replaced or
// deleted, never changed, and so may be mapped.
#include "symbols/cache.h"

#include "base/array.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <xxhash.h>

enum { MOST_BYTES = 512 << 20, LARGEST_ENTRY = MOST_BYTES / 4 };

// Under sudo, HOME may be another user's: root must neither trust what is there nor add to it.
static bool is_own(int descriptor) {
    struct stat status;
    return fstat(descriptor, &status) == 0 && status.st_uid == geteuid();
}

// Takes over `parent`.
static int enter(int parent, const char *name, bool creates) {
    if (creates && is_own(parent))
        mkdirat(parent, name, 0700);
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (parent >= 0)
        close(parent);
    return folder;
}

static int open_parent(bool creates) {
    const char *given = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (given && *given == '/') {
        if (creates)
            mkdir(given, 0700);
        return enter(-1, given, false);
    }
    return home && *home == '/' ? enter(enter(-1, home, false), ".cache", creates) : -1;
}

// -1 if there is to be no cache. On NFS, another machine could delete a file that is mapped.
static int open_folder(bool creates) {
    const char *off = getenv("WEFT_NO_CACHE");
    int folder = off && *off ? -1 : enter(open_parent(creates), "weft", creates);
    struct stat status;
    struct statfs system;
    if (folder < 0 || (fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
                       !(status.st_mode & (S_IWGRP | S_IWOTH)) && fstatfs(folder, &system) == 0 &&
                       system.f_type != NFS_SUPER_MAGIC))
        return folder;
    close(folder);
    return -1;
}

static struct cache_entry map_entry(int file, uint64_t version) {
    struct stat status;
    uint64_t hash;
    if (fstat(file, &status) != 0 || status.st_size <= (off_t)sizeof hash)
        return (struct cache_entry){0};
    size_t size = (size_t)status.st_size;
    // Populating a mapping that is writable would copy it.
    uint8_t *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
    if (bytes == MAP_FAILED)
        return (struct cache_entry){0};
    struct cache_entry entry = {bytes, size - sizeof hash};
    memcpy(&hash, bytes + entry.size, sizeof hash);
    if (hash != XXH3_64bits_withSeed(bytes, entry.size, version) ||
        mprotect(bytes, size, PROT_READ | PROT_WRITE) != 0)
        cache_close(&entry);
    return entry;
}

struct cache_entry cache_open(const char *name, uint64_t version) {
    struct cache_entry entry = {0};
    int folder = open_folder(false);
    if (folder < 0)
        return entry;
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    close(folder);
    if (file >= 0) {
        entry = map_entry(file, version);
        futimens(file, NULL); // the least recently used go first
        close(file);
    }
    return entry;
}

void cache_close(struct cache_entry *entry) {
    if (entry->bytes)
        munmap(entry->bytes, entry->size + sizeof(uint64_t));
    *entry = (struct cache_entry){0};
}

// The trace may be on the same disk, and needs the room more.
static bool has_room(int folder, size_t size) {
    struct statfs system;
    struct rlimit limit;
    return size <= LARGEST_ENTRY && fstatfs(folder, &system) == 0 &&
           system.f_bavail * (uint64_t)system.f_bsize > 2 * (uint64_t)MOST_BYTES &&
           getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur > size + sizeof(uint64_t);
}

bool cache_takes(size_t size) {
    int folder = open_folder(true);
    if (folder < 0)
        return false;
    bool takes = has_room(folder, size);
    close(folder);
    return takes;
}

struct kept_file {
    char *name;
    int64_t used_s, size;
};

static int compare_uses(const void *first, const void *second) {
    return COMPARE(((const struct kept_file *)second)->used_s,
                   ((const struct kept_file *)first)->used_s);
}

// Takes over `folder`.
static void evict(int folder) {
    DIR *listing = fdopendir(folder);
    if (!listing) {
        close(folder);
        return;
    }
    ARRAY(struct kept_file) files = {0};
    struct stat status;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (fstatat(folder, entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode))
            ARRAY_PUSH(&files, (struct kept_file){string_copy(entry->d_name), status.st_mtime,
                                                  status.st_size});
    ARRAY_SORT(&files, compare_uses);
    int64_t total = 0;
    ARRAY_EACH (file, &files) {
        if ((total += file->size) > MOST_BYTES)
            unlinkat(folder, file->name, 0);
        free(file->name);
    }
    ARRAY_FREE(&files);
    closedir(listing);
}

void cache_store(const char *name, uint64_t version, const void *bytes, size_t size) {
    int folder = open_folder(true);
    if (folder < 0)
        return;
    char *draft = string_format("%s.%d", name, getpid());
    uint64_t hash = XXH3_64bits_withSeed(bytes, size, version);
    int file = has_room(folder, size)
                   ? openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
                   : -1;
    if (file >= 0) {
        bool is_whole = write(file, bytes, size) == (ssize_t)size &&
                        write(file, &hash, sizeof hash) == sizeof hash;
        if (close(file) != 0 || !is_whole || renameat(folder, draft, folder, name) != 0)
            unlinkat(folder, draft, 0);
    }
    free(draft);
    evict(folder);
}
