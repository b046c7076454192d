// Compresses a trace where it lies.
#pragma once

#include <stdint.h>

#include "common/base/error.h"

struct pack_sizes {
    int64_t plain, stored;
};

// Replaces `path` with `path`.zst, which keeps its time of change. On failure `path` stays.
// `sizes` is set either way.
bool pack_file(const char *path, struct pack_sizes *sizes, struct error *error);
