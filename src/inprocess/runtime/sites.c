#include "runtime/sites.h"

#include <string.h>

enum { TEXTS = 3, MAX_PROBES = 64 };

struct definition {
    struct wire_site header;
    const char *texts[TEXTS];
    size_t lengths[TEXTS];
    uint32_t cut_texts;
};

static struct definition describe(const struct weft_site *site) {
    struct definition definition = {
        .header = {.bytes = sizeof definition.header, .line = site->line, .color = site->color},
        .texts = {site->name, site->file, site->function},
    };
    for (int i = 0; i < TEXTS; i++) {
        const char *text = definition.texts[i] = definition.texts[i] ? definition.texts[i] : "";
        definition.lengths[i] = strnlen(text, WIRE_MAX_SITE_TEXT);
        definition.cut_texts += text[definition.lengths[i]] != '\0';
        definition.header.bytes += definition.lengths[i] + 1;
    }
    uint32_t sum = wire_checksum(WIRE_CHECKSUM_START, &definition.header.bytes,
                                 sizeof definition.header - sizeof sum);
    for (int i = 0; i < TEXTS; i++)
        sum = wire_checksum(wire_checksum(sum, definition.texts[i], definition.lengths[i]), "", 1);
    definition.header.checksum = sum;
    return definition;
}

static uint32_t words_of(const struct definition *definition) {
    return (definition->header.bytes + 7) / 8;
}

static bool is_stored_at(struct recording *recording, const struct definition *definition,
                         uint32_t id) {
    if (id > WIRE_SITE_WORDS - words_of(definition))
        return false;
    const char *stored = (const char *)&recording->memory->sites[id];
    bool same = memcmp(stored, &definition->header, sizeof definition->header) == 0;
    stored += sizeof definition->header;
    for (int i = 0; same && i < TEXTS; stored += definition->lengths[i++] + 1)
        same = memcmp(stored, definition->texts[i], definition->lengths[i]) == 0;
    return same;
}

static uint32_t store(struct recording *recording, const struct definition *definition) {
    uint32_t words = words_of(definition), *given = &recording->memory->site_words;
    // An id must never get a second meaning, even if the program has zeroed the shared count.
    uint32_t *least_used = &recording->least_site_words;
    uint32_t seen = __atomic_load_n(given, __ATOMIC_RELAXED), used;
    do {
        used = __atomic_load_n(least_used, __ATOMIC_RELAXED);
        used = seen > used ? seen : used;
        if (used >= WIRE_SITE_WORDS - words)
            return 0;
    } while (!__atomic_compare_exchange_n(given, &seen, used + words, true, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED));
    __atomic_store_n(least_used, used + words, __ATOMIC_RELAXED);
    char *out = (char *)&recording->memory->sites[used + 1];
    memcpy(out, &definition->header, sizeof definition->header);
    out += sizeof definition->header;
    for (int i = 0; i < TEXTS; out += definition->lengths[i++] + 1) {
        memcpy(out, definition->texts[i], definition->lengths[i]);
        out[definition->lengths[i]] = '\0';
    }
    return used + 1;
}

static uint32_t find_or_store(struct recording *recording, const struct definition *definition) {
    for (uint32_t probe = 0; probe < MAX_PROBES; probe++) {
        uint32_t *entry =
            &recording->memory
                 ->site_table[(definition->header.checksum + probe) % WIRE_SITE_TABLE_SIZE];
        uint32_t id = __atomic_load_n(entry, __ATOMIC_ACQUIRE);
        if (id && is_stored_at(recording, definition, id))
            return id;
        if (id)
            continue;
        // Of two that race for the entry one is forgotten, which only wastes its room.
        id = store(recording, definition);
        // Release: a thread of any process that finds the id can compare the texts.
        __atomic_store_n(entry, id, __ATOMIC_RELEASE);
        return id;
    }
    return store(recording, definition);
}

uint32_t sites_share(const struct weft_site *site) {
    struct definition definition = describe(site);
    return find_or_store(core_recording(), &definition);
}

uint32_t sites_define(struct writer *writer, struct weft_site *site) {
    struct definition definition = describe(site);
    uint32_t id = find_or_store(writer->recording, &definition);
    if (!id)
        return 0;
    __atomic_fetch_add(&writer->slot->dropped[WIRE_CUT_TEXTS], definition.cut_texts,
                       __ATOMIC_RELAXED);
    // A zone's begin and end must agree on the id, so the first that any thread caches stays.
    uint64_t cache = __atomic_load_n(&site->cache, __ATOMIC_ACQUIRE);
    if (cache >> 32 != writer->fast.recording &&
        __atomic_compare_exchange_n(&site->cache, &cache, site_cache(writer->fast.recording, id),
                                    false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return id;
    return (uint32_t)cache;
}
