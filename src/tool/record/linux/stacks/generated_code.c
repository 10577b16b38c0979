// A runtime writes /tmp/perf-PID.map or a jitdump as it compiles, so both are read as they grow.
#include "record/stacks/generated_code.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "os/os.h"
#include "record/linux/procfs.h"
#include "record/linux/stacks/mapped_files.h"
#include "registers.h"
#include "symbols/jit_symbols.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_READ_BYTES = 1 << 20, LARGEST_RECORD = 64 << 20, MOST_GENERATIONS = (1 << 14) - 1 };
#define SHORTEST_PAUSE_NS NS_PER_MS

struct growing_file {
    char *path; // as the process knows it, or NULL
    int fd;
    uint64_t used;
    size_t (*read)(struct jit_symbols *, const void *, size_t, struct jit_times);
    struct jit_symbols symbols;
};

struct generated_code {
    pthread_mutex_t lock; // taken before the parent's
    struct generated_code *parent;
    int64_t inherited_ns;
    // The process's own, which may be a container's. Held, since some write their map as they end.
    int root, temporary_folder;
    uint32_t user;
    int64_t started_wall_ns;
    struct growing_file map, dump;
    int64_t read_ns, asked_ns;
    struct map first_times_by_offset;
    struct map bytes_by_function; // of the dump, by their place in it
    uint64_t kept_bytes;
    struct generated_outcome outcome;
};

static int64_t clock_ns(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * NS_PER_S + time.tv_nsec;
}

// A process that is gone already is taken to be the recorder's child.
struct generated_code *generated_code_create(uint32_t pid) {
    struct procfs_stat status = {0};
    bool is_there = procfs_is_alive((struct task_id){pid, pid});
    uint32_t self = (uint32_t)getpid(), inner_pid = procfs_inner_pid(pid);
    if (!procfs_read_stat((struct task_id){pid, pid}, &status))
        procfs_read_stat((struct task_id){self, self}, &status);
    char *root = is_there ? string_format("/proc/%u/root", pid) : string_copy("/");
    struct generated_code *code = memory_zeroed(1, sizeof *code);
    *code = (struct generated_code){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .root = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC),
        .user = is_there ? procfs_user(pid) : geteuid(),
        .started_wall_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME) +
                           ((int64_t)status.start_ticks - 2) * (NS_PER_S / sysconf(_SC_CLK_TCK)),
        .map = {string_format("/tmp/perf-%u.map", inner_pid ? inner_pid : pid), -1,
                .read = jit_symbols_read_map},
        .dump = {NULL, -1, .read = jit_symbols_read_dump}};
    code->temporary_folder = openat(code->root, "tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
    free(root);
    return code;
}

static int64_t modified_ns(const struct stat *status) {
    return (int64_t)((uint64_t)status->st_mtim.tv_sec * NS_PER_S + status->st_mtim.tv_nsec);
}

// Anyone may leave a file in /tmp, and an earlier process with that pid may have.
static void open_if_trusted(struct generated_code *code, struct growing_file *file, int folder,
                            const char *name) {
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode))
        return;
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    bool is_current = fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
                      modified_ns(&status) >= code->started_wall_ns;
    if (is_current && (status.st_uid == code->user || status.st_uid == 0)) {
        file->fd = fd;
        return;
    }
    if (is_current)
        code->outcome.refused = file->path;
    if (fd >= 0)
        close(fd);
}

static void read_more(struct generated_code *code, struct growing_file *file) {
    struct stat status;
    if (file->fd < 0 || fstat(file->fd, &status) != 0)
        return;
    if ((uint64_t)status.st_size < file->used && file == &code->map) // it was written anew
        file->used = 0;
    struct jit_times times = {.now_ns = (int64_t)os_clock_ns()};
    times.written_ns = times.now_ns - max_i64(clock_ns(CLOCK_REALTIME) - modified_ns(&status), 0);
    times.monotonic_offset_ns = times.now_ns - clock_ns(CLOCK_MONOTONIC);
    for (uint64_t room = FIRST_READ_BYTES;
         file->used < (uint64_t)status.st_size && room <= LARGEST_RECORD;) {
        size_t wanted = min_u64(room, (uint64_t)status.st_size - file->used);
        void *bytes = memory_resize(NULL, wanted, 1);
        ssize_t size = pread(file->fd, bytes, wanted, (off_t)file->used);
        size_t used = size > 0 ? file->read(&file->symbols, bytes, (size_t)size, times) : 0;
        free(bytes);
        file->used += used;
        if (size < (ssize_t)room)
            break;
        room *= used ? 1 : 2;
    }
}

static size_t count_functions(const struct generated_code *code) {
    return code->map.symbols.functions.count + code->dump.symbols.functions.count;
}

static void read_files(struct generated_code *code) {
    size_t known = count_functions(code);
    code->read_ns = (int64_t)os_clock_ns();
    if (code->map.fd < 0 && code->temporary_folder >= 0)
        open_if_trusted(code, &code->map, code->temporary_folder, basename(code->map.path));
    read_more(code, &code->dump);
    read_more(code, &code->map);
    code->outcome.has_names |= count_functions(code);
    code->outcome.has_late_names |=
        count_functions(code) > known && code->first_times_by_offset.count;
}

// Only a dump has times and lines, but .NET's lacks functions that its map has.
static const struct jit_symbols *symbols_for(const struct generated_code *code, uint64_t address,
                                             int64_t time_ns) {
    return jit_symbols_find(&code->dump.symbols, address, time_ns).function ? &code->dump.symbols
                                                                            : &code->map.symbols;
}

