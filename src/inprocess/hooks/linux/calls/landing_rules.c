#include "hooks/linux/calls/landing_rules.h"

#include "hooks/calls/calls.h"
#include "hooks/linux/module_write.h"

void landing_rules_fit(void) {
    uint8_t built[8] = {0}, wanted[8] = {0};
    size_t size = arch_landing_rule_change(built, wanted);
    struct os_module self;
    if (!size || !weft_hook_find_module((uintptr_t)landing_rules_fit, &self))
        return;
    bool is_written = true;
    for (const uint8_t *at = (const void *)self.frames_header;
         at + size <= (const uint8_t *)self.frames_end; at++) {
        for (size_t i = 0, count = memcmp(at, built, size) == 0 ? size : 0; i < count; i++) {
            const uint64_t *place = (const void *)((uintptr_t)(at + i) & -sizeof *place);
            uint64_t word = *place;
            ((uint8_t *)&word)[at + i - (const uint8_t *)place] = wanted[i];
            is_written &= word == *place || module_write(segments_of_own(self.bias), place, word);
        }
    }
    if (!is_written)
        hook_note(
            "an exception may not get through a recorded call: weft's own unwind rules cannot "
            "be made writable");
}
