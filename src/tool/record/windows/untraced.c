#include "record/tasks/untraced.h"

#include "os/windows/link.h"
#include "wire/words.h"

const char *untraced_in_silence(bool is_attached) {
    return is_attached
               ? "it does not link weft, or had no event meanwhile"
               : "weft's DLL did not report from it, as when it fails to load its own DLLs, or is "
                 "without " INVITATION_VARIABLE " in its environment";
}

const char *untraced_reason(const char *program, uint32_t flags) {
    (void)program;
    return flags & WIRE_LAUNCH_OTHER_MACHINE
               ? "it is a 32-bit program, or one for another processor"
           : flags & WIRE_LAUNCH_CONFINED   ? "it runs as another user or in a sandbox"
           : flags & WIRE_LAUNCH_NO_PRELOAD ? "weft's DLL could not be put into it"
                                            : untraced_in_silence(false);
}
