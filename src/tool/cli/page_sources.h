// The source files that go into an HTML export.
#pragma once

#include "base/bytes.h"
#include "trace/reader.h"

// Appends the hottest of those that `folders` have, as cli/page_contents.h describes. Says which
// they are, since the trace chose them and the user is about to hand them on.
void page_sources_pack(struct trace *trace, const char *const *folders, struct bytes *out);
