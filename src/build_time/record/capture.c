#include "build_time/record/capture.h"

#include <inttypes.h>

#include "build_time/model/build_record.h"
#include "build_time/record/cmake.h"
#include "build_time/record/store.h"
#include "common/base/argv.h"
#include "common/base/cpu.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/process.h"
#include "common/shim_api/interpose.h"
#include "common/shim_api/shim_path.h"
#include "common/shim_api/shim_protocol.h"

static void tend_store(void *store)
{
    store_tend(store);
}

// What is on the disk is worth a report even if nothing more can be written there.
static void save_build(const struct capture_options *options, const struct capture *capture,
                       const struct store *store, int64_t wall_ns, struct arena *arena)
{
    const struct build build = {
        .command = capture->command,
        .root = options->root,
        .status = capture->status,
        .interrupted = capture->interrupted,
        .wall_ns = wall_ns,
        .granularity_us = options->granularity_us,
        .jobs = options->command.count ? 0 : options->jobs,
        .cores = cpu_count(),
    };
    struct error trouble;
    if (!file_write(path_join(arena, store->traces, PROFILE_BUILD_RECORD),
                    str_from(build_record_text(&build, arena)), &trouble))
        progress_message(&options->progress, arena_printf(arena, "warning: %s", trouble.message));
}

static bool run_build(const struct capture_options *options, const string_list *command,
                      string_list *environment, struct store *store, struct capture *capture,
                      struct arena *arena, struct error *error)
{
    ARGV_ADD(environment, arena_printf(arena, SHIM_TRACES_VARIABLE "=%s", store->traces),
             arena_printf(arena, SHIM_GRANULARITY_VARIABLE "=%" PRId64, options->granularity_us),
             // A cache that runs before the shim would answer without it.
             "CCACHE_DISABLE=1");
    const struct process_options process = {
        .command = command,
        .environment = environment,
        .output_to_errors = true,
        .on_tick = tend_store,
        .context = store,
    };
    struct process_result result;
    if (!store_begin(store, error))
        return false;
    bool ran = options->runner.run(options->runner.context, &process, &result, error);
    store_finish(store);
    if (ran) {
        capture->interrupted = result.interrupted;
        capture->status = result.interrupted ? 128 + result.interrupted : result.status;
    }
    if (ran && store->saw_compile)
        save_build(options, capture, store, result.wall_ns, arena);
    store_settle(store, ran && !capture->status);
    capture->saw_compile = store->saw_compile;
    capture->previous = file_is_folder(store->previous) ? store->previous : NULL;
    capture->trace_bytes = store->trace_bytes;
    capture->stored_bytes = store->stored_bytes;
    return ran;
}

bool capture_build(const struct capture_options *options, struct capture *capture,
                   struct arena *arena, struct error *error)
{
    *capture = (struct capture){0};
    const char *shim = options->far_shim ? options->far_shim : shim_path_find(arena, error);
    struct store store;
    if (!shim || !store_open(&store, options->folder, &options->progress, arena, error))
        return false;

    string_list command = {0}, environment = {0};
    bool ok = true;
    if (options->command.count) {
        if (options->far_shim)
            ARGV_ADD(&command, shim, SHIM_INTERPOSE_OPTION, store.folder);
        argv_add_all(&command, &options->command);
        capture->results = store.traces;
        capture->command = argv_join(&options->command, arena);
        ok = options->far_shim ||
             interpose_everywhere(shim, store.folder, &environment, arena, error);
    } else {
        capture->results = store.folder;
        capture->command = capture_cmake_describe(options, arena);
        interpose_in_cmake(shim, &environment, arena);
        ok = capture_cmake_prepare(options, store.folder, shim, &command, arena, error);
    }
    ok = ok && run_build(options, &command, &environment, &store, capture, arena, error);
    VEC_FREE(&command);
    VEC_FREE(&environment);
    store_close(&store);
    return ok;
}
