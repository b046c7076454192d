// A copy of this process that runs commands, one after another. Whatever a command does to signals,
// memory or the standard files stays there, and it can be ended at any time.
#pragma once

#include <poll.h>
#include <sys/types.h>

#include "common/base/error.h"
#include "common/base/vec.h"
#include "mcp/log.h"

enum {
    WORKER_FILES = 3,
    WORKER_LONGEST_OUTPUT = 256 << 20,
};

// Runs the command line, and returns its exit status. With `writes`, as for a tool that does.
typedef int worker_function(const string_list *words, bool writes);

// A zeroed one has no process.
struct worker {
    pid_t pid;
    int orders, output_fd, log_fd;
    int64_t deadline_ns; // once it has been told to end: when it is killed

    // Of the last command
    struct buffer output; // stops growing once it is past WORKER_LONGEST_OUTPUT
    struct log log;
    bool is_done;
    int status, signal;
};

// Starts the process if there is none.
bool worker_begin(struct worker *worker, worker_function *run, const string_list *words,
                  bool writes, struct error *error);

// Fills WORKER_FILES entries.
void worker_watch(const struct worker *worker, struct pollfd *files);

// Takes what has come, and never waits. While it has a command, or is ending, call this several
// times a second.
void worker_attend(struct worker *worker);

// Tells it and all that it started to end. When they have, `pid` is 0.
void worker_end(struct worker *worker);

// Frees what it kept of the last command.
void worker_forget(struct worker *worker);
