// Takes gcc's tables of phases out of its diagnostics, and passes every other byte on.
#pragma once

#include "shim/run.h"

// Zeroed at the start, but for the first three.
struct gcc_filter {
    struct run *run; // gets the phases
    int out_fd;
    bool user_wants_table; // so that is passed on too

    struct buffer line;
    bool holds_empty_line, in_table;
    size_t wall_column, rows;
};

// `context` is the filter. The bytes may end anywhere.
void gcc_filter_take(void *context, str bytes);
void gcc_filter_finish(struct gcc_filter *filter);
