#include "unwind/pdata.h"

#include "search/partition_point.h"
#include "unwind/frame.h"

enum {
    WORD = 8,
    ENTRY_BYTES = 12,
    SLOT_BYTES = 2,
    HEADER_BYTES = 4,
    FLAG_CHAINED = 4,
    MAX_LINKS = 32, // Windows gives up at the same length
    MACHINE_FRAME_SP = 3 * WORD,
};

enum operation {
    PUSH_REGISTER,
    ALLOCATE_LARGE,
    ALLOCATE_SMALL,
    SET_FRAME_REGISTER,
    SAVE_REGISTER,
    SAVE_REGISTER_FAR,
    EPILOG, // in version 1, an obsolete way to save a vector register
    SPARE,
    SAVE_VECTOR,
    SAVE_VECTOR_FAR,
    PUSH_MACHINE_FRAME,
};

// RUNTIME_FUNCTION
struct entry {
    uint32_t start, end, info;
};

// UNWIND_INFO
struct info {
    unsigned version, flags, prolog_bytes;
    unsigned frame_register, frame_offset;
    struct cfi_reader codes;
    uint32_t chained_entry;
};

// UNWIND_CODE, with the slots that continue it.
struct code {
    unsigned offset, operation, detail;
    uint32_t operand;
};

// A prolog that is being undone. Until its end, offsets count from the stack pointer.
struct undoing {
    struct pdata_row *row;
    uint16_t moved;      // saved by `mov`: their offsets count from the frame's base instead
    int64_t frame_base;  // where the stack pointer stood when the frame register was set
    int64_t frame_above; // how far above that the frame register points
};

// Reads from there to the end of the section.
static struct cfi_reader image_at(const struct pe_image *image, uint32_t rva) {
    uint64_t offset = 0, size = pe_locate(image, rva, &offset);
    if (!size || offset >= image->size)
        return (struct cfi_reader){.failed = true};
    size = size < image->size - offset ? size : image->size - offset;
    return cfi_reader_at((struct unwind_bytes){image->bytes + offset, size, rva}, 0);
}

static uint32_t rva_of(const struct cfi_reader *reader) {
    return (uint32_t)(reader->bytes.address + reader->position);
}

static struct entry entry_of(const uint8_t *bytes) {
    return (struct entry){pe_u32(bytes), pe_u32(bytes + 4), pe_u32(bytes + 8)};
}

static bool read_entry(const struct pe_image *image, uint32_t rva, struct entry *entry) {
    const uint8_t *bytes = pe_bytes_at(image, rva, ENTRY_BYTES);
    if (bytes)
        *entry = entry_of(bytes);
    return bytes;
}

static bool find_entry(const struct pe_image *image, uint32_t rva, struct entry *entry) {
    struct pe_range table = pe_directory(image, PE_EXCEPTIONS);
    const uint8_t *entries = pe_bytes_at(image, table.rva, table.size);
    size_t count = entries ? table.size / ENTRY_BYTES : 0;
    size_t at = PARTITION_POINT(i, 0, count, entry_of(entries + i * ENTRY_BYTES).end <= rva);
    if (at == count)
        return false;
    *entry = entry_of(entries + at * ENTRY_BYTES);
    return entry->start <= rva;
}

// An entry with an odd `info` stands for the entry at that place, and is replaced by it.
static bool read_info(const struct pe_image *image, struct entry *entry, struct info *info) {
    for (unsigned links = 0; entry->info & 1; links++)
        if (links == MAX_LINKS || !read_entry(image, entry->info - 1, entry))
            return false;
    struct cfi_reader reader = image_at(image, entry->info);
    uint32_t header = cfi_unsigned(&reader, HEADER_BYTES);
    unsigned slots = header >> 16 & 0xff;
    *info = (struct info){
        .version = header & 7,
        .flags = header >> 3 & 0x1f,
        .prolog_bytes = header >> 8 & 0xff,
        .frame_register = header >> 24 & 0xf,
        .frame_offset = (header >> 28) * 16,
        .chained_entry = rva_of(&reader) + (slots + slots % 2) * SLOT_BYTES,
    };
    info->codes = cfi_take(&reader, slots * SLOT_BYTES);
    return !reader.failed && (info->version == 1 || info->version == 2);
}

