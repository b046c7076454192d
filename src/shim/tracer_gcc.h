// The filter that takes gcc's -ftime-report tables out of its diagnostics, and forwards the rest.
#pragma once

#include "shim/run.h"

// Set the first three members, and leave the others zero.
struct gcc_filter {
    struct run *run; // gets the phases
    int out_fd;
    bool user_wants_table; // so the tables are forwarded too

    struct buffer line;
    bool holds_empty_line; // withheld, since it belongs to a table if one follows
    bool in_table;
    size_t wall_column, rows;
};

// `context` is the filter. The bytes may end anywhere.
void gcc_filter_take(void *context, str bytes);
void gcc_filter_finish(struct gcc_filter *filter);
