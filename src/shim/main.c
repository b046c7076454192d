// kernkit-shim stands between a build system and its compiler:
//
//     kernkit-shim COMPILER ARGUMENTS...
//
// or through a link that has the compiler's name. It adds what makes the compiler trace each pass,
// runs it, and leaves the traces and a record of the command in a folder of their own. Whatever
// goes wrong with that, the compile still runs, and its output and status are the compiler's.
//
// It is also all of kernkit that goes into a container: see the options in shim_protocol.h.
#include <stdio.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/shim_api/interpose.h"
#include "common/shim_api/shim_protocol.h"
#include "shim/compiler.h"
#include "shim/record.h"
#include "shim/server.h"
#include "shim/tracer.h"

static void complain(const struct error *error)
{
    fprintf(stderr, SHIM_PROGRAM ": %s\n", error->message);
}

static int pass_through(const string_list *command)
{
    struct error error;
    int status = process_replace(command, &error);
    complain(&error);
    return status;
}

// A cache hit takes no time and writes no trace. These reach a cache that is behind a link or a
// script, where it cannot be taken off the command line.
static void turn_caches_off(void)
{
    setenv("CCACHE_DISABLE", "1", 1);
    setenv("SCCACHE_RECACHE", "1", 1);
    setenv("BUILDCACHE_DISABLE", "1", 1);
}

static int64_t granularity_us(void)
{
    const char *setting = getenv(SHIM_GRANULARITY_VARIABLE);
    int64_t value = 0;
    return setting && str_to_count(str_from(setting), &value) ? value : SHIM_DEFAULT_GRANULARITY_US;
}

static int run_and_record(struct run *run)
{
    const struct tracer *tracer = run->invocation->sources.count ? tracer_choose(run) : NULL;
    run->options.command = run->command;
    run->options.environment = &run->environment;
    if (tracer)
        tracer->prepare(run);
    invocation_add_flags(run->command, &run->flags);

    struct error error;
    if (!process_run(&run->options, &run->result, &error))
        complain(&error);
    if (tracer)
        tracer->collect(run);
    if (!record_finish(run, &error))
        complain(&error);
    return run->result.status;
}

static int launch(string_list *command, const char *traces, struct arena *arena)
{
    // What the compiler runs in turn, as nvcc runs gcc, is part of this command.
    unsetenv(SHIM_TRACES_VARIABLE);
    compiler_drop_caches(command);
    turn_caches_off();

    struct invocation invocation;
    invocation_read(&invocation, command, arena);
    struct run run = {.arena = arena,
                      .command = command,
                      .invocation = &invocation,
                      .granularity_us = granularity_us()};
    struct error error;
    bool records = invocation.is_build_step;
    if (records && !record_begin(&run, traces, &error)) {
        complain(&error);
        records = false;
    }
    int status = records ? run_and_record(&run) : pass_through(command);
    if (run.result.signal)
        process_die_by_signal(run.result.signal);
    run_free(&run);
    invocation_free(&invocation);
    return status;
}

static int serve(const char *user, const char *setup)
{
    struct error error;
    if (server_run(user, setup, &error))
        return 0;
    complain(&error);
    return 2;
}

// Only in the container can it be seen which compilers there are.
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
    complain(&error);
    return 2;
}

int main(int count, char **arguments)
{
    struct arena arena = {0};
    string_list command = {0};
    struct error error;
    const char *traces = getenv(SHIM_TRACES_VARIABLE);
    int status = 0;
    bool has_own_name = count > 3 && str_is(path_name(str_from(arguments[0])), SHIM_PROGRAM);
    if (has_own_name && strcmp(arguments[1], SHIM_SERVE_OPTION) == 0) {
        status = serve(arguments[2], arguments[3]);
    } else if (has_own_name && strcmp(arguments[1], SHIM_INTERPOSE_OPTION) == 0) {
        for (int i = 3; i < count; i++)
            VEC_PUSH(&command, arguments[i]);
        status = interpose(arguments[0], arguments[2], &command, &arena);
    } else if (!compiler_find(&command, count, arguments, &arena, &error)) {
        complain(&error);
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
