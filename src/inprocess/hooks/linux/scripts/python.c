// CPython 3.11 to 3.14. A thread's frames are a list, in which a marker or a flag shows where C has
// called the interpreter. That marker lies on the native stack, and so anchors the frames.
#include "hooks/linux/scripts/interpreter.h"
#include "hooks/services.h"
#include "os/digits.h"

#include <unistd.h>

// Offsets in bytes, from each version's headers. They do not change between its patch releases.
struct python_layout {
    uint8_t minor;
    bool is_free_threaded;
    uint8_t thread_cframe, cframe_frame, cframe_previous; // up to 3.12
    uint8_t thread_frame;                                 // from 3.13
    uint8_t frame_previous, frame_code, frame_owner;
    uint8_t frame_is_entry; // 3.11, which has no markers
    uint8_t frame_copy;     // which thread's copy of the bytecode it runs
    uint8_t code_first_line, code_version, code_copies, code_bytes;
    uint8_t text_bytes, wide_text_bytes;
};

// The larger header of a free-threaded build's objects moves their fields by this much.
enum { FREE_THREADED_SHIFT = 16 };
enum { OBJECT_TYPE = 8, OBJECT_SIZE = 16, TEXT_HASH = 24, TEXT_STATE = 32, BYTES_DATA = 32 };
enum {
    CODE_FILE = 112,
    CODE_NAME = 128,
    CODE_LINES = 136,
    FRAME_INSTRUCTION = 56,
    FRAME_BYTES = 80
};
enum { FIRST_MARKER_OWNER = 3, REFERENCE_TAG = 3, INSTRUCTION_BYTES = 2, MOST_STEPS = 1 << 16 };

static const struct python_layout layouts[] = {
    {11, false, 56, 8, 16, 0, 48, 32, 69, 68, 0, 72, 0, 0, 184, 48, 72},
    {12, false, 56, 0, 8, 0, 8, 0, 70, 0, 0, 68, 92, 0, 192, 40, 56},
    {13, false, 0, 0, 0, 72, 8, 0, 70, 0, 0, 68, 92, 0, 200, 40, 56},
    {13, true, 0, 0, 0, 72, 8, 0, 70, 0, 0, 84, 108, 0, 216, 56, 72},
    {14, false, 0, 0, 0, 72, 8, 0, 74, 0, 0, 68, 92, 0, 208, 40, 56},
    {14, true, 0, 0, 0, 72, 8, 0, 78, 0, 72, 84, 108, 224, 232, 56, 72},
};

struct place {
    const struct python_layout *layout;
    uint64_t fields; // of the code object, past any larger header
    uint64_t code;
    int64_t offset; // of the instruction in the bytecode; negative before the first
};

static unsigned shift_of(const struct python_layout *layout) {
    return layout->is_free_threaded ? FREE_THREADED_SHIFT : 0;
}

// A surrogate of that range stands for a byte of a path that was no UTF-8.
static void append_character(char *text, uint32_t point) {
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    bool is_byte = point < 0x80 || (point >= 0xdc80 && point <= 0xdcff);
    unsigned more = is_byte ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    uint8_t bytes[4] = {(uint8_t)(leads[more] | point >> 6 * more)};
    for (unsigned i = 1; i <= more; i++)
        bytes[i] = 0x80 | (point >> 6 * (more - i) & 0x3f);
    text_append(text, bytes, more + 1);
}

static bool copy_text(const struct reader *reader, const struct python_layout *layout,
                      uint64_t object, char *text) {
    uint64_t fields = object + shift_of(layout), length = peek_word(reader, fields + OBJECT_SIZE);
    uint64_t state = peek(reader, fields + TEXT_STATE, 4) >>
                     (layout->is_free_threaded && layout->minor >= 14 ? 8 : 2);
    unsigned width = state & 7;
    bool is_compact = state & 8, is_ascii = state & 16;
    uint64_t data = object + (is_ascii ? layout->text_bytes : layout->wide_text_bytes);
    if (!is_compact) // an instance of a subclass
        data = peek_word(reader, object + layout->wide_text_bytes);
    length = length < SCRIPT_TEXT_BYTES ? length : SCRIPT_TEXT_BYTES;
    if ((width != 1 && width != 2 && width != 4) || !reader_can_read(reader, data, length * width))
        return false;
    for (uint64_t i = 0; i < length; i++)
        append_character(text, (uint32_t)load(data + i * width, width));
    return true;
}

