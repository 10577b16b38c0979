#include "record/linux/probes/uprobe_program.h"

#include "record/linux/patching/processor.h"

#include <bpf/bpf.h>

enum { R0, R1, R2, R3, R4, SAVED_REGISTERS = 6, RECORD, SUM };

typedef ARRAY(struct bpf_insn) code_list;

// What a record has for each string: the result of the copy, then the bytes, one more to tell that
// it was cut, and a NUL.
static size_t slot_bytes(const struct uprobe_values *values) {
    return sizeof(int64_t) + values->text_bytes + sizeof(int64_t);
}

static void put(code_list *code, unsigned operation, unsigned to, unsigned from, size_t offset,
                int64_t number) {
    ARRAY_PUSH(code, (struct bpf_insn){(uint8_t)operation, to & 15, from & 15, (int16_t)offset,
                                       (int32_t)number});
}

// `meaning` is 0 for a number, and else says what of a map is wanted.
static void put_value(code_list *code, unsigned to, unsigned meaning, uint64_t value) {
    // NOLINTNEXTLINE(misc-redundant-expression): two of the three are 0
    put(code, BPF_LD | BPF_DW | BPF_IMM, to, meaning, 0, (int32_t)value);
    put(code, 0, 0, 0, 0, (int32_t)(value >> 32));
}

static void put_copy(code_list *code, unsigned to, unsigned from) {
    put(code, BPF_ALU64 | BPF_MOV | BPF_X, to, from, 0, 0);
}

static void put_pointer(code_list *code, unsigned to, size_t offset) {
    put_copy(code, to, RECORD);
    put(code, BPF_ALU64 | BPF_ADD, to, 0, 0, (int64_t)offset);
}

static void put_store(code_list *code, size_t offset, unsigned from) {
    put(code, BPF_STX | BPF_MEM | BPF_DW, RECORD, from, offset, 0);
}

static void put_call(code_list *code, enum bpf_func_id helper) {
    put(code, BPF_JMP | BPF_CALL, 0, 0, 0, helper);
}

