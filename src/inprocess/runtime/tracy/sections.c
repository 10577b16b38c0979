// Tracy's sections, as spans that have the names of their categories. A span ends by its name and a
// section by its id alone, so the id also says which name it has.
#include "runtime/format/format.h"
#include "runtime/texts.h"
#include "runtime/tracy/tracy.h"

#include <stdio.h>
#include <string.h>

// An id stays below 2^31, which any Lua can hold.
enum { SERIAL_BITS = 21, MOST_NAMES = 1 << 10, NAME_BYTES = 64 };

struct categories {
    uint32_t count, serial;
    uint16_t name_of[UINT16_MAX + 1]; // 0 until it has one
    struct {
        struct weft_site site;
        char text[NAME_BYTES];
    } names[MOST_NAMES]; // from 1; they never change
};

static struct categories *categories(void) {
    static void *table;
    return tracy_table(&table, sizeof(struct categories));
}

static struct weft_site *site_of(struct categories *all, uint32_t id) {
    static struct weft_site plain = {.name = "section", .file = "", .function = ""};
    uint32_t name = (id >> SERIAL_BITS) % MOST_NAMES;
    return all->names[name].site.name ? &all->names[name].site : &plain;
}

static uint32_t name_of(struct categories *all, uint16_t category) {
    // Acquire: pairs with name_category(), so the name is whole.
    return __atomic_load_n(&all->name_of[category], __ATOMIC_ACQUIRE);
}

static void name_category(struct categories *all, uint16_t category, const char *text) {
    if (strcmp(all->names[name_of(all, category)].text, text) == 0 ||
        __atomic_load_n(&all->count, __ATOMIC_RELAXED) >= MOST_NAMES)
        return;
    uint32_t name = __atomic_add_fetch(&all->count, 1, __ATOMIC_RELAXED);
    if (name >= MOST_NAMES)
        return;
    tracy_copy_text(all->names[name].text, NAME_BYTES, text, SIZE_MAX);
    all->names[name].site =
        (struct weft_site){.name = all->names[name].text, .file = "", .function = ""};
    __atomic_store_n(&all->name_of[category], (uint16_t)name, __ATOMIC_RELEASE);
}

// Also while nothing records, since a recorder may attach later.
void weft_tracy_section_setup(uint16_t category, const char *format, ...) {
    char text[NAME_BYTES] = "";
    va_list arguments;
    va_start(arguments, format);
    if (format_plainly(text, sizeof text, format, arguments) < 0)
        vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    text[sizeof text - 1] = '\0';
    struct categories *all = categories();
    if (all)
        name_category(all, category, text);
}

uint32_t weft_tracy_section_enter(uint16_t category, const char *format, ...) {
    struct categories *all = tracy_is_active() ? categories() : NULL;
    if (!all)
        return 0;
    if (category && !name_of(all, category))
        weft_tracy_section_setup(category, "section %d", category);
    uint32_t serial = __atomic_fetch_add(&all->serial, 1, __ATOMIC_RELAXED);
    uint32_t id = name_of(all, category) << SERIAL_BITS | (serial % ((1 << SERIAL_BITS) - 1) + 1);
    struct weft_site *site = site_of(all, id);
    weft_span_begin(site, id, 0);
    TEXTS_FORMAT(format, .kind = WIRE_SPAN, .site = site, .values = {WIRE_STEP_BETWEEN, 0, id});
    return id;
}

void weft_tracy_section_leave(uint32_t id) {
    struct categories *all = id && tracy_is_active() ? categories() : NULL;
    if (all)
        weft_span_end(site_of(all, id), id);
}
