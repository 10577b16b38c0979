// A program without the runtime is no fault here: it is sampled all the same.
#include "record/tasks/untraced.h"

const char *untraced_in_silence(bool is_attached) {
    (void)is_attached;
    return "";
}

const char *untraced_reason(const char *program, uint32_t flags) {
    (void)program, (void)flags;
    return "";
}
