#include "record/runtimes.h"

#include <string.h>

static bool read_attachment(intptr_t memory, uint64_t address, struct wire_attachment *attachment) {
    return tracee_memory_read(memory, address, attachment, sizeof *attachment) &&
           (uintptr_t)attachment->self == address;
}

// A child that was forked between two of the writes of invite() has only a part.
static bool has_own_invitation(const struct runtimes *runtimes,
                               const struct wire_attachment *attachment) {
    struct os_invitation whole = runtimes->invitation;
    whole.fields[WIRE_INVITED_AS] = attachment->asked;
    return memcmp(&attachment->invitation, &whole, sizeof whole) == 0;
}

void runtimes_add(struct runtimes *runtimes, intptr_t memory, uint64_t address) {
    struct wire_attachment attachment;
    if (!read_attachment(memory, address, &attachment))
        return;
    ARRAY_PUSH(&runtimes->copies, address);
    runtimes->lacks_invitation |= !has_own_invitation(runtimes, &attachment);
}

bool runtimes_find(struct runtimes *runtimes) {
    runtimes->copies.count = runtimes->code_sum = 0;
    runtimes->lacks_invitation = false;
    intptr_t memory = tracee_memory_open(runtimes->pid);
    if (memory < 0)
        return false;
    runtimes_scan(runtimes, memory);
    tracee_memory_close(memory);
    return runtimes->copies.count;
}

static bool put_invitation(intptr_t memory, uint64_t address,
                           const struct os_invitation *invitation) {
    return tracee_memory_write(memory, address + offsetof(struct wire_attachment, invitation),
                               invitation, sizeof *invitation);
}

static void lead_to_core(intptr_t memory, const struct wire_attachment *attachment) {
    if (tracee_memory_write(memory, (uintptr_t)attachment->active, &(int){1}, sizeof(int)))
        tracee_memory_write(memory, (uintptr_t)attachment->writer_offset, &(intptr_t){0},
                            sizeof(intptr_t));
}

// Each write is a system call, so the process sees them in this order.
static void invite(const struct runtimes *runtimes, intptr_t memory, uint64_t address,
                   const struct wire_attachment *attachment) {
    uint32_t asked = attachment->asked + 1;
    struct os_invitation invitation = runtimes->invitation;
    invitation.fields[WIRE_INVITED_AS] = asked;
    if (put_invitation(memory, address, &invitation) &&
        tracee_memory_write(memory, address + offsetof(struct wire_attachment, asked), &asked,
                            sizeof asked))
        lead_to_core(memory, attachment);
}

static const char *refusal_in(const struct wire_attachment *attachment) {
    static const char *const reasons[] = {
        [WIRE_ALREADY_RECORDED] = "another recorder has them",
        [WIRE_WAS_LAUNCHED] = "it was started by weft record, and cannot join another recording",
        [WIRE_OUT_OF_REACH] = ("it could not map the recorder's memory: it may be in a sandbox, "
                               "or short of descriptors or address space"),
    };
    union wire_reply reply = {.word = attachment->reply};
    return reply.answer < COUNT_OF(reasons) ? reasons[reply.answer] : NULL;
}

const char *runtimes_invite(struct runtimes *runtimes) {
    const char *refusal = NULL;
    intptr_t memory = tracee_memory_open(runtimes->pid);
    if (memory < 0)
        return NULL;
    ARRAY_EACH (address, &runtimes->copies) {
        struct wire_attachment attachment;
        if (!read_attachment(memory, *address, &attachment))
            continue;
        if (!has_own_invitation(runtimes, &attachment))
            invite(runtimes, memory, *address, &attachment);
        else if ((union wire_reply){.word = attachment.reply}.asked != attachment.asked)
            lead_to_core(memory, &attachment);
        else if (!refusal)
            refusal = refusal_in(&attachment);
    }
    tracee_memory_close(memory);
    return refusal;
}

void runtimes_withdraw(struct runtimes *runtimes) {
    intptr_t memory = runtimes->copies.count ? tracee_memory_open(runtimes->pid) : -1;
    ARRAY_EACH (address, &runtimes->copies) {
        struct wire_attachment attachment;
        if (read_attachment(memory, *address, &attachment) &&
            has_own_invitation(runtimes, &attachment))
            put_invitation(memory, *address, &(struct os_invitation){{0}});
    }
    if (memory >= 0)
        tracee_memory_close(memory);
    ARRAY_FREE(&runtimes->copies);
    map_free(&runtimes->foreign);
}
