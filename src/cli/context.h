// The state of one run of a command. cli/dispatch.c creates it and passes it to the command.
#pragma once

#include "cli/dispatch.h"
#include "common/base/arena.h"
#include "common/base/progress.h"
#include "common/formats/json.h"

struct context {
    struct arena *arena;                 // freed when the command returns
    struct progress progress;            // shows progress and messages on standard error
    struct profile_cache *profile_cache; // null unless this process runs several commands
    struct program_defaults defaults;    // of the name that kernkit was called by

    // What dispatch was given
    const string_list *args;
    const struct dispatch_options *options;
    bool uses_slurm; // this process only submits the command

    // What the command has output so far, recorded by cli/output.c
    bool has_printed;      // anything, on standard output
    bool has_json;         // a JSON result, so that a JSON error must not follow
    json_t *written_files; // an array of paths
};