void generated_code_inherit(struct generated_code *code, struct generated_code *parent) {
    pthread_mutex_lock(&code->lock);
    code->parent = parent;
    code->inherited_ns = (int64_t)os_clock_ns();
    pthread_mutex_unlock(&code->lock);
}

void generated_code_see_mapping(struct generated_code *code, const struct code_mapping *mapping) {
    pthread_mutex_lock(&code->lock);
    if (code_mapping_is_jitdump(mapping) && !code->dump.path) {
        code->dump.path = code_mapping_module_path(mapping);
        open_if_trusted(code, &code->dump, code->root, code->dump.path + 1);
    }
    pthread_mutex_unlock(&code->lock);
}

uint64_t generated_code_offset(struct generated_code *code, uint64_t address, int64_t time_ns) {
    if (address >> ARCH_ADDRESS_BITS)
        return address;
    pthread_mutex_lock(&code->lock);
    if (time_ns > code->read_ns && (int64_t)os_clock_ns() > code->read_ns + SHORTEST_PAUSE_NS)
        read_files(code);
    uint64_t earlier =
        jit_symbols_find(symbols_for(code, address, time_ns), address, time_ns).earlier;
    uint64_t offset = address | min_u64(earlier, MOST_GENERATIONS) << ARCH_ADDRESS_BITS;
    if (!map_get(&code->first_times_by_offset, offset))
        map_put(&code->first_times_by_offset, offset, (uint64_t)time_ns);
    pthread_mutex_unlock(&code->lock);
    return offset;
}

static bool find_at(struct generated_code *code, uint64_t address, int64_t time_ns,
                    struct debug_frames *frames) {
    pthread_mutex_lock(&code->lock);
    const struct jit_symbols *symbols = symbols_for(code, address, time_ns);
    const struct jit_function *function = jit_symbols_find(symbols, address, time_ns).function;
    if (function)
        ARRAY_PUSH(frames, jit_symbols_frame(symbols, function, address));
    pthread_mutex_unlock(&code->lock);
    return function;
}

static void find_frames(void *context, uint64_t offset, struct debug_frames *frames) {
    struct generated_code *code = context;
    pthread_mutex_lock(&code->lock);
    // The other instructions of a function are asked for after the one that was sampled.
    if (map_get(&code->first_times_by_offset, offset))
        code->asked_ns = (int64_t)map_get(&code->first_times_by_offset, offset);
    int64_t time_ns = code->asked_ns;
    pthread_mutex_unlock(&code->lock);
    uint64_t address = offset % (UINT64_C(1) << ARCH_ADDRESS_BITS);
    for (; code && !find_at(code, address, time_ns, frames); code = code->parent)
        time_ns = code->inherited_ns;
}

static const void *bytes_at(struct generated_code *code, uint64_t offset, uint64_t *start,
                            uint64_t *size) {
    enum { MOST_KEPT_BYTES = 16 << 20 };
    uint64_t address = offset % (UINT64_C(1) << ARCH_ADDRESS_BITS);
    const struct jit_function *function =
        jit_symbols_find(&code->dump.symbols, address,
                         (int64_t)map_get(&code->first_times_by_offset, offset))
            .function;
    if (!function || !function->code_at)
        return NULL;
    *start = offset - (address - function->start);
    *size = function->size;
    if (!map_get(&code->bytes_by_function, function->code_at) &&
        code->kept_bytes + *size <= MOST_KEPT_BYTES) {
        void *bytes = memory_resize(NULL, *size, 1);
        if (pread(code->dump.fd, bytes, *size, (off_t)function->code_at) == (ssize_t)*size) {
            map_put(&code->bytes_by_function, function->code_at, (uintptr_t)bytes);
            code->kept_bytes += *size;
        } else {
            free(bytes);
        }
    }
    return map_get_pointer(&code->bytes_by_function, function->code_at);
}

const void *generated_code_function(struct generated_code *code, uint64_t offset, uint64_t *start,
                                    uint64_t *size) {
    pthread_mutex_lock(&code->lock);
    const void *bytes = bytes_at(code, offset, start, size);
    code->asked_ns = (int64_t)map_get(&code->first_times_by_offset, offset);
    pthread_mutex_unlock(&code->lock);
    return bytes;
}

static void keep_open(void *context) {
    (void)context;
}

struct symbolizer *generated_code_symbolizer(struct generated_code *code) {
    return symbolizer_create(
        (struct symbol_table){0},
        (struct debug_source){.find = find_frames, .close = keep_open, .reader = code});
}

static void close_once(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

struct generated_outcome generated_code_end(struct generated_code *code) {
    pthread_mutex_lock(&code->lock);
    read_files(code);
    MAP_EACH (entry, &code->first_times_by_offset)
        if (code->dump.fd >= 0)
            bytes_at(code, entry->key, &(uint64_t){0}, &(uint64_t){0});
    close_once(&code->map.fd);
    close_once(&code->dump.fd);
    close_once(&code->temporary_folder);
    close_once(&code->root);
    struct generated_outcome outcome = code->outcome;
    outcome.has_late_names |= code->parent != NULL;
    pthread_mutex_unlock(&code->lock);
    return outcome;
}

void generated_code_destroy(struct generated_code *code) {
    if (!code)
        return;
    generated_code_end(code);
    jit_symbols_free(&code->map.symbols);
    jit_symbols_free(&code->dump.symbols);
    map_free(&code->first_times_by_offset);
    MAP_EACH (entry, &code->bytes_by_function)
        free((void *)(uintptr_t)entry->value);
    map_free(&code->bytes_by_function);
    free(code->map.path);
    free(code->dump.path);
    free(code);
}
