#include "hooks/calls/hook_table.h"

#include "hooks/calls/packing.h"

enum { INDEX_SIZE = 2 * ARCH_STUBS, TEXT_BYTES = 4 << 20 };

_Static_assert(sizeof(struct hook) == ARCH_HOOK_BYTES, "the stubs count on it");
struct hook calls_hooks[ARCH_STUBS];

static uint32_t hook_count;
static uint16_t numbers_by_key[INDEX_SIZE]; // from 1
// A hook outlives the module that named it.
static char texts[TEXT_BYTES];
static struct value_plan plans[ARCH_STUBS * MOST_PLANS];
static size_t text_bytes, plan_count;

void hook_note_about(const char *before, const char *subject, const char *after) {
    char line[512], *out = line;
    const char *parts[] = {before, subject, after};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        for (const char *next = parts[i]; *next && out < line + sizeof line - 1;)
            *out++ = *next++;
    *out = '\0';
    hook_note(line);
}

static uint16_t *entry_of(uint64_t key, const char *name) {
    for (uint64_t at = key * UINT64_C(0x9e3779b97f4a7c15) >> 40;; at++) {
        uint16_t *number = &numbers_by_key[at % INDEX_SIZE];
        const struct hook *hook = *number ? &calls_hooks[*number - 1] : NULL;
        if (!hook || (hook->key == key && strcmp(hook->name, name) == 0))
            return number;
    }
}

static void keep_details(struct hook *hook, const char *name) {
    hook->name = memcpy(texts + text_bytes, name, strlen(name) + 1);
    text_bytes += strlen(name) + 1;
    plan_count += hook_plan_values(hook, PLACES_OF_CALL, plans + plan_count);
}

struct hook *hooks_reserve(uint64_t count) {
    if (count > ARCH_STUBS - hook_count)
        return NULL;
    hook_count += (uint32_t)count;
    return &calls_hooks[hook_count - count];
}

// A library that is loaded again at the same place gets the hooks that it had.
struct hook *hook_find_or_add(const struct hook *wanted, const struct verdict *verdict) {
    uint16_t *number = entry_of(wanted->key, wanted->name);
    if (*number)
        return &calls_hooks[*number - 1];
    if (hook_count == ARCH_STUBS || text_bytes + strlen(wanted->name) >= TEXT_BYTES) {
        hook_note("a process has more than 32,768 functions to hook: the calls of the others are "
                  "not recorded, so narrow --calls");
        return NULL;
    }
    struct hook *hook = &calls_hooks[hook_count];
    *hook = *wanted;
    hook->signature = verdict->signature ? verdict->signature : "";
    hook->role = verdict->role;
    hook->is_recorded = verdict->is_recorded;
    hook->is_gl = verdict->is_gl;
    hook->checks_caller = verdict->checks_caller && verdict->is_recorded;
    keep_details(hook, wanted->name);
    *number = (uint16_t)++hook_count;
    return hook;
}

uint64_t hook_replacement(struct hook wanted, const struct verdict *verdict) {
    wanted.key = wanted.target;
    const struct hook *hook =
        verdict->is_recorded || verdict->role ? hook_find_or_add(&wanted, verdict) : NULL;
    return hook ? stub_of(hook) : wanted.target;
}
