// Compresses a trace in place, with zstd.
#pragma once

#include <stdint.h>

#include "common/base/error.h"

struct pack_sizes {
    int64_t plain, stored; // bytes before and after
};

// Replaces `path` with `path`.zst, which keeps its modification time. On failure `path` stays.
// `sizes` is set either way.
bool pack_file(const char *path, struct pack_sizes *sizes, struct error *error);
