// The hooks of Windows patch import tables from inside, and ask for nothing.
#include "record/patcher.h"

struct patcher *patcher_create(const struct patcher_options *options) {
    (void)options;
    return NULL;
}

void patcher_destroy(struct patcher *patcher) {
    (void)patcher;
}

void patcher_answer(struct patcher *patcher, const struct patch_request *request) {
    (void)patcher, (void)request;
}

void patcher_explain_probes(struct patcher *patcher, void (*say)(void *context, const char *line),
                            void *context) {
    (void)patcher, (void)say, (void)context;
}

bool patcher_may_have_hits(const struct patcher *patcher) {
    (void)patcher;
    return false;
}

uint64_t patcher_take_hits(struct patcher *patcher,
                           void (*take)(void *context, const struct probe_hit *hit), void *context,
                           bool is_sweep) {
    (void)patcher, (void)take, (void)context, (void)is_sweep;
    return 0;
}
