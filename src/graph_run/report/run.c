#include "graph_run/report/run.h"

#include <inttypes.h>

#include "common/base/argv.h"
#include "common/base/process.h"
#include "common/base/temporary.h"
#include "graph_run/abi/hiprt_protocol.h"
#include "graph_run/report/journal.h"

static void add_count(string_list *environment, const char *variable, int64_t count,
                      struct arena *arena)
{
    if (count)
        VEC_PUSH(environment, arena_printf(arena, "%s=%" PRId64, variable, count));
}

bool run_program(const struct run_options *options, struct run_outcome *outcome, int *signal,
                 struct error *error)
{
    struct arena *arena = &outcome->arena;
    const char *folder = temporary_folder(NULL, "kernkit-journal", arena, error);
    if (!folder)
        return false;
    string_list environment = {0};
    ARGV_ADD(&environment, arena_printf(arena, HIPRT_JOURNAL_VARIABLE "=%s", folder),
             arena_printf(arena, HIPRT_CHECK_VARIABLE "=%d", options->checks),
             arena_printf(arena, HIPRT_GPU_VARIABLE "=%s", text_or(options->gpu, "")));
    add_count(&environment, HIPRT_DEVICES_VARIABLE, options->device_count, arena);
    add_count(&environment, HIPRT_THREADS_VARIABLE, options->thread_count, arena);
    const struct process_options process = {.command = &options->command,
                                            .environment = &environment};
    // An interrupted program gets the signal, and its findings so far are still reported.
    struct process_result result;
    bool ok = process_run(&process, &result, error);
    if (ok)
        ok = journal_read(folder, options->wants_nodes, outcome, error);
    outcome->was_checked = options->checks;
    outcome->status = result.status;
    *signal = result.signal;
    temporary_remove(folder);
    VEC_FREE(&environment);
    return ok;
}
