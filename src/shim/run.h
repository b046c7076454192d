// One command on its way through the shim.
#pragma once

#include "common/base/process.h"
#include "shim/invocation.h"

// One pass that the compiler will run.
struct job {
    const char *source; // absolute; "" if the trace will say
    const char *arch;   // "host", "gfx90a", ...; "" if the trace will say
    const char *trace;  // its file's name in the run's folder

    // Where the compiler would put that trace if left to itself, and whether the user asked it to.
    const char *usual_path;
    bool user_wants_it;
};

struct gcc_phase {
    const char *name;
    int64_t wall_us;
    bool begins_table; // there is one table for each source
};

struct run {
    struct arena *arena;
    string_list *command; // a tracer may change words of it
    const struct invocation *invocation;
    int64_t granularity_us;

    const char *folder;       // for the traces and the record
    const char *plain_folder; // the same, by a path that no option parser or shell would split
    const char *final_folder;
    const char *scratch; // a temporary folder, once run_ask has made it; may be null
    const char *answer;  // what the compiler said when it was asked what it is

    // A tracer's additions
    string_list flags, environment;
    struct process_options options;
    VEC(struct job) jobs;
    VEC(struct gcc_phase) gcc_phases;
    const char *problem; // why there is less detail than usual, as the end of a sentence
    void *state;

    struct process_result result;
};

// Runs the command with one more flag, and returns all that it prints.
const char *run_ask(struct run *run, const char *flag);

// Gives a job whose trace the user also asked for one copy in each place.
void run_share_trace(const struct run *run, const struct job *job);

void run_free(struct run *run);
