// Calls Tracy's C functions as code does that was built with version 0.14's own header.
#include <stddef.h>
#include <stdint.h>

// NOLINTBEGIN(bugprone-reserved-identifier)
struct place {
    const char *name, *function, *file;
    uint32_t line, color;
};

struct handle {
    uint32_t id;
    int32_t active;
#ifdef TRACY_ON_DEMAND
    uint64_t connection;
#endif
};

struct handle ___tracy_emit_zone_begin_callstack(const struct place *, int32_t depth,
                                                 int32_t active);
struct handle ___tracy_emit_zone_begin(const struct place *, int32_t active);
void ___tracy_emit_zone_text(struct handle, const char *text, size_t size);
void ___tracy_emit_zone_text_fmt(struct handle, const char *format, ...);
void ___tracy_emit_zone_name_fmt(struct handle, const char *format, ...);
void ___tracy_emit_logString(int8_t severity, int32_t rgb, int32_t depth, size_t size,
                             const char *text);
void ___tracy_emit_zone_value(struct handle, uint64_t value);
void ___tracy_emit_zone_end(struct handle);
void ___tracy_emit_memory_alloc_named(const void *block, size_t size, const char *pool);
void ___tracy_emit_memory_alloc_callstack_named(const void *block, size_t size, int32_t depth,
                                                const char *pool);
void ___tracy_emit_memory_free_named(const void *block, const char *pool);
void ___tracy_emit_memory_free_callstack_named(const void *block, int32_t depth, const char *pool);
// NOLINTEND(bugprone-reserved-identifier)

int main(void) {
    static const struct place work = {"work", "main", __FILE__, __LINE__, 0};
    static const char pool[] = "meshes", blocks[3];
    struct handle zone = ___tracy_emit_zone_begin_callstack(&work, 0, 1);
    ___tracy_emit_zone_text(zone, "some text", 4);
    ___tracy_emit_zone_text_fmt(zone, "%d %.1f %s", 1, 2.5, "three");
    ___tracy_emit_zone_name_fmt(zone, "work %d", 2);
    ___tracy_emit_logString(3, 0, 0, 4, "late!");
    ___tracy_emit_zone_value(zone, 42);
    struct handle inactive = ___tracy_emit_zone_begin(&work, 0);
    ___tracy_emit_zone_value(inactive, 43);
    ___tracy_emit_zone_text_fmt(inactive, "%s", "never");
    ___tracy_emit_zone_end(inactive);
    ___tracy_emit_memory_alloc_named(blocks, 10, pool);
    ___tracy_emit_memory_alloc_callstack_named(blocks + 1, 20, 1, pool);
    ___tracy_emit_memory_alloc_callstack_named(blocks + 2, 30, 0, pool);
    ___tracy_emit_memory_free_named(blocks, pool);
    ___tracy_emit_memory_free_callstack_named(blocks + 1, 0, pool);
    ___tracy_emit_zone_end(zone);
    return 0;
}
