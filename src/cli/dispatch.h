// Runs one command line, and tells of its failure.
#pragma once

#include <stdbool.h>

#include "cli/ck.h"
#include "common/base/vec.h"

enum caller {
    CALLER_USUAL,
    CALLER_WRITER, // wants the names of the files that are written, as JSON, and no other result
};

struct profile_cache;

struct dispatch_options {
    enum caller caller;
    struct program_defaults defaults;
    struct profile_cache *profile_cache; // may be null
    bool progress_as_lines;
};

// `words` follow the program's name. Returns the exit status.
int dispatch(const string_list *words, const struct dispatch_options *options);
