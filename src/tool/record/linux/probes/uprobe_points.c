#include "record/linux/probes/uprobe_points.h"

#include "call.h"
#include "record/linux/probes/frames.h"
#include "registers.h"

struct search {
    const struct elf_file *file;
    const struct probe_plan *plan;
    const struct planned_probe *probe;
    Dwarf_CFI *frames;
    struct uprobe_point exit;
    struct uprobe_points found;
    bool has_clash;
};

static uint64_t file_offset_of(const struct elf_file *file, uint64_t address) {
    ARRAY_EACH (segment, &file->segments)
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            return address - segment->p_vaddr + segment->p_offset;
    return 0;
}

static void add(struct search *search, struct uprobe_point point, uint64_t address) {
    ARRAY_EACH (other, &search->plan->patched)
        search->has_clash |=
            search->probe->obstacle && address - other->start < other->displaced.length;
    point.file_offset = file_offset_of(search->file, address);
    ARRAY_PUSH(&search->found, point);
}

// A jump to a function's cold part keeps the frame. A tail call ends the call, which then has no
// result.
static void add_exit(void *context, uint64_t address, bool is_jump) {
    struct search *search = context;
    struct uprobe_point point = search->exit;
    if (is_jump)
        point.values.plans[0] = (struct value_plan){0};
    if (!is_jump || has_no_frame_at(search->frames, address))
        add(search, point, address);
}

static struct wire_operand in_register(int number) {
    return (struct wire_operand){.base = (uint8_t)number, .index = WIRE_NO_REGISTER, .bytes = 8};
}

// The kernel saves no vector registers, so a signature ends before the first real.
static const char *plan_arguments(struct uprobe_point *entry, struct uprobe_point *exit,
                                  struct interner *texts) {
    struct value_plan plans[MOST_PLANS];
    struct hook hook = {.signature = entry->shown.signature};
    hook_plan_values(&hook, PLACES_OF_CALL, plans);
    const char *end = strchrnul(hook.signature, ',');
    for (int i = 0;
         i < hook.argument_count && i < WIRE_MOST_OPERANDS && !call_type_is_real(plans[1 + i].type);
         i++) {
        struct wire_operand *operand = &entry->values.operands[UPROBE_FIRST_VALUE + i];
        *operand = in_register(i < ARCH_INTEGER_ARGUMENTS ? argument_register(false, i)
                                                          : ARCH_REGISTER_SP);
        if ((operand->is_in_memory = i >= ARCH_INTEGER_ARGUMENTS))
            operand->offset =
                (int64_t)sizeof(uint64_t) * (i - ARCH_INTEGER_ARGUMENTS + !ARCH_HAS_LINK_REGISTER);
        entry->values.plans[i] = plans[1 + i];
        end = strchrnul(end + 1, ',');
    }
    exit->values.operands[UPROBE_FIRST_VALUE] = in_register(0);
    if (plans->type != CALL_VOID && !call_type_is_real(plans->type))
        exit->values.plans[0] = plans[0];
    return interner_text(texts,
                         interner_add(texts, hook.signature, (size_t)(end - hook.signature)));
}

static void add_function(struct search *search, struct uprobe_point entry, struct interner *texts) {
    const struct planned_probe *probe = search->probe;
    search->exit = entry;
    search->exit.shown.kind = POINT_EXIT;
    entry.shown.signature = plan_arguments(&entry, &search->exit, texts);
    add(search, entry, probe->address);
    Elf *elf = elf_file_begin(search->file);
    search->frames = dwarf_getcfi_elf(elf);
    search->has_clash |= !function_exits_visit(
        search->file, &(struct elf_function){.address = probe->address, .size = probe->size},
        add_exit, search);
    dwarf_cfi_end(search->frames);
    elf_end(elf);
}

static void add_mark(struct search *search, struct uprobe_point point) {
    const struct planned_probe *probe = search->probe;
    struct value_plan plans[MOST_PLANS];
    size_t count =
        hook_plan_values(&(struct hook){.signature = probe->signature}, PLACES_OF_MARK, plans);
    memcpy(point.values.plans, plans + 1, (count - 1) * sizeof *plans);
    for (size_t i = 0; i < WIRE_MOST_OPERANDS; i++) {
        struct wire_operand *operand = &point.values.operands[UPROBE_FIRST_VALUE + i];
        *operand = probe->mark->operands[i];
        operand->offset = (int64_t)((uint64_t)operand->offset -
                                    (operand->base == ARCH_REGISTER_IP ? probe->address : 0));
    }
    point.values.text_bytes = CALL_MAX_MARK_TEXT_BYTES;
    point.shown.kind = POINT_MARK;
    point.shown.span = probe->mark->span;
    point.shown.step = probe->mark->step;
    point.semaphore_offset =
        probe->mark->semaphore ? file_offset_of(search->file, probe->mark->semaphore) : 0;
    add(search, point, probe->address);
}

struct uprobe_points uprobe_points_find(const struct elf_file *file, const struct probe_plan *plan,
                                        const struct planned_probe *probe, struct interner *texts) {
    struct search search = {.file = file, .plan = plan, .probe = probe};
    struct uprobe_point point = {
        .shown = {.symbol = probe->symbol,
                  .signature = probe->signature ? probe->signature : "",
                  .frame_name = probe->frame_name,
                  .is_reentered = probe->displaced.is_reentered},
        .values = {{in_register(ARCH_REGISTER_SP), return_address_operand()},
                   .text_bytes = CALL_MAX_STRING_BYTES}};
    if (probe->mark)
        add_mark(&search, point);
    else
        add_function(&search, point, texts);
    if (search.has_clash)
        ARRAY_FREE(&search.found);
    return search.found;
}
