// .ninja_log: when each command of each run began and ended.
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/vec.h"

// One output of one command.
struct log_entry {
    const char *output;
    int64_t start_ns, end_ns; // since its run began
    int64_t stamp_ns;         // since 1970, at some moment of the command; 0 if unknown
    uint64_t command;         // the same for all outputs of a command
    int64_t run;              // from 0, in the order in which they took place
};

struct ninja_log {
    int64_t version;
    VEC(struct log_entry) entries; // in the file's order
    int64_t runs;
    bool last_run_is_old; // it was written by ninja 1.11 or older
};

// Whether a file that begins so is a log.
bool ninja_log_recognizes(str head);

// Texts live in the arena. Errors have the line, but not the path. Free `entries` in any case.
bool ninja_log_parse(struct ninja_log *log, str text, struct arena *arena, struct error *error);
