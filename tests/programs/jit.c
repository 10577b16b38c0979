// Generates code as a JIT compiler would, and announces it in a perf map or a jitdump.
#include "burn.h"
#include "scenarios.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// push rbp; mov rbp, rsp; call rdi; pop rbp; ret
static const uint8_t with_frame[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
// sub rsp, 8; call rdi; add rsp, 8; ret
static const uint8_t trampoline[] = {0x48, 0x83, 0xec, 8, 0xff, 0xd7, 0x48, 0x83, 0xc4, 8, 0xc3};
enum { CODE_BYTES = 16 };

static void *generate(int descriptor, const uint8_t *code, size_t size) {
    int flags = descriptor < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    void *memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, flags, descriptor, 0);
    return memcpy(memory, code, size);
}

NOINLINE static void first_work(void) {
    burn_ms(100);
}

NOINLINE static void second_work(void) {
    burn_ms(101);
}

NOINLINE static void enter(void *code, void (*work)(void)) {
    ((void (*)(void (*)(void)))code)(work);
    KEEP_FRAME();
}

static const char *map_path(void) {
    static char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    return path;
}

static void announce(const char *format, void *code, const char *name) {
    FILE *map = fopen(map_path(), "a");
    fprintf(map, format, (uintptr_t)code, CODE_BYTES, name);
    fclose(map);
}

// The test removes the map, whose path this prints.
static void run_twice(void *code, const char *format) {
    puts(map_path());
    announce(format, code, "first name");
    enter(code, first_work);
    usleep(20000);
    announce(format, code, "second name");
    enter(code, second_work);
}

static void map(UNUSED char **arguments) {
    run_twice(generate(-1, with_frame, sizeof with_frame), "%lx %x %s\n");
}

static void frameless(UNUSED char **arguments) {
    run_twice(generate(-1, trampoline, sizeof trampoline), "%lx %x %s\n");
}

// As .NET does.
static void mapped_twice(UNUSED char **arguments) {
    int descriptor = memfd_create("doublemapper", 0);
    if (ftruncate(descriptor, 4096) == 0)
        run_twice(generate(descriptor, with_frame, sizeof with_frame), "0x%016lX %x %s\r\n");
}

static void damaged(char **arguments) {
    announce("\xff%lx\n%x zz %s\n1 ffffffffffffffff x\nffffffffffffffff 9 y\n\n 0x\n", NULL, "");
    map(arguments);
}

// As the JVM does.
static void at_exit(UNUSED char **arguments) {
    void *code = generate(-1, with_frame, sizeof with_frame);
    puts(map_path());
    enter(code, first_work);
    announce("%lx %x %s\n", code, "first name");
}

static void planted(char **arguments) {
    if (fchown(open(map_path(), O_CREAT | O_WRONLY, 0666), 12345, 12345) == 0)
        map(arguments);
}

static void put_load(FILE *file, void *code, const char *name, uint32_t line) {
    struct head {
        uint32_t kind, size;
        uint64_t time_ns;
    };
    uint64_t address = (uintptr_t)code, now_ns = clock_ns(CLOCK_MONOTONIC);
    struct {
        struct head head;
        uint64_t code, count, address;
        uint32_t line, column;
        char file[8];
    } lines = {{2, sizeof lines, now_ns}, address, 1, address, line, 0, "made.js"};
    struct {
        struct head head;
        uint32_t pid, tid;
        uint64_t addresses[2], size, index;
        char name[16], code[CODE_BYTES];
    } load = {{0, sizeof load, now_ns}, 0, 0, {address, address}, CODE_BYTES, 0, "", ""};
    snprintf(load.name, sizeof load.name, "%s", name);
    fwrite(&lines, sizeof lines, 1, file);
    fwrite(&load, sizeof load, 1, file);
    fflush(file);
}

static FILE *begin_dump(void) {
    char path[32];
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    FILE *file = fopen(path, "w+");
    fwrite((uint32_t[10]){0x4a695444, 1, 40, 62}, 40, 1, file);
    fflush(file);
    if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0) == MAP_FAILED)
        abort();
    return file;
}

// As .NET does.
static void beside_dump(char **arguments) {
    begin_dump();
    map(arguments);
}

static void dump(UNUSED char **arguments) {
    FILE *file = begin_dump();
    void *code = generate(-1, with_frame, sizeof with_frame);
    put_load(file, code, "first name", 11);
    enter(code, first_work);
    put_load(file, code, "second name", 22);
    enter(code, second_work);
}

SCENARIOS(SCENARIO(map), SCENARIO(frameless), SCENARIO(mapped_twice), SCENARIO(damaged),
          SCENARIO(at_exit), SCENARIO(planted), SCENARIO(dump), SCENARIO(beside_dump))