static int64_t read_signed(const uint8_t *at, const uint8_t *end) {
    uint64_t value = 0;
    for (unsigned shift = 0; at < end && shift < 36; shift += 6) {
        value |= (uint64_t)(*at & 63) << shift;
        if (!(*at++ & 64))
            break;
    }
    return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

// Each entry of the table starts with a byte that has its top bit set, its form, and how many
// instructions it covers. Code that the compiler has added counts for the line before it.
static uint32_t line_at(const struct reader *reader, const struct place *place, int64_t line) {
    enum { SAME_LINE = 10, TWO_LINES_ON = 12, NO_PLACE = 15 };
    uint64_t table = load_word(place->fields + CODE_LINES) + shift_of(place->layout);
    uint64_t size = peek_word(reader, table + OBJECT_SIZE);
    if (size > INT32_MAX || !reader_can_read(reader, table + BYTES_DATA, size))
        return 0;
    const uint8_t *at = (const uint8_t *)(table + BYTES_DATA), *end = at + size;
    for (int64_t covered = 0; at < end && covered <= place->offset; at++) {
        if (!(*at & 0x80))
            continue;
        int form = *at >> 3 & 15;
        covered += ((int64_t)(*at & 7) + 1) * INSTRUCTION_BYTES;
        if (form >= SAME_LINE && form != NO_PLACE)
            line += form <= TWO_LINES_ON ? form - SAME_LINE : read_signed(at + 1, end);
    }
    return line > 0 ? (uint32_t)line : 1;
}

static bool describe(const struct reader *reader, const void *frame,
                     struct script_function *function) {
    const struct place *place = frame;
    function->language = WIRE_PYTHON;
    function->first_line = (uint32_t)load_int(place->code + place->layout->code_first_line);
    function->line = line_at(reader, place, function->first_line);
    return copy_text(reader, place->layout, load_word(place->fields + CODE_NAME), function->name) &&
           copy_text(reader, place->layout, load_word(place->fields + CODE_FILE), function->file);
}

// From 3.12 on each code object has a number of its own. Before, its names must tell it.
static uint64_t key_of(const struct reader *reader, const struct place *place) {
    const struct python_layout *layout = place->layout;
    uint64_t file = load_word(place->fields + CODE_FILE);
    uint64_t key = key_with(key_with(place->code, (uint64_t)place->offset), file);
    key = key_with(key, load_word(place->fields + CODE_LINES) +
                            (uint32_t)load_int(place->code + layout->code_first_line));
    if (layout->code_version)
        return key_with(key, (uint32_t)load_int(place->code + layout->code_version));
    uint64_t end = file + layout->text_bytes + peek_word(reader, file + OBJECT_SIZE);
    key = key_with(key, peek_word(reader, load_word(place->fields + CODE_NAME) + TEXT_HASH));
    return key_with(key, peek_word(reader, end - sizeof end));
}

static uint64_t bytecode_of(const struct reader *reader, const struct place *place,
                            uint64_t frame) {
    const struct python_layout *layout = place->layout;
    uint64_t copy = layout->frame_copy ? (uint32_t)load_int(frame + layout->frame_copy) : 0;
    return copy ? peek_word(reader, load_word(place->code + layout->code_copies) + 8 + 8 * copy)
                : place->code + layout->code_bytes;
}

enum outcome { ADDED, FULL, BROKEN };

static enum outcome add_frame(const struct python_layout *layout, uint64_t code_type,
                              const struct reader *reader, uint64_t frame) {
    uint64_t code = load_word(frame + layout->frame_code) & ~(uint64_t)REFERENCE_TAG;
    struct place place = {layout, code + shift_of(layout), code, 0};
    if (!reader_can_read(reader, code, layout->code_bytes) ||
        load_word(place.fields + OBJECT_TYPE) != code_type)
        return BROKEN;
    // The interpreter's own trampoline for __init__ has that as its name and its file.
    if (load_word(place.fields + CODE_NAME) == load_word(place.fields + CODE_FILE) &&
        layout->minor >= 13 && load_word(place.fields + OBJECT_SIZE) <= 4)
        return ADDED;
    place.offset =
        (int64_t)(load_word(frame + FRAME_INSTRUCTION) - bytecode_of(reader, &place, frame));
    // A frame that is being set up, or has entered code of the optimiser's, is at no line yet.
    if ((uint64_t)place.offset / INSTRUCTION_BYTES > load_word(place.fields + OBJECT_SIZE))
        place.offset = -1;
    uint64_t found = reader_frame(reader, key_of(reader, &place), describe,
                                  &(struct place){layout, place.fields, code, place.offset});
    return !found ? BROKEN : reader_add(reader, found, 0) ? ADDED : FULL;
}

static void anchor_from(struct script_walk *walk, uint32_t *first, uint64_t anchor) {
    for (; *first < walk->count; ++*first)
        walk->frames[*first].anchor = anchor;
}

// False, with nothing added, if the list makes no sense.
static bool add_frames_as(const struct python_layout *layout, uint64_t code_type,
                          const struct reader *reader, uint64_t frame, uint64_t cframe) {
    struct script_walk *walk = reader->walk;
    uint32_t start = walk->count, unanchored = start;
    enum outcome outcome = ADDED;
    for (unsigned steps = 0; frame && outcome != BROKEN && steps < MOST_STEPS; steps++) {
        if (frame % 8 || !reader_can_read(reader, frame, FRAME_BYTES))
            break;
        uint64_t previous = load_word(frame + layout->frame_previous);
        bool is_marker =
            !layout->frame_is_entry && load(frame + layout->frame_owner, 1) >= FIRST_MARKER_OWNER;
        if (is_marker)
            anchor_from(walk, &unanchored, frame);
        else if (outcome == ADDED)
            outcome = add_frame(layout, code_type, reader, frame);
        if (layout->frame_is_entry && load(frame + layout->frame_is_entry, 1)) {
            anchor_from(walk, &unanchored, cframe);
            cframe = peek_word(reader, cframe + layout->cframe_previous);
            if (peek_word(reader, cframe + layout->cframe_frame) != previous)
                break;
        }
        frame = outcome == FULL && unanchored == walk->count ? 0 : previous;
    }
    if (outcome == FULL)
        anchor_from(walk, &unanchored, UINT64_MAX);
    bool is_whole = outcome == FULL || (!frame && outcome == ADDED && unanchored == walk->count);
    walk->count = is_whole ? walk->count : start;
    return is_whole;
}

SPECIALISED static bool add_frames_quickly(const struct python *python, struct script_walk *walk,
                                           uint64_t frame, uint64_t cframe) {
    return add_frames_as(python->layout, python->code_type, &(struct reader){walk, false}, frame,
                         cframe);
}

static bool add_frames(const struct python *python, const struct reader *reader, uint64_t frame,
                       uint64_t cframe) {
    return reader->is_careful
               ? add_frames_as(python->layout, python->code_type, reader, frame, cframe)
               : add_frames_quickly(python, reader->walk, frame, cframe);
}

void python_read(struct interpreter *interpreter, struct reader *reader) {
    const struct python *python = &interpreter->python;
    const struct python_layout *layout = python->layout;
    uint64_t thread = python->is_finalizing() ? 0 : (uintptr_t)python->thread_state();
    if (!thread)
        return;
    uint64_t first = peek_word(reader, thread + layout->thread_cframe + layout->thread_frame);
    // Finalizing frees the states of other threads, but leaves their frames alone.
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    if (python->is_finalizing())
        return;
    if (layout->thread_frame) {
        add_frames(python, reader, first, 0);
        return;
    }
    // A new entry is linked in just before it gets its frame. The one that a thread starts with
    // lies in its state, and has none.
    for (int tries = 0; tries < 2 && first - thread >= READER_PAGE_BYTES / 8; tries++) {
        if (add_frames(python, reader, peek_word(reader, first + layout->cframe_frame), first))
            return;
        first = peek_word(reader, first + layout->cframe_previous);
    }
}

static void note_unknown(unsigned major, unsigned minor) {
    char line[SCRIPT_TEXT_BYTES] = "Python ", *end = line + strlen(line);
    static const char rest[] = " has only native frames: weft reads those of 3.11 to 3.14";
    if (major) {
        end = put_digits(end, major, 10);
        *end++ = '.';
        put_digits(end, minor, 10);
    } else {
        text_append(line, "before 3.11", strlen("before 3.11"));
    }
    text_append(line, rest, strlen(rest));
    hook_note(line);
}

static void note_own_allocator(void) {
    if (!(launch_recording.settings.flags & WIRE_RECORDS_HEAP))
        return;
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, "PYTHONMALLOC=malloc", strlen("PYTHONMALLOC=malloc")) == 0)
            return;
    hook_note("--heap does not see Python's objects of up to 512 bytes, but only the arenas that "
              "hold them, in the pool mmap and at the line that needed a new one: set "
              "PYTHONMALLOC=malloc to see each object");
}

