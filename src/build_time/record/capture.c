#include "build_time/record/capture.h"

#include <inttypes.h>
#include <signal.h>

#include "build_time/record/cmake.h"
#include "build_time/record/interposer.h"
#include "common/base/argv.h"
#include "common/base/cpu.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/process.h"
#include "common/shim_api/shim_protocol.h"

static void tend_store(void *store)
{
    store_compress_finished(store);
}

// A failure is only a warning, because the traces that are on the disk can still be reported.
void capture_save_build(const struct build *build, const struct store *store, struct arena *arena)
{
    struct error failure;
    if (!file_write(path_join(arena, store->traces, PROFILE_BUILD_RECORD),
                    str_from(build_record_text(build, arena)), &failure))
        progress_message(store->progress, arena_printf(arena, "warning: %s", failure.message));
}

// The time of a process that nobody waited for is missing from the total.
int64_t capture_cpu_ns(struct cpu_log cpu)
{
    return MAX(cpu.total_ns - cpu.shim_ns, cpu.recorded_ns);
}

static void save_build(const struct capture_options *options, const struct capture *capture,
                       const struct store *store, int64_t wall_ns, struct cpu_log cpu,
                       struct arena *arena)
{
    const struct build build = {
        .command = capture->command,
        .root = options->root,
        .status = capture->status,
        .interrupted = capture->interrupted,
        .wall_ns = wall_ns,
        .cpu_ns = capture_cpu_ns(cpu),
        .unrecorded_cpu_ns = capture_cpu_ns(cpu) - cpu.recorded_ns,
        .granularity_us = options->granularity_us,
        .jobs = options->command.count ? 0 : options->jobs,
        .cores = cpu_count(),
    };
    capture_save_build(&build, store, arena);
}

bool capture_record(const struct capture_options *options, const string_list *command,
                    struct store *store, struct process_result *result, struct cpu_log *cpu,
                    struct arena *arena, struct error *error)
{
    string_list environment = {0};
    argv_add_all(&environment, &options->preset_environment);
    ARGV_ADD(&environment, arena_printf(arena, SHIM_TRACES_VARIABLE "=%s", store->traces),
             arena_printf(arena, SHIM_GRANULARITY_VARIABLE "=%" PRId64, options->granularity_us),
             // On a cache hit, a ccache in front of the shim would skip the compile.
             "CCACHE_DISABLE=1");
    const struct process_options process = {
        .command = command,
        .environment = &environment,
        .output_to_errors = true,
        .on_tick = tend_store,
        .context = store,
    };
    *result = (struct process_result){0};
    bool ran = cpu_log_create(store->traces, error) &&
               options->runner.run(options->runner.context, &process, result, error);
    *cpu = cpu_log_finish(store->traces, arena);
    store_finish(store);
    VEC_FREE(&environment);
    return ran;
}

static bool run_build(const struct capture_options *options, const string_list *command,
                      struct store *store, struct capture *capture, struct arena *arena,
                      struct error *error)
{
    if (!store_begin(store, error))
        return false;
    // This record stays if kernkit is killed, so that a part is never taken for the whole.
    const struct capture killed = {
        .command = capture->command, .status = 128 + SIGKILL, .interrupted = true};
    save_build(options, &killed, store, 0, (struct cpu_log){0}, arena);
    struct process_result result;
    struct cpu_log cpu;
    bool ran = capture_record(options, command, store, &result, &cpu, arena, error);
    if (ran && result.interrupted) {
        capture->interrupted = true;
        capture->status = 128 + result.interrupted;
    } else if (ran) {
        capture->status = result.status;
    }
    if (ran && store->saw_compile)
        save_build(options, capture, store, result.wall_ns, cpu, arena);
    store_commit(store, ran && !capture->status);
    capture->saw_compile = store->saw_compile;
    if (store->is_incremental)
        capture->results = store->incremental;
    if (file_is_folder(store->previous))
        capture->previous = store->previous;
    capture->trace_bytes = store->trace_bytes;
    capture->stored_bytes = store->stored_bytes;
    return ran;
}

static bool prepare_and_run(const struct capture_options *given, struct interposer *interposer,
                            struct store *store, struct capture *capture, struct error *error)
{
    struct arena *arena = interposer->arena;
    struct capture_options options = *given;
    options.runner = interposer_runner(interposer);
    string_list command = {0};
    bool ok = true;
    if (options.command.count) {
        argv_add_all(&command, &options.command);
        capture->results = store->traces;
        capture->command = argv_join(&options.shown_command, arena);
    } else {
        capture->results = store->folder;
        capture->command = capture_cmake_describe(&options, arena);
        ok = interposer_protect(interposer, capture_cmake_sources(&options, arena),
                                &options.progress, error) &&
             capture_cmake_prepare(&options, store->folder, interposer->shim, &command, arena,
                                   error);
    }
    if (ok)
        ok = run_build(&options, &command, store, capture, arena, error);
    VEC_FREE(&command);
    return ok;
}

bool capture_build(const struct capture_options *options, struct capture *capture,
                   struct arena *arena, struct error *error)
{
    *capture = (struct capture){0};
    struct store store;
    if (!store_open(&store, options->folder, &options->secrets, &options->progress, arena, error))
        return false;
    struct interposer interposer;
    bool ok = interposer_open(&interposer, options, store.folder, arena, error) &&
              prepare_and_run(options, &interposer, &store, capture, error);
    interposer_close(&interposer, &options->progress);
    store_close(&store);
    return ok;
}
