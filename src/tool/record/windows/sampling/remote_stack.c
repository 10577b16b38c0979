#include "record/windows/sampling/remote_stack.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "unwind/frame.h"
#include "unwind/pdata.h"

enum {
    MOST_STACK_BYTES = 256 << 10,
    MOST_FRAMES = 4096,
    MOST_TRIES = 3,
    MOST_UNDESCRIBED_WORDS = 16,
    CODE_SEGMENT_32_BIT = 0x23,
    WORD_BYTES = 8,
};

struct stack_taker {
    struct stacks *stacks;
    struct guardian *guardian;
    ARRAY(struct stack_frame) frames;
    CONTEXT context;
    struct unwind_bytes stack;
    uint8_t copy[MOST_STACK_BYTES];
};

struct stack_taker *stack_taker_create(struct stacks *stacks, struct guardian *guardian) {
    struct stack_taker *taker = memory_zeroed(1, sizeof *taker);
    taker->stacks = stacks;
    taker->guardian = guardian;
    return taker;
}

void stack_taker_destroy(struct stack_taker *taker) {
    ARRAY_FREE(&taker->frames);
    free(taker);
}

// The `count` bytes of code that end with the one at `place`, or NULL.
static const uint8_t *code_up_to(struct code_place place, uint32_t count) {
    const struct pe_image *image = &module_code(place.module)->image;
    return image->bytes ? pe_bytes_at(image, (uint32_t)place.offset + 1 - count, count) : NULL;
}

static bool is_in_system_call(const struct remote_images *images, uint64_t ip) {
    static const uint8_t call[] = {0x0f, 0x05, 0xc3}, interrupt[] = {0xcd, 0x2e, 0xc3};
    struct code_place place;
    const uint8_t *code =
        remote_images_recall(images, ip, &place) ? code_up_to(place, sizeof call) : NULL;
    return code &&
           (memcmp(code, call, sizeof call) == 0 || memcmp(code, interrupt, sizeof call) == 0);
}

static bool read_stack(struct stack_taker *taker, const struct remote_thread *thread, uint64_t sp) {
    if (sp < thread->stack_start || sp >= thread->stack_end)
        return false;
    uint64_t size = min_u64(thread->stack_end - sp, MOST_STACK_BYTES);
    if (!ReadProcessMemory(thread->images->process, (void *)sp, taker->copy, size, NULL))
        return false;
    taker->stack = (struct unwind_bytes){taker->copy, size, sp};
    return true;
}

static void copy_stack(struct stack_taker *taker, struct remote_thread *thread) {
    uint64_t sp = taker->context.Rsp;
    MEMORY_BASIC_INFORMATION region;
    taker->stack.size = 0;
    // The stack pointer of a new frame may point at the guard page, which must not be touched.
    if (read_stack(taker, thread, sp) ||
        !VirtualQueryEx(thread->images->process, (void *)sp, &region, sizeof region) ||
        region.State != MEM_COMMIT || region.Protect & PAGE_GUARD)
        return;
    thread->stack_start = (uint64_t)region.BaseAddress;
    thread->stack_end = thread->stack_start + region.RegionSize;
    read_stack(taker, thread, sp);
}

static bool copy_suspended(struct stack_taker *taker, struct remote_thread *thread, bool is_on_cpu,
                           struct look *look) {
    // NOLINTNEXTLINE(misc-redundant-expression): both flags hold the processor's bit
    taker->context.ContextFlags = CONTEXT_CONTROL | CONTEXT_INTEGER;
    if (!GetThreadContext(thread->handle, &taker->context))
        return false;
    look->in_kernel = is_in_system_call(thread->images, taker->context.Rip);
    if (look->in_kernel && !is_on_cpu)
        return false;
    if (taker->context.SegCs != CODE_SEGMENT_32_BIT)
        copy_stack(taker, thread);
    return true;
}

static bool copy_thread(struct stack_taker *taker, struct remote_thread *thread, bool is_on_cpu,
                        struct look *look) {
    guardian_note_suspended(taker->guardian, thread->tid);
    DWORD earlier_suspensions = SuspendThread(thread->handle);
    bool is_copied = !earlier_suspensions && copy_suspended(taker, thread, is_on_cpu, look);
    if (earlier_suspensions != (DWORD)-1)
        ResumeThread(thread->handle);
    guardian_note_suspended(taker->guardian, 0);
    return is_copied;
}

