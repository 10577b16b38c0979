// Predicts how long a subject would take after some changes. It replays all threads through the
// subject's time: each keeps its order of events, and one that depends on another goes on only once
// both have got there. docs/why.md says what that leaves out.
#pragma once

#include "analysis/path/changes.h"
#include "analysis/path/subjects.h"

// One for each change if those are apart, and else only the first counts.
struct outcomes {
    double ns[MOST_CHANGES];
};

struct outcomes replay_subject(struct slices *slices, const struct subject *subject,
                               struct changes *changes);
