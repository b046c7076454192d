// kernkit-shim is a compiler launcher. A build runs it as
//
//     kernkit-shim COMPILER ARGUMENTS...
//
// either itself or because src/preload sends it here. It adds the flags that trace each pass, runs
// the compiler, and leaves the traces and a record of the command in a folder of their own. If
// tracing fails the compile still runs, and the output and exit status are always the compiler's.
//
// It is also the only part of kernkit that runs in a container: see the options in shim_protocol.h.
#include <stdio.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/shim_api/cpu_log.h"
#include "common/shim_api/shim_protocol.h"
#include "shim/batch_run.h"
#include "shim/compiler.h"
#include "shim/interpose.h"
#include "shim/record.h"
#include "shim/server.h"
#include "shim/sources.h"
#include "shim/tracer.h"
#include "shim/tunnel_end.h"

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

    if (!monitor_run(&run->options, run->observer, &run->result, &run->machine, &error))
        print_error(&error);
    if (tracer)
        tracer->collect(run);
    const char *log = path_join(run->arena, run->folder, HEADER_LOG_FILE);
    if (!include_logs_write(&run->include_logs, log, &error))
        print_error(&error);
    if (!record_finish(run, &error))
        print_error(&error);
}

static int launch(string_list *command, const char *traces, struct arena *arena)
{
    // What the compiler runs in turn, as nvcc runs gcc, is part of this command.
    setenv(SHIM_TRACES_VARIABLE, "", 1);
    compiler_drop_caches(command);
    compiler_turn_caches_off();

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
        int64_t recorded_ns = run.result.cpu_ns;
        const struct cpu_log part = {.recorded_ns = recorded_ns,
                                     .shim_ns = process_own_cpu_ns() - recorded_ns};
        cpu_log_append(traces, part, arena);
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

static int status_of(bool ok, const struct error *error)
{
    if (ok)
        return 0;
    print_error(error);
    return 2;
}

static int interpose(char **arguments, struct arena *arena)
{
    struct interposed_build build = {
        .shim = arguments[0], .folder = arguments[2], .sources = arguments[3]};
    for (char **argument = arguments + 4; *argument; argument++)
        VEC_PUSH(&build.command, *argument);
    struct process_result result = {0};
    interpose_run(&build, &result, arena);
    VEC_FREE(&build.command);
    if (result.signal)
        process_die_by_signal(result.signal);
    return result.status;
}

static bool has_option(int count, char **arguments, const char *option, int operands)
{
    return count >= 2 + operands && str_is(path_name(str_from(arguments[0])), SHIM_PROGRAM) &&
           strcmp(arguments[1], option) == 0;
}

int main(int count, char **arguments)
{
    struct arena arena = {0};
    string_list command = {0};
    struct error error;
    const char *traces = getenv(SHIM_TRACES_VARIABLE);
    int status = 0;
    if (has_option(count, arguments, SHIM_SERVE_OPTION, 2)) {
        status = status_of(server_run(arguments[2], arguments[3], &error), &error);
    } else if (has_option(count, arguments, SHIM_SERVE_STDIN_OPTION, 0)) {
        server_run_on_stdin();
    } else if (has_option(count, arguments, SHIM_TUNNEL_OPTION, 0)) {
        status = status_of(tunnel_end_run(&error), &error);
    } else if (has_option(count, arguments, SHIM_INTERPOSE_OPTION, 3)) {
        status = interpose(arguments, &arena);
    } else if (has_option(count, arguments, SHIM_BATCH_OPTION, 1)) {
        status = status_of(batch_run(arguments[2], &arena, &error), &error);
    } else if (has_option(count, arguments, SHIM_SAVE_OPTION, 3)) {
        bool saved = sources_save(arguments[2], arguments[3], arguments[4], &arena, &error);
        status = status_of(saved, &error);
    } else if (has_option(count, arguments, SHIM_NEW_OPTION, 2)) {
        status = status_of(sources_note_new(arguments[2], arguments[3], &arena, &error), &error);
    } else if (has_option(count, arguments, SHIM_RESTORE_OPTION, 1)) {
        status = status_of(sources_restore(arguments[2], &arena, &error), &error);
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
