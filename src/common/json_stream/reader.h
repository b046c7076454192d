// Reads files in Chrome's trace format, plain or compressed, on all cores and in constant memory.
#pragma once

#include "common/base/progress.h"
#include "common/base/walk.h"
#include "common/json_stream/client.h"

struct trace_options {
    int threads;
    size_t block_size; // 0 for the default
    struct progress progress;
};

// Calls the client's file_begin and file_end once for each file, whatever it holds.
void trace_read(const struct walk_file *files, size_t count, const struct trace_client *client,
                const struct trace_options *options);