// An executable that uses a variable of a library gets a copy of it, which the library uses too.
static uint64_t variable_in_use(const char *name, struct code_range own) {
    const struct link_map *executable = _r_debug.r_map;
    const ElfW(Sym) *copy = executable->l_ld
                                ? weft_hook_symbol(executable->l_ld, executable->l_addr, name, NULL)
                                : NULL;
    return copy ? executable->l_addr + copy->st_value : own.start;
}

bool python_recognise(const struct module_symbols *symbols, struct interpreter *interpreter) {
    struct os_module module;
    uint64_t thread_state = symbols->PyGILState_GetThisThreadState.start;
    if (!thread_state || !symbols->PyCode_Type.start || !os_find_module(thread_state, &module))
        return false;
    uint64_t version = symbols->Py_Version.start ? load_word(symbols->Py_Version.start) : 0;
    unsigned major = version >> 24 & 0xff, minor = version >> 16 & 0xff;
    uint64_t is_finalizing = symbols->Py_IsFinalizing.start ? symbols->Py_IsFinalizing.start
                                                            : symbols->_Py_IsFinalizing.start;
    for (size_t i = 0; major == 3 && is_finalizing && i < sizeof layouts / sizeof *layouts; i++) {
        if (layouts[i].minor != minor ||
            layouts[i].is_free_threaded != (symbols->_Py_DecRefShared.start != 0))
            continue;
        *interpreter =
            (struct interpreter){.entries = {{module.start, module.end - module.start}},
                                 .read = python_read,
                                 .python = {&layouts[i],
                                            (void *(*)(void))thread_state,
                                            (int (*)(void))is_finalizing,
                                            variable_in_use("PyCode_Type", symbols->PyCode_Type),
                                            {variable_in_use("_PyRuntime", symbols->_PyRuntime),
                                             symbols->_PyRuntime.size}}};
        note_own_allocator();
        return true;
    }
    note_unknown(major, minor);
    return false;
}
