// Parses a command's standard error as it arrives, for its progress and its last lines.
#pragma once

#include "common/base/buffer.h"

// A zeroed one is empty.
struct command_log {
    struct buffer partial_line;
    struct buffer last_line; // the last that was not blank
    struct buffer tail;      // the last lines, without those that have a progress counter
    bool has_new_line;       // since the caller cleared this

    // From ninja's "[3/10]", make's "[ 30%]" and CTest's "3/10 Test". When a counter restarts, the
    // steps so far become `base`, so `done` never decreases. `total` is 0 while it is unknown.
    int64_t done, total, base;
};

void log_append(struct command_log *log, str bytes);

// At most `max_bytes` of whole lines, with no newline after the last.
str log_tail(const struct command_log *log, size_t max_bytes);

void log_free(struct command_log *log);
