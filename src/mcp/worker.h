// A forked copy of this process that runs commands, one after another. It isolates the server from
// what a command does to signals, memory and the standard streams, and can be stopped at any time.
#pragma once

#include <poll.h>
#include <sys/types.h>

#include "common/base/error.h"
#include "common/base/vec.h"
#include "mcp/log.h"

enum {
    WORKER_FD_COUNT = 3,
    WORKER_MAX_OUTPUT_BYTES = 256 << 20,
};

// What a worker calls for each command line.
struct worker_handler {
    // Returns the exit status. `writes` is that of the tool.
    int (*run)(void *context, const string_list *argv, bool writes);
    void *context; // each worker has its own copy of what this points to
};

// A zeroed one has no process.
struct worker {
    pid_t pid;
    int control_fd, output_fd, log_fd;
    int64_t kill_deadline_ns; // 0 until it is told to stop

    // Of the last command
    struct buffer output; // stops growing once it is past WORKER_MAX_OUTPUT_BYTES
    struct command_log log;
    bool is_done;
    int status, signal;
};

// Sends a command to the worker, whose process is started first if there is none.
bool worker_submit(struct worker *worker, const struct worker_handler *handler,
                   const string_list *argv, bool writes, struct error *error);

// Fills WORKER_FD_COUNT entries.
void worker_poll_fds(const struct worker *worker, struct pollfd *fds);

// Collects output and the exit status without blocking. Call it several times a second while the
// worker runs a command or is stopping.
void worker_update(struct worker *worker);

// Tells the worker and all that it started to stop. When they have, `pid` is 0.
void worker_stop(struct worker *worker);

// Frees the results of the last command.
void worker_clear(struct worker *worker);
