// Runs one command line: finds the command, parses its arguments, and reports any failure.
#pragma once

#include "cli/ck.h"

struct profile_cache;

// What a kernkit that another has started through Slurm is to do of the command.
enum node_role {
    NODE_NONE, // the user started this one
    NODE_WHOLE,
    NODE_PLAN, // all that comes before the shards
    NODE_SHARD,
    NODE_LINKS, // of a sharded profile
};

struct dispatch_options {
    enum node_role role;
    struct program_defaults defaults;
    struct profile_cache *profile_cache; // may be null
    bool progress_as_lines;

    // For MCP's NAME_write tools. Standard output then gets only the JSON list of the files that
    // were written, and the command's own output goes to standard error.
    bool lists_written_files;
};

// `args` lacks the program's name. Returns the exit status.
int dispatch(const string_list *args, const struct dispatch_options *options);
