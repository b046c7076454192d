// Runs other programs, always from an argument list and never through a shell.
// One process runs at a time, and only from the main thread: signals belong to the whole program.
#pragma once

#include <sys/types.h>

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/base/vec.h"

// Exit statuses, as a shell gives them.
enum {
    STATUS_NOT_EXECUTABLE = 126,
    STATUS_NOT_FOUND = 127,
};

struct process_options {
    const string_list *command;     // searched on PATH, as a shell would
    const string_list *environment; // "NAME=value" to add or replace; may be null

    bool no_input;         // standard input is /dev/null
    bool output_to_errors; // standard output goes to our standard error
    struct buffer *output; // if set, collects standard output and standard error

    // If set, receives standard error as it arrives.
    void (*on_errors)(void *context, str bytes);
    // If set, is called while the process runs: about five times a second, or every `tick_ms`.
    void (*on_tick)(void *context);
    int tick_ms; // under a second, and only on this machine
    void *context;
};

struct process_result {
    int status;      // as a shell gives it: 128 + N after signal N, 126 or 127 if it never started
    int signal;      // the signal that ended the process, or 0
    int interrupted; // the signal that asked us to stop meanwhile, or 0
    int64_t started_ns; // since 1970
    int64_t wall_ns, cpu_ns;
    int64_t peak_memory_bytes; // of the largest single process among it and its descendants
};

// Waits for the process, and fails only if it could not be started. SIGINT, SIGTERM and SIGHUP do
// not end us meanwhile: they are passed to the process and all its descendants.
bool process_run(const struct process_options *options, struct process_result *result,
                 struct error *error);

// Something that runs a process as process_run does, but maybe elsewhere.
struct runner {
    bool (*run)(void *context, const struct process_options *options, struct process_result *result,
                struct error *error);
    void *context;
};

// Runs on this machine.
extern const struct runner process_local_runner;

// Runs a command with no input. `output` always gets all that it printed, on either stream, and a
// NUL follows that. `environment` may be null. Unless the status is 0 it fails, with
// ERROR_NOT_INSTALLED, ERROR_INTERRUPTED or ERROR_COMMAND_FAILED where one of them applies.
bool process_capture(const struct runner *runner, const string_list *command,
                     const string_list *environment, struct arena *arena, str *output,
                     struct error *error);

// Turns the end of a process that did start into an error, as process_capture does.
bool process_check_result(const struct process_result *result, const char *program,
                          struct error *error);

// Sets `status` and `signal` from what wait() gave.
void process_set_status(struct process_result *result, int wait_status);

// Passes what a pipe holds now to `output` or `on_errors`. False once nothing more can come.
bool process_drain(const struct process_options *options, int fd);

void process_signal_descendants(pid_t root, int number);

// The CPU time of this process and of the descendants that have been waited for.
int64_t process_own_cpu_ns(void);
// The CPU time of its descendants alone, with those that still run.
int64_t process_descendants_cpu_ns(void);

// The monotonic clock.
int64_t process_clock_ns(void);

// Replaces this process with `command`. Returns the shell's status for it only if that failed.
int process_replace(const string_list *command, struct error *error);

// Ends this program by that signal, so that its parent sees why.
void process_die_by_signal(int number);

// The path of this program's file, or null.
const char *process_own_path(struct arena *arena);