// 0 has the kernel do no more for the event.
static void put_exit(code_list *code) {
    put_value(code, R0, 0, 0);
    put(code, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

static void put_term(code_list *code, unsigned number, unsigned scale) {
    if (number == WIRE_NO_REGISTER)
        return;
    put(code, BPF_LDX | BPF_MEM | BPF_DW, R1, SAVED_REGISTERS, register_offset(number), 0);
    put(code, BPF_ALU64 | BPF_LSH, R1, 0, 0, scale);
    put(code, BPF_ALU64 | BPF_ADD | BPF_X, SUM, R1, 0, 0);
}

static void put_operand(code_list *code, const struct wire_operand *operand, size_t offset) {
    put_value(code, SUM, 0, (uint64_t)operand->offset);
    put_term(code, operand->base, 0);
    put_term(code, operand->index, operand->scale);
    put_store(code, offset, SUM);
    if (!operand->is_in_memory)
        return;
    put_pointer(code, R1, offset);
    put_value(code, R2, 0, operand->bytes);
    put_copy(code, R3, SUM);
    put_call(code, BPF_FUNC_probe_read_user);
}

static void put_string(code_list *code, size_t word, size_t slot, size_t bytes) {
    put_pointer(code, R1, slot + sizeof(int64_t));
    put_value(code, R2, 0, bytes + 2);
    put(code, BPF_LDX | BPF_MEM | BPF_DW, R3, RECORD, word, 0);
    put_call(code, BPF_FUNC_probe_read_user_str);
    put_store(code, slot, R0);
}

static void put_reservation(code_list *code, const struct uprobe_program *program, size_t bytes) {
    put_copy(code, SAVED_REGISTERS, R1);
    put_value(code, R1, BPF_PSEUDO_MAP_FD, (uint32_t)program->ring);
    put_value(code, R2, 0, bytes);
    put_value(code, R3, 0, 0);
    put_call(code, BPF_FUNC_ringbuf_reserve);
    put(code, BPF_JMP | BPF_JNE, R0, 0, 0, 0);
    size_t jump_end = code->count;
    put_value(code, R1, BPF_PSEUDO_MAP_VALUE, (uint32_t)program->losses);
    put_value(code, R2, 0, 1);
    put(code, BPF_STX | BPF_XADD | BPF_DW, R1, R2, 0, BPF_ADD);
    put_exit(code);
    code->items[jump_end - 1].off = (int16_t)(code->count - jump_end);
    put_copy(code, RECORD, R0);
}

static void put_identity(code_list *code, const struct uprobe_program *program) {
    put_call(code, BPF_FUNC_ktime_get_ns);
    put_store(code, offsetof(struct uprobe_record, monotonic_ns), R0);
    put_value(code, R1, 0, program->pid_namespace.st_dev);
    put_value(code, R2, 0, program->pid_namespace.st_ino);
    put_pointer(code, R3, offsetof(struct uprobe_record, inner_tid));
    put_value(code, R4, 0, sizeof(struct bpf_pidns_info));
    put_call(code, BPF_FUNC_get_ns_current_pid_tgid);
    put_value(code, R1, 0, (uint64_t)program->point << 32 | program->pid);
    put_store(code, offsetof(struct uprobe_record, pid), R1);
}

int uprobe_program_load(const struct uprobe_program *program) {
    const struct uprobe_values *values = program->values;
    size_t count = UPROBE_FIRST_VALUE, strings = 0, slot = sizeof(struct uprobe_record);
    for (const struct value_plan *plan = values->plans; plan->type; plan++, count++)
        strings += call_type_is_string(plan->type);
    code_list code = {0};
    put_reservation(&code, program, slot + strings * slot_bytes(values));
    put_identity(&code, program);
    for (size_t i = 0; i < count; i++) {
        size_t word = offsetof(struct uprobe_record, words) + i * sizeof(uint64_t);
        put_operand(&code, &values->operands[i], word);
        if (i >= UPROBE_FIRST_VALUE &&
            call_type_is_string(values->plans[i - UPROBE_FIRST_VALUE].type)) {
            put_string(&code, word, slot, values->text_bytes);
            slot += slot_bytes(values);
        }
    }
    put_copy(&code, R1, RECORD);
    put_value(&code, R2, 0, BPF_RB_NO_WAKEUP);
    put_call(&code, BPF_FUNC_ringbuf_submit);
    put_exit(&code);
    // The helpers that read memory ask for a licence that goes with the kernel's.
    int descriptor =
        bpf_prog_load(BPF_PROG_TYPE_KPROBE, "weft", "Dual MIT/GPL", code.items, code.count, NULL);
    ARRAY_FREE(&code);
    return descriptor;
}

static uint8_t *pack_string(uint8_t *out, uint64_t address, const uint8_t *slot, size_t most) {
    int64_t copied;
    memcpy(&copied, slot, sizeof copied);
    if (copied < 1)
        return call_pack_number(call_pack_number(out, CALL_STRING_UNREAD), address);
    size_t length = strnlen((const char *)slot + sizeof copied, most);
    out = call_pack_number(out, (size_t)copied - 1 > most ? CALL_STRING_CUT : CALL_STRING_WHOLE);
    return mempcpy(call_pack_number(out, length), slot + sizeof copied, length);
}

void uprobe_record_pack(const struct uprobe_record *record, const struct uprobe_values *values,
                        uint8_t packed[static UPROBE_PACKED_BYTES]) {
    const uint8_t *slot = record->texts;
    for (size_t i = 0; values->plans[i].type; i++) {
        uint64_t word = wire_operand_value(&values->operands[UPROBE_FIRST_VALUE + i],
                                           record->words[UPROBE_FIRST_VALUE + i]);
        if (call_type_is_string(values->plans[i].type)) {
            packed = pack_string(packed, word, slot, values->text_bytes);
            slot += slot_bytes(values);
        } else {
            packed = pack_scalar(packed, word, values->plans[i]);
        }
    }
    *packed = '\0';
}
