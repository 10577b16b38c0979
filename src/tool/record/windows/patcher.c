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
