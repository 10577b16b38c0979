// Windows executables and libraries: headers, .pdata unwinding, COFF symbols, exports and DWARF.
// An input is such a file. It serves as the stack too.
#include "support.h"

#include "base/numbers.h"
#include "symbols/pe_functions.h"
#include "symbols/pe_symbolizer.h"
#include "unwind/pdata.h"

#include <fcntl.h>
#include <stdio.h>

enum {
    MOST_FUNCTIONS = 12,
    MOST_OFFSETS = 40,
    MOST_STEPS = 4,
    STACK_ADDRESS = 0x8000,
    // A larger image is only reserved, at no cost, but the sanitizer would count it.
    LARGEST_IMAGE = 4 << 20,
};

static void walk(const struct pe_image *image, const struct unwind_bytes *stack, uint32_t rva,
                 bool is_interrupted) {
    struct pdata_frame frame = {.ip = rva, .interrupted = is_interrupted};
    for (size_t i = 0; i < PDATA_REGISTERS; i++)
        frame.registers[i] = STACK_ADDRESS + i * sizeof frame.ip;
    struct pdata_row row;
    for (int steps = 0; steps < MOST_STEPS; steps++)
        if (!pdata_row_at(image, (uint32_t)pdata_frame_address(&frame), frame.interrupted, &row) ||
            !pdata_apply(&row, stack, &frame))
            break;
}

static void name(struct symbolizer *symbolizer, uint32_t rva) {
    size_t count;
    const struct source_frame *frames = symbolizer_find(symbolizer, rva, &count);
    CHECK(count > 0);
    for (const struct source_frame *frame = frames; frame < frames + count; frame++)
        printf("%s in %s\n", frame->function ? frame->function : "?", frame->file);
}

// `symbolizer` may be NULL.
static void visit_functions(const struct pe_image *image, const struct unwind_bytes *stack,
                            struct symbolizer *symbolizer) {
    struct pe_function_part part = {0};
    for (int i = 0; i < MOST_FUNCTIONS && pe_function_part_from(image, part.end, &part); i++) {
        pe_function_start(image, part.start);
        walk(image, stack, part.end, false);
        for (uint32_t offset = 0; offset < min_u64(part.end - part.start, MOST_OFFSETS); offset++) {
            walk(image, stack, part.start + offset, true);
            if (symbolizer && offset % 8 == 0)
                name(symbolizer, part.start + offset);
        }
    }
    if (symbolizer)
        name(symbolizer, image->entry_point);
}

static void read_file(const struct unwind_bytes *bytes, enum pe_parts parts) {
    const char *path = file_holding(bytes->data, bytes->size);
    struct pe_file *file = pe_file_read(open(path, O_RDONLY | O_CLOEXEC), parts);
    if (file && parts == PE_PARTS_ALL) {
        struct symbolizer *symbolizer = symbolizer_open_pe(file, "");
        visit_functions(&file->image, bytes, symbolizer);
        symbolizer_close(symbolizer);
        printf("%s %d\n", pe_file_fingerprint(file).text,
               pe_file_find_section(file, "weft_txt", &(struct pe_section){0}));
    }
    pe_file_free(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct unwind_bytes bytes = {data, size, STACK_ADDRESS};
    struct pe_image image;
    for (enum pe_layout layout = PE_AS_FILE; layout <= PE_AS_LOADED; layout++) {
        if (!pe_read_headers(&image, data, size, layout))
            return 0;
        char build_id[PE_BUILD_ID_BYTES];
        pe_build_id(&image, build_id);
        CHECK(strlen(build_id) < sizeof build_id);
        if (pe_pdb_path(&image))
            puts(pe_pdb_path(&image));
        visit_functions(&image, &bytes, NULL);
    }
    for (enum pe_parts parts = 0; parts <= PE_PARTS_ALL && image.image_size <= LARGEST_IMAGE;
         parts++)
        read_file(&bytes, parts);
    return 0;
}