static struct code read_code(struct cfi_reader *codes, unsigned version) {
    unsigned slot = cfi_unsigned(codes, SLOT_BYTES);
    struct code code = {slot & 0xff, slot >> 8 & 0xf, slot >> 12, 0};
    switch (code.operation) {
    case ALLOCATE_SMALL:
        code.operand = (code.detail + 1) * WORD;
        break;
    case ALLOCATE_LARGE:
        code.operand = code.detail ? cfi_unsigned(codes, 4) : cfi_unsigned(codes, 2) * WORD;
        break;
    case EPILOG:
        cfi_skip(codes, version == 1 ? SLOT_BYTES : 0);
        break;
    case SAVE_REGISTER:
    case SAVE_VECTOR:
        code.operand = cfi_unsigned(codes, 2) * WORD;
        break;
    case SAVE_REGISTER_FAR:
    case SAVE_VECTOR_FAR:
    case SPARE:
        code.operand = cfi_unsigned(codes, 4);
        break;
    default:
        codes->failed |= code.operation > PUSH_MACHINE_FRAME;
    }
    return code;
}

static void note_saved(struct pdata_row *row, unsigned number, int64_t offset) {
    row->saved |= 1u << number;
    row->saved_at[number] = offset;
}

static void note_pushed(struct pdata_row *row, unsigned number) {
    note_saved(row, number, row->return_at);
    row->return_at += WORD;
}

static void undo(struct undoing *undoing, const struct info *info, struct code code) {
    struct pdata_row *row = undoing->row;
    switch (code.operation) {
    case PUSH_REGISTER:
        note_pushed(row, code.detail);
        undoing->moved &= ~(1u << code.detail);
        break;
    case ALLOCATE_SMALL:
    case ALLOCATE_LARGE:
        row->return_at += code.operand;
        break;
    case SET_FRAME_REGISTER:
        row->base = info->frame_register;
        undoing->frame_base = row->return_at;
        undoing->frame_above = info->frame_offset;
        break;
    case SAVE_REGISTER:
    case SAVE_REGISTER_FAR:
        note_saved(row, code.detail, code.operand);
        undoing->moved |= 1u << code.detail;
        break;
    case PUSH_MACHINE_FRAME:
        row->is_machine_frame = true;
        row->return_at += code.detail ? WORD : 0; // an error code
        break;
    default:
        break;
    }
}

static void count_from_base(const struct undoing *undoing) {
    struct pdata_row *row = undoing->row;
    row->return_at -= undoing->frame_base + undoing->frame_above;
    for (unsigned i = 0; i < PDATA_REGISTERS; i++)
        if (row->saved >> i & 1)
            row->saved_at[i] -=
                undoing->frame_above + (undoing->moved >> i & 1 ? 0 : undoing->frame_base);
}

static void start_row(struct pdata_row *row, bool is_described) {
    row->base = PDATA_SP;
    row->is_described = is_described;
    row->is_machine_frame = false;
    row->saved = 0;
    row->return_at = 0;
}

// Undoes as much of the entry's prolog as has run at `rva`, and all of those that it is chained to.
static bool undo_prologs(const struct pe_image *image, struct entry entry, uint32_t rva,
                         struct pdata_row *row) {
    struct undoing undoing = {.row = row};
    start_row(row, true);
    for (unsigned links = 0; links < MAX_LINKS; links++) {
        struct info info;
        if (!read_info(image, &entry, &info))
            return false;
        uint32_t reached = rva - entry.start;
        bool is_in_prolog = !links && reached < info.prolog_bytes;
        while (cfi_has_more(&info.codes)) {
            struct code code = read_code(&info.codes, info.version);
            if (!is_in_prolog || code.offset <= reached)
                undo(&undoing, &info, code);
        }
        if (info.codes.failed)
            return false;
        if (!(info.flags & FLAG_CHAINED)) {
            count_from_base(&undoing);
            return true;
        }
        if (!read_entry(image, info.chained_entry, &entry))
            return false;
    }
    return false;
}

// Version 2 lists the epilogs: first their common size, then each one's distance from the end.
static bool is_in_listed_epilog(struct info info, uint32_t before_end) {
    struct code first = read_code(&info.codes, info.version);
    if (first.operation != EPILOG)
        return false;
    uint32_t size = first.offset;
    for (uint32_t distance = first.detail & 1 ? size : 0; distance - before_end >= size;) {
        struct code next = read_code(&info.codes, info.version);
        if (next.operation != EPILOG)
            return false;
        distance = next.offset | next.detail << 8;
    }
    return true;
}

