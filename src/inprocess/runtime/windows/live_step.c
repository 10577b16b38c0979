#include "runtime/live_step.h"

#include "os/windows/loaded_image.h"
#include "os/windows/module_changes.h"
#include "runtime/functions.h"
#include "runtime/live_modules.h"
#include "unwind/pdata.h"

enum { WORD_BYTES = sizeof(uint64_t) };

// As a rule has it, or -1 if a rule cannot. MSVC often saves registers above the return address.
static int slot_of(const struct pdata_row *row, int number) {
    if (!(row->saved >> number & 1))
        return 0;
    int64_t below_cfa = row->return_at + WORD_BYTES - row->saved_at[number];
    return below_cfa > 0 && below_cfa % WORD_BYTES == 0 &&
                   below_cfa / WORD_BYTES < 1 << UNWIND_SLOT_BITS
               ? (int)(below_cfa / WORD_BYTES)
               : -1;
}

static union unwind_rule reduce(const struct pdata_row *row) {
    union unwind_rule rule = {.bits = 0};
    uint64_t cfa = (uint64_t)row->return_at + WORD_BYTES;
    int bp_slot = slot_of(row, PDATA_BP);
    if (row->is_machine_frame || bp_slot < 0 || cfa % WORD_BYTES ||
        cfa / WORD_BYTES >> UNWIND_CFA_BITS)
        return rule;
    rule.kind = row->base == PDATA_SP ? UNWIND_RULE_FROM_SP : UNWIND_RULE_FROM_BP;
    rule.cfa_words = cfa / WORD_BYTES;
    rule.bp_slot = bp_slot;
    return rule;
}

// Only sp and bp are followed. A function without a description calls none, so unless it was
// interrupted it is made at run time or written by hand, and its frame is unknown.
static bool find_row(const struct unwind_frame *frame, struct pdata_row *row) {
    uint64_t address = unwind_frame_address(frame);
    struct module_range module = {0};
    struct pe_image image;
    live_modules_frame_slowly(&module, address);
    return module.size && loaded_image_of(module.start, &image) &&
           pdata_row_at(&image, (uint32_t)(address - module.start), frame->interrupted, row) &&
           (row->is_described || frame->interrupted) &&
           (row->base == PDATA_SP || row->base == PDATA_BP);
}

enum unwind_result live_step(struct unwind_bytes stack, struct unwind_frame *frame) {
    struct pdata_row row;
    if (!find_row(frame, &row))
        return UNWIND_CUT;
    struct pdata_frame whole = {.ip = frame->at.ip,
                                .registers = {[PDATA_SP] = frame->at.sp, [PDATA_BP] = frame->at.bp},
                                .interrupted = frame->interrupted};
    if (!pdata_apply(&row, &stack, &whole))
        return UNWIND_CUT;
    // Only its return address of 0 tells the outermost frame, and a rule would step past that.
    if (whole.ip && !frame->interrupted && reduce(&row).bits)
        unwind_cache_put(&live_rules, unwind_frame_address(frame), reduce(&row));
    *frame = (struct unwind_frame){
        .at = {.ip = whole.ip, .sp = whole.registers[PDATA_SP], .bp = whole.registers[PDATA_BP]},
        .interrupted = whole.interrupted};
    return whole.ip ? UNWIND_STEPPED : UNWIND_COMPLETE;
}

static void NTAPI see_change(ULONG reason, const struct module_change *change, void *unused) {
    (void)change, (void)unused;
    if (reason != MODULE_UNLOADED)
        return;
    live_modules_forget();
    functions_forget();
}

void live_watch_unloading(void) {
    module_changes_watch(see_change);
}
