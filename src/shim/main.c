// kernkit-shim is a compiler launcher. A build runs it as
//
//     kernkit-shim COMPILER ARGUMENTS...
//
// or through a link that has the compiler's name. It adds the flags that trace each pass, runs the
// compiler, and leaves the traces and a record of the command in a folder of their own. If tracing
// fails the compile still runs, and the output and exit status are always the compiler's.
//
// It is also the only part of kernkit that runs in a container: see the options in shim_protocol.h.
#include <stdio.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/shim_api/interpose.h"
#include "common/shim_api/shim_protocol.h"
#include "shim/compiler.h"
#include "shim/record.h"
#include "shim/server.h"
#include "shim/tracer.h"

static void print_error(const struct error *error)
{
    fprintf(stderr, SHIM_PROGRAM ": %s\n", error->message);
}

static int pass_through(const string_list *command)
{
    struct error error;
    int status = process_replace(command, &error);
    print_error(&error);
    return status;
}

// A cache hit takes no time and writes no trace. These variables disable a cache that is behind a
// link or a script, where it cannot be removed from the command line.
static void turn_caches_off(void)
{
    setenv("CCACHE_DISABLE", "1", 1);
    setenv("SCCACHE_RECACHE", "1", 1);
    setenv("BUILDCACHE_DISABLE", "1", 1);
}

static int64_t granularity_us(void)
{
    int64_t value = 0;
    if (str_to_count(str_from(text_or(getenv(SHIM_GRANULARITY_VARIABLE), "")), &value))
        return value;
    return SHIM_DEFAULT_GRANULARITY_US;
}

// Sets the run's result.
static void run_and_record(struct run *run)
{
    struct error error;
    const struct tracer *tracer = NULL;
    if (run->invocation->sources.count && !tracer_choose(run, &tracer, &error)) {
        run->result.signal = error.signal;
        folder_remove(run->folder, &error);
        return;
    }
    run->options.command = run->command;
    run->options.environment = &run->environment;
    if (tracer)
        tracer->prepare(run);
    invocation_add_flags(run->command, &run->flags);

    if (!monitor_run(&run->options, &run->result, &run->machine, &error))
        print_error(&error);
    if (tracer)
        tracer->collect(run);
    if (!record_finish(run, &error))
        print_error(&error);
}

static int launch(string_list *command, const char *traces, struct arena *arena)
{
    // What the compiler runs in turn, as nvcc runs gcc, is part of this command.
    unsetenv(SHIM_TRACES_VARIABLE);
    compiler_drop_caches(command);
    turn_caches_off();

    struct shim_invocation invocation;
    invocation_read(&invocation, command, arena);
    struct run run = {.arena = arena,
                      .command = command,
                      .invocation = &invocation,
                      .granularity_us = granularity_us()};
    struct error error;
    if (!invocation.is_build_step) {
        run.result.status = pass_through(command);
    } else if (record_begin(&run, traces, &error)) {
        run_and_record(&run);
    } else {
        print_error(&error);
        run.result.status = pass_through(command);
    }
    run_free(&run);
    invocation_free(&invocation);
    // The build must see the signal that ended the compiler, or that interrupted the probe.
    if (run.result.signal)
        process_die_by_signal(run.result.signal);
    return run.result.status;
}

static int serve(const char *user, const char *setup)
{
    struct error error;
    if (server_run(user, setup, &error))
        return 0;
    print_error(&error);
    return 2;
}

// Runs in the container, since kernkit cannot see the image's compilers from outside.
static int interpose(const char *shim, const char *folder, string_list *command,
                     struct arena *arena)
{
    string_list environment = {0};
    struct error error;
    bool ok = interpose_everywhere(shim, folder, &environment, arena, &error);
    VEC_EACH (setting, &environment)
        putenv((char *)*setting);
    VEC_FREE(&environment);
    if (ok)
        return pass_through(command);
    print_error(&error);
    return 2;
}

int main(int count, char **arguments)
{
    struct arena arena = {0};
    string_list command = {0};
    struct error error;
    const char *traces = getenv(SHIM_TRACES_VARIABLE);
    int status = 0;
    bool may_have_option = count > 3 && str_is(path_name(str_from(arguments[0])), SHIM_PROGRAM);
    if (may_have_option && strcmp(arguments[1], SHIM_SERVE_OPTION) == 0) {
        status = serve(arguments[2], arguments[3]);
    } else if (may_have_option && strcmp(arguments[1], SHIM_INTERPOSE_OPTION) == 0) {
        for (int i = 3; i < count; i++)
            VEC_PUSH(&command, arguments[i]);
        status = interpose(arguments[0], arguments[2], &command, &arena);
    } else if (!compiler_find(&command, count, arguments, &arena, &error)) {
        print_error(&error);
        status = command.count ? 127 : 2;
    } else if (traces && *traces) {
        status = launch(&command, path_absolute(&arena, traces), &arena);
    } else {
        status = pass_through(&command);
    }
    VEC_FREE(&command);
    arena_free(&arena);
    return status;
}