// A jump leaves the stack as it is, so it is a tail call if there is no frame at its target.
// Its distance would not tell: GCC moves the cold part of a function to an entry of its own.
static bool is_frameless(const struct pe_image *image, uint32_t rva) {
    struct entry entry;
    struct pdata_row row;
    return !find_entry(image, rva, &entry) ||
           (undo_prologs(image, entry, rva, &row) && row.base == PDATA_SP && !row.return_at);
}

// Whether the instruction, whose REX prefix and opcode have been read, leaves the function.
static bool leaves_function(const struct pe_image *image, struct cfi_reader *code, unsigned prefix,
                            unsigned opcode) {
    enum { RETURN = 0xc3, RETURN_AND_POP = 0xc2, BND = 0xf2, REP = 0xf3, WIDE = 8 };
    enum { JUMP_SHORT = 0xeb, JUMP = 0xe9, GROUP_5 = 0xff, INDIRECT_JUMP = 4, BY_IP = 0x25 };
    if (opcode == BND || opcode == REP)
        opcode = cfi_unsigned(code, 1);
    if (opcode == JUMP || opcode == JUMP_SHORT) {
        int64_t distance = cfi_signed(code, opcode == JUMP ? 4 : 1);
        return is_frameless(image, rva_of(code) + (uint32_t)distance);
    }
    if (opcode == GROUP_5) {
        // A needless REX.W tells a tail call from the jump of a `switch`.
        unsigned operand = cfi_unsigned(code, 1);
        return operand == BY_IP || ((operand >> 3 & 7) == INDIRECT_JUMP && prefix & WIDE);
    }
    return opcode == RETURN || opcode == RETURN_AND_POP;
}

// An epilog frees the frame with one instruction, pops registers and leaves. Up to that first
// instruction the prolog's description still holds, so only the pops need to be followed.
static bool finish_epilog(const struct pe_image *image, struct entry entry, uint32_t rva,
                          struct pdata_row *row) {
    enum { REX = 0x40, POP = 0x58 };
    struct info info;
    if (!read_info(image, &entry, &info))
        return false;
    bool is_listed = info.version == 2 && is_in_listed_epilog(info, entry.end - rva);
    struct cfi_reader code = image_at(image, rva);
    start_row(row, true);
    for (unsigned pops = 0; pops <= PDATA_REGISTERS; pops++) {
        unsigned opcode = cfi_unsigned(&code, 1), prefix = (opcode & 0xf0) == REX ? opcode : 0;
        if (prefix)
            opcode = cfi_unsigned(&code, 1);
        if ((opcode & 0xf8) != POP)
            return is_listed || leaves_function(image, &code, prefix, opcode);
        note_pushed(row, (opcode & 7) | (prefix & 1) << 3);
    }
    return false;
}

bool pdata_row_at(const struct pe_image *image, uint32_t rva, bool interrupted,
                  struct pdata_row *row) {
    struct entry entry;
    if (!find_entry(image, rva, &entry)) {
        start_row(row, false);
        return true;
    }
    return (interrupted && finish_epilog(image, entry, rva, row)) ||
           undo_prologs(image, entry, rva, row);
}

bool pdata_apply(const struct pdata_row *row, const struct unwind_bytes *stack,
                 struct pdata_frame *frame) {
    uint64_t base = frame->registers[row->base], return_at = base + (uint64_t)row->return_at;
    uint64_t ip, sp = return_at + WORD;
    if (!unwind_read(stack, return_at, &ip))
        return false;
    if (row->is_machine_frame ? !unwind_read(stack, return_at + MACHINE_FRAME_SP, &sp)
                              : sp <= frame->registers[PDATA_SP])
        return false;
    // Few callers need these, so the walk goes on without one that a copy of the stack lacks.
    for (unsigned left = row->saved; left; left &= left - 1) {
        unsigned number = __builtin_ctz(left);
        unwind_read(stack, base + (uint64_t)row->saved_at[number], &frame->registers[number]);
    }
    frame->ip = ip;
    frame->registers[PDATA_SP] = sp;
    frame->interrupted = row->is_machine_frame;
    return true;
}
