#include "hooks/linux/scripts/reader.h"

#include "runtime/sites.h"

struct known_frame known_frames[1 << KNOWN_FRAME_BITS];
__thread __attribute__((tls_model("initial-exec"))) struct interrupted_registers sampled_registers;

void reader_take_care(struct reader *reader) {
    if (!reader->is_careful)
        memset(reader->walk->readable_pages, 0, sizeof reader->walk->readable_pages);
    reader->is_careful = true;
}

bool reader_check_pages(struct script_walk *walk, uint64_t address, size_t size) {
    const struct window *stack = walk->window;
    if (address < READER_PAGE_BYTES || (address | size) >> ARCH_ADDRESS_BITS)
        return false;
    if (address >= stack->low && address + size <= stack->high)
        return true;
    for (uint64_t page = address / READER_PAGE_BYTES; page * READER_PAGE_BYTES < address + size;
         page++) {
        uint64_t *known = &walk->readable_pages[page % SCRIPT_PAGES];
        if (*known != page && !os_is_readable((const void *)(page * READER_PAGE_BYTES)))
            return false;
        *known = page;
    }
    return true;
}

void text_append(char text[SCRIPT_TEXT_BYTES], const void *bytes, size_t length) {
    size_t used = strlen(text), room = SCRIPT_TEXT_BYTES - 1 - used;
    length = length < room ? length : room;
    memcpy(text + used, bytes, length);
    text[used + length] = '\0';
}

struct description_job {
    struct reader reader;
    describer *describe;
    const void *frame;
    uint64_t result;
};

static void describe_and_share(void *context) {
    struct description_job *job = context;
    struct script_function function = {0};
    reader_take_care(&job->reader);
    if (!job->describe(&job->reader, job->frame, &function))
        return;
    uint32_t site = sites_share(&(struct weft_site){.name = function.name,
                                                    .file = function.file,
                                                    .function = function.definition,
                                                    .line = function.first_line,
                                                    .color = function.language});
    // With no room left for sites, the frame is one of an unknown module.
    job->result = wire_frame(site, site ? function.line : 0);
}

uint64_t reader_describe(struct reader reader, uint64_t key, describer *describe,
                         const void *frame) {
    struct description_job job = {reader, describe, frame, 0};
    os_run_aside(describe_and_share, &job);
    struct known_frame *known = &known_frames[key >> (64 - KNOWN_FRAME_BITS)];
    if (job.result) {
        __atomic_store_n(&known->check, key ^ job.result, __ATOMIC_RELAXED);
        // Release: a thread that sends the frame sends it after the site's texts.
        __atomic_store_n(&known->frame, job.result, __ATOMIC_RELEASE);
    }
    return job.result;
}
