#include "shim/run.h"

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"

// A folder that is removed with the run, or null if none can be made.
static const char *run_scratch(struct run *run)
{
    const char *parent = getenv("TMPDIR");
    if (!run->scratch)
        run->scratch = mkdtemp(
            arena_printf(run->arena, "%s/kernkit-XXXXXX", parent && *parent ? parent : "/tmp"));
    return run->scratch;
}

const char *run_ask(struct run *run, const char *flag)
{
    string_list command = {0}, flags = {0}, environment = {0};
    argv_add_all(&command, run->command);
    ARGV_ADD(&flags, flag);
    invocation_add_flags(&command, &flags);
    ARGV_ADD(&environment, "LC_ALL=C");
    // Even when only asked, clang leaves its temporary files behind.
    if (run_scratch(run))
        ARGV_ADD(&environment, arena_printf(run->arena, "TMPDIR=%s", run->scratch));

    struct buffer output = {0};
    struct process_options options = {
        .command = &command, .environment = &environment, .no_input = true, .output = &output};
    struct process_result result;
    struct error ignored;
    process_run(&options, &result, &ignored);
    VEC_FREE(&command);
    VEC_FREE(&flags);
    VEC_FREE(&environment);
    if (result.interrupted) {
        folder_remove(run->folder, &ignored);
        run_free(run);
        process_die_by_signal(result.interrupted);
    }
    return buffer_finish(&output, run->arena);
}

void run_share_trace(const struct run *run, const struct job *job)
{
    const char *ours = path_join(run->arena, run->folder, job->trace);
    struct error ignored;
    if (!job->user_wants_it || !job->usual_path)
        return;
    if (file_exists(ours))
        file_copy(ours, job->usual_path, &ignored);
    else
        file_copy(job->usual_path, ours, &ignored);
}

void run_free(struct run *run)
{
    struct error ignored;
    if (run->scratch)
        folder_remove(run->scratch, &ignored);
    run->scratch = NULL;
    VEC_FREE(&run->flags);
    VEC_FREE(&run->environment);
    VEC_FREE(&run->jobs);
    VEC_FREE(&run->gcc_phases);
}
