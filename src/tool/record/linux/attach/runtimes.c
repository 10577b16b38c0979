// All is read from the process's memory: its files may have been replaced, or be out of reach.
#include "record/linux/attach/runtimes.h"

#include "os/linux/elf_note.h"
#include "record/linux/attach/target.h"
#include "record/linux/procfs.h"

#include <unistd.h>

enum { MOST_SEGMENTS = 64, MOST_NOTE_BYTES = 4096 };

static bool peek(int memory, uint64_t address, void *bytes, size_t size) {
    return pread(memory, bytes, size, (off_t)address) == (ssize_t)size;
}

static bool poke(int memory, uint64_t address, const void *bytes, size_t size) {
    return pwrite(memory, bytes, size, (off_t)address) == (ssize_t)size;
}

static uint64_t marked_in_segment(int memory, const ElfW(Phdr) * segment, uint64_t bias) {
    _Alignas(8) char notes[MOST_NOTE_BYTES];
    uint64_t address = bias + segment->p_vaddr;
    if (segment->p_type != PT_NOTE || segment->p_memsz > sizeof notes ||
        !peek(memory, address, notes, segment->p_memsz))
        return 0;
    int32_t distance;
    size_t bytes;
    const char *content = elf_note_in(segment, notes, "weft", ELF_NOTE_OF_ATTACHMENT, &bytes);
    if (!content || bytes != sizeof distance)
        return 0;
    memcpy(&distance, content, sizeof distance);
    return address + (uint64_t)(content - notes + distance);
}

// What the module that starts there marks as its attachment, or 0.
static uint64_t marked_in_module(int memory, uint64_t start) {
    ElfW(Ehdr) header;
    ElfW(Phdr) segments[MOST_SEGMENTS];
    if (!peek(memory, start, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof *segments ||
        header.e_phnum > MOST_SEGMENTS ||
        !peek(memory, start + header.e_phoff, segments, header.e_phnum * sizeof *segments))
        return 0;
    uint64_t bias = start, address = 0;
    for (size_t i = 0; i < header.e_phnum; i++)
        if (segments[i].p_type == PT_LOAD && !segments[i].p_offset)
            bias = start - segments[i].p_vaddr;
    for (size_t i = 0; i < header.e_phnum && !address; i++)
        address = marked_in_segment(memory, &segments[i], bias);
    return address;
}

static bool read_attachment(int memory, uint64_t address, struct wire_attachment *attachment) {
    return peek(memory, address, attachment, sizeof *attachment) &&
           (uintptr_t)attachment->self == address;
}

// A child that was forked between two of the writes of invite() has only a part.
static bool has_own_invitation(const struct runtimes *runtimes,
                               const struct wire_attachment *attachment) {
    struct os_invitation whole = runtimes->invitation;
    whole.fields[WIRE_INVITED_AS] = attachment->asked;
    return memcmp(&attachment->invitation, &whole, sizeof whole) == 0;
}

// A shared one may be a device's.
static void look_at_mapping(struct runtimes *runtimes, int memory, const struct procfs_maps *maps) {
    uint64_t start = maps->mapping.start, inode = maps->mapping.inode;
    runtimes->code_sum += inode && maps->permissions[2] == 'x' ? (start ^ inode) * (inode | 1) : 0;
    if (maps->mapping.file_offset || !inode || maps->permissions[0] != 'r' ||
        maps->permissions[3] != 'p' || map_get(&runtimes->foreign, start) == inode)
        return;
    struct wire_attachment attachment;
    uint64_t address = marked_in_module(memory, start);
    if (!address) {
        map_put(&runtimes->foreign, start, inode);
    } else if (read_attachment(memory, address, &attachment)) {
        ARRAY_PUSH(&runtimes->copies, address);
        runtimes->lacks_invitation |= !has_own_invitation(runtimes, &attachment);
    }
}

bool runtimes_find(struct runtimes *runtimes) {
    runtimes->copies.count = runtimes->code_sum = 0;
    runtimes->lacks_invitation = false;
    int memory = target_open_memory(runtimes->pid);
    if (memory < 0)
        return false;
    struct procfs_maps maps = procfs_maps_open(runtimes->pid);
    while (procfs_maps_next(&maps))
        look_at_mapping(runtimes, memory, &maps);
    procfs_maps_close(&maps);
    close(memory);
    return runtimes->copies.count;
}

static bool put_invitation(int memory, uint64_t address, const struct os_invitation *invitation) {
    return poke(memory, address + offsetof(struct wire_attachment, invitation), invitation,
                sizeof *invitation);
}

static void lead_to_core(int memory, const struct wire_attachment *attachment) {
    if (poke(memory, (uintptr_t)attachment->active, &(int){1}, sizeof(int)))
        poke(memory, (uintptr_t)attachment->writer_offset, &(intptr_t){0}, sizeof(intptr_t));
}

// Each write is a system call, so the process sees them in this order.
static void invite(const struct runtimes *runtimes, int memory, uint64_t address,
                   const struct wire_attachment *attachment) {
    uint32_t asked = attachment->asked + 1;
    struct os_invitation invitation = runtimes->invitation;
    invitation.fields[WIRE_INVITED_AS] = asked;
    if (put_invitation(memory, address, &invitation) &&
        poke(memory, address + offsetof(struct wire_attachment, asked), &asked, sizeof asked))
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
    int memory = target_open_memory(runtimes->pid);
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
    close(memory);
    return refusal;
}

void runtimes_withdraw(struct runtimes *runtimes) {
    int memory = runtimes->copies.count ? target_open_memory(runtimes->pid) : -1;
    ARRAY_EACH (address, &runtimes->copies) {
        struct wire_attachment attachment;
        if (read_attachment(memory, *address, &attachment) &&
            has_own_invitation(runtimes, &attachment))
            put_invitation(memory, *address, &(struct os_invitation){{0}});
    }
    if (memory >= 0)
        close(memory);
    ARRAY_FREE(&runtimes->copies);
    map_free(&runtimes->foreign);
}
