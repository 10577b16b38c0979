#include "symbols/windows/fault_guard.h"

#include <windows.h>

// MinGW has no __try. This unwinds to the guarded frame, as if its call had returned.
__attribute__((used)) static EXCEPTION_DISPOSITION
leave_guarded(EXCEPTION_RECORD *record, void *frame, CONTEXT *context, DISPATCHER_CONTEXT *place) {
    RtlUnwindEx(frame, (void *)place->ControlPc, record, NULL, context, place->HistoryTable);
    return ExceptionContinueSearch;
}

__attribute__((noinline)) static void run_to_end(void (*work)(void *context), void *context,
                                                 volatile bool *has_ended) {
    work(context);
    *has_ended = true;
}

__attribute__((noinline)) bool run_guarded(void (*work)(void *context), void *context) {
    __asm__ volatile(".seh_handler leave_guarded, @except");
    volatile bool has_ended = false;
    run_to_end(work, context, &has_ended);
    return has_ended;
}
