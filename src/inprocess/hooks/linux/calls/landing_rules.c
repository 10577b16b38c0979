#include "hooks/linux/calls/landing_rules.h"

#include "hooks/calls/calls.h"
#include "hooks/linux/module_write.h"

// The whole segment is made writable: in parts it would no longer be one mapping, by which the
// library's file is found.
void landing_rules_fit(void) {
    uint8_t built[8] = {0}, wanted[8] = {0};
    size_t size = arch_landing_rule_change(built, wanted);
    struct os_module self;
    if (!size || !weft_hook_find_module((uintptr_t)landing_rules_fit, &self))
        return;
    uint64_t page_mask = -getauxval(AT_PAGESZ), start = self.frames_start & page_mask;
    int protection = protection_at(segments_of_own(self.bias), self.frames_header, page_mask);
    if (syscall(SYS_mprotect, start, self.frames_end - start, protection | PROT_WRITE) != 0) {
        hook_note(
            "an exception may not get through a recorded call: weft's own unwind rules cannot "
            "be made writable");
        return;
    }
    for (uint8_t *at = (void *)self.frames_header; at + size <= (uint8_t *)self.frames_end; at++)
        if (memcmp(at, built, size) == 0)
            memcpy(at, wanted, size);
    syscall(SYS_mprotect, start, self.frames_end - start, protection);
}
