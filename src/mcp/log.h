// What a command prints on standard error: how far it is, and its last lines.
#pragma once

#include "common/base/buffer.h"

// A zeroed one is empty.
struct log {
    struct buffer line;   // that is not whole yet
    struct buffer latest; // the last line that was not blank
    struct buffer end;    // the last lines, without those that only count
    bool has_news;        // since the caller cleared this

    // From ninja's "[3/10]", make's "[ 30%]" and CTest's "3/10 Test". When one count gives way to
    // another, the new one is added to it, so `done` never falls. `total` is 0 while it is unknown.
    int64_t done, total, earlier;
};

void log_take(struct log *log, str bytes);

// At most `most_bytes` of whole lines, with no newline after the last.
str log_end(const struct log *log, size_t most_bytes);

void log_free(struct log *log);
