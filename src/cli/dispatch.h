// Runs one command line: finds the command, parses its arguments, and reports any failure.
#pragma once

#include "cli/ck.h"

struct profile_cache;

struct dispatch_options {
    struct program_defaults defaults;
    struct profile_cache *profile_cache; // may be null
    bool progress_as_lines;

    // For MCP's NAME_write tools. Standard output then gets only the JSON list of the files that
    // were written, and the command's own output goes to standard error.
    bool lists_written_files;
};

// `args` lacks the program's name. Returns the exit status.
int dispatch(const string_list *args, const struct dispatch_options *options);
