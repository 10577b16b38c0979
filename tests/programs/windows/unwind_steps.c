// Runs code one instruction at a time, keeps a list of the calls in progress, and checks at every
// instruction that src/common/unwind/pdata.c finds those callers and their registers. It also asks
// the system's RtlVirtualUnwind. Built with unwind_shapes.s.
#include "unwind/pdata.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum { TRAP_FLAG = 0x100, LONGEST_INSTRUCTION = 15, MOST_CALLS = 64, NUMBERS = 4 };
enum { KEPT_BY_CALLS = 0xf0f8 }; // bx, sp, bp, si, di and r12 to r15

void unwind_shapes(void);

static struct pdata_frame callers[MOST_CALLS], previous;
static int depth;
static uint64_t stack_end;
static void *after_fault[5];
static volatile bool is_stepping;
static unsigned steps, right, wrong, system_right, undescribed;

static struct pdata_frame frame_of(const CONTEXT *context) {
    struct pdata_frame frame = {.ip = context->Rip, .interrupted = true};
    memcpy(frame.registers, &context->Rax, sizeof frame.registers);
    return frame;
}

static bool is_same(const struct pdata_frame *one, const struct pdata_frame *other) {
    for (int i = 0; i < PDATA_REGISTERS; i++)
        if (KEPT_BY_CALLS >> i & 1 && one->registers[i] != other->registers[i])
            return false;
    return one->ip == other->ip;
}

static void follow_calls(const struct pdata_frame *now) {
    uint64_t sp = now->registers[PDATA_SP], top = *(uint64_t *)sp;
    if (sp == previous.registers[PDATA_SP] - 8 && top - previous.ip - 1 < LONGEST_INSTRUCTION) {
        callers[depth] = previous;
        callers[depth++].ip = top;
    } else if (depth && now->ip == callers[depth - 1].ip) {
        depth--;
    }
    previous = *now;
}

static bool step(struct pdata_frame *frame, struct pdata_row *row) {
    uint8_t *base = NULL;
    RtlPcToFileHeader((void *)frame->ip, (void **)&base);
    struct pe_image image;
    if (!pe_read_headers(&image, base, UINT32_MAX, PE_AS_LOADED))
        abort();
    // As in a sample, what lies below the stack pointer is gone.
    uint64_t sp = frame->registers[PDATA_SP];
    struct unwind_bytes stack = {(void *)sp, stack_end - sp, sp};
    return pdata_row_at(&image, pdata_frame_address(frame) - (uint64_t)base, frame->interrupted,
                        row) &&
           pdata_apply(row, &stack, frame);
}

static bool system_finds(CONTEXT context, const struct pdata_frame *caller) {
    DWORD64 base, establisher;
    void *handler_data;
    RUNTIME_FUNCTION *function = RtlLookupFunctionEntry(context.Rip, &base, NULL);
    if (!function)
        return *(uint64_t *)context.Rsp == caller->ip;
    if ((*(uint8_t *)(base + function->UnwindData) & 7) != 1)
        return false; // Wine 8 does not know version 2
    if (__builtin_setjmp(after_fault))
        return false; // it takes the epilog before a tail call for the body, and reads astray
    RtlVirtualUnwind(0, base, context.Rip, function, &context, &handler_data, &establisher, NULL);
    struct pdata_frame found = frame_of(&context);
    return is_same(&found, caller);
}

static void check(const CONTEXT *context) {
    struct pdata_frame frame = frame_of(context);
    struct pdata_row row;
    steps++;
    system_right += system_finds(*context, &callers[depth - 1]);
    for (int i = depth - 1; i >= 0; i--) {
        if (step(&frame, &row) && is_same(&frame, &callers[i]))
            continue;
        // Such as libgcc's stack probe, which pushes registers and has no entry.
        if (!row.is_described && i == depth - 1 && *(uint64_t *)context->Rsp != callers[i].ip)
            undescribed++;
        else if (wrong++ < 10)
            fprintf(stderr, "at %llx, caller %d is wrong\n", context->Rip, depth - i);
        return;
    }
    right++;
}

static LONG CALLBACK on_step(EXCEPTION_POINTERS *exception) {
    if (exception->ExceptionRecord->ExceptionCode != EXCEPTION_SINGLE_STEP)
        __builtin_longjmp(after_fault, 1);
    CONTEXT *context = exception->ContextRecord;
    struct pdata_frame now = frame_of(context);
    follow_calls(&now);
    if (depth)
        check(context);
    if (is_stepping)
        context->EFlags |= TRAP_FLAG;
    return EXCEPTION_CONTINUE_EXECUTION;
}

static int by_text(const void *one, const void *other) {
    return strcmp(one, other);
}

__attribute__((cold, noinline)) static void rarely(char *text) {
    text[0] = '0';
}

// Has a frame register, a part that the compiler moves away, and a tail call.
__attribute__((noinline)) static double parse(const char *text, size_t room) {
    char *copy = alloca(room);
    memcpy(copy, text, strlen(text) + 1);
    if (copy[0] == '-')
        rarely(copy);
    return strtod(copy, NULL);
}

__attribute__((noinline)) static void compiled_code(void) {
    char texts[NUMBERS][32], large[3 << 12];
    for (int i = 0; i < NUMBERS; i++)
        snprintf(texts[i], sizeof texts[i], "%g", (i * 3 % NUMBERS - 1) / 3.0);
    qsort(texts, NUMBERS, sizeof texts[0], by_text);
    for (int i = 0; i < NUMBERS; i++)
        _snprintf(large, sizeof large, "%d %s %f", i, texts[i], parse(texts[i], 64 + i));
    void *block = HeapAlloc(GetProcessHeap(), 0, 100);
    HeapFree(GetProcessHeap(), 0, block);
}

static void run(const char *name, void (*code)(void)) {
    code(); // so that nothing is set up for the first time, with system calls
    steps = right = wrong = system_right = undescribed = 0;
    is_stepping = true;
    __writeeflags(__readeflags() | TRAP_FLAG);
    __asm__ volatile("nop" ::: "memory");
    code();
    is_stepping = false;
    __asm__ volatile("nop" ::: "memory");
    printf("%s %u %u %u %u %u\n", name, steps, right, wrong, undescribed, system_right);
}

int main(void) {
    ULONG_PTR stack_start;
    GetCurrentThreadStackLimits(&stack_start, &stack_end);
    AddVectoredExceptionHandler(1, on_step);
    puts("code steps right wrong undescribed system_right");
    run("compiled", compiled_code);
    run("shapes", unwind_shapes);
    return 0;
}
