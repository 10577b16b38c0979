// The blocks that list the headers of those before them, so that opening a large file takes few
// reads.
#pragma once

#include "base/bytes.h"
#include "trace/block.h"

enum { FILE_INDEX_SPACING = 16 << 20, FILE_INDEX_COLUMNS = 8 };

// Zero-initialised it is empty.
struct file_index {
    struct bytes columns[FILE_INDEX_COLUMNS];
    uint64_t bytes;  // that its blocks take
    int64_t time_ns; // the first time of the last one
};

void file_index_add(struct file_index *index, const struct block_header *header);
// `time_ns` starts at 0. False at the end, or if the columns are malformed.
bool file_index_next(struct byte_reader *columns, int64_t *time_ns, struct block_header *header);