static bool ends_call(struct code_place place) {
    enum { LONGEST = 7, CALL = 0xe8, CALL_BYTES = 5, GROUP_5 = 0xff, INDIRECT_CALL = 2 };
    const uint8_t *code = code_up_to(place, LONGEST);
    for (unsigned i = 0; code && i + 1 < LONGEST; i++)
        if (code[i] == GROUP_5 && (code[i + 1] >> 3 & 7) == INDIRECT_CALL)
            return true;
    return code && code[LONGEST - CALL_BYTES] == CALL;
}

// Code without an entry should leave the stack alone, but MinGW's stack probe and some of its
// mathematics do not. Their return address is the first word that follows a call.
static bool find_return_address(const struct stack_taker *taker, struct remote_images *images,
                                uint64_t sp, int64_t *offset) {
    uint64_t word;
    struct code_place place;
    if (unwind_read(&taker->stack, sp, &word) && remote_images_find(images, word - 1, &place))
        return true;
    for (*offset = WORD_BYTES; *offset < MOST_UNDESCRIBED_WORDS * WORD_BYTES; *offset += WORD_BYTES)
        if (unwind_read(&taker->stack, sp + *offset, &word) &&
            remote_images_recall(images, word - 1, &place) && ends_call(place))
            return true;
    return false;
}

static bool step(const struct stack_taker *taker, struct remote_images *images,
                 struct code_place place, struct pdata_frame *frame) {
    static const struct pdata_row by_frame_pointer = {
        .base = PDATA_BP, .saved = 1 << PDATA_BP, .return_at = WORD_BYTES};
    if (place.module->kind == MODULE_GENERATED)
        return pdata_apply(&by_frame_pointer, &taker->stack, frame);
    const struct pe_image *image = &module_code(place.module)->image;
    struct pdata_row row;
    if (!image->bytes || !pdata_row_at(image, (uint32_t)place.offset, frame->interrupted, &row))
        return false;
    if (!row.is_described &&
        (!frame->interrupted ||
         !find_return_address(taker, images, frame->registers[PDATA_SP], &row.return_at)))
        return false;
    return pdata_apply(&row, &taker->stack, frame);
}

// True if it reached the thread's entry.
static bool unwind(struct stack_taker *taker, struct remote_images *images) {
    struct pdata_frame frame = {.ip = taker->context.Rip, .interrupted = true};
    memcpy(frame.registers, (char *)&taker->context + offsetof(CONTEXT, Rax),
           sizeof frame.registers);
    taker->frames.count = 0;
    remote_images_start_walk(images);
    struct code_place place;
    while (taker->frames.count < MOST_FRAMES &&
           remote_images_find(images, pdata_frame_address(&frame), &place)) {
        ARRAY_PUSH(&taker->frames, (struct stack_frame){.place = place});
        if (module_code_is_entry(module_code(place.module), place.offset))
            return true;
        if (taker->context.SegCs == CODE_SEGMENT_32_BIT || !step(taker, images, place, &frame))
            break;
    }
    return false;
}

// An image that is found only after the copy may not have been there at the time. So a stack
// counts if its images were known before it, and are still there after it.
bool stack_taker_look(struct stack_taker *taker, struct remote_thread *thread, bool is_on_cpu,
                      struct look *look) {
    for (int tries = 0; tries < MOST_TRIES && copy_thread(taker, thread, is_on_cpu, look);
         tries++) {
        look->stack.complete = unwind(taker, thread->images);
        if (thread->images->have_changed)
            continue;
        look->stack.id = stacks_intern(taker->stacks, 0, taker->frames.items, taker->frames.count);
        look->has_moved =
            taker->context.Rip != thread->last_ip || taker->context.Rsp != thread->last_sp;
        thread->last_ip = taker->context.Rip;
        thread->last_sp = taker->context.Rsp;
        return look->stack.id != 0;
    }
    return false;
}
