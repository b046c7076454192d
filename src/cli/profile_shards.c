#include "cli/profile_shards.h"

#include <unistd.h>

#include "build_time/record/capture_shards.h"
#include "cli/shards.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/shim_api/shim_protocol.h"

#define LINKS_LOST "the links were lost: %s\n" SHARD_RETRY_ADVICE

static const char *run_folder(const struct capture_options *options, struct arena *arena)
{
    return path_join(arena, path_absolute(arena, options->folder), PROFILE_SHARDS_FOLDER);
}

static void show(void *context, str output)
{
    (void)context;
    file_write_fd(STDERR_FILENO, output);
}

static bool run_links(const struct submission *submission, const struct shard_array *array,
                      struct sharded_capture *sharded, struct error *error)
{
    size_t number = array->shards.count + 1;
    json_t *result = shard_folder_read_result(array->folder, array->plan, number);
    if (!result) {
        int status;
        if (!slurm_submit(submission, NODE_LINKS, &status, error))
            return error_wrap(error, LINKS_LOST, error->message);
        shard_folder_refresh(array->folder);
        result = shard_folder_read_result(array->folder, array->plan, number);
    }
    if (!result)
        return error_set(error, LINKS_LOST, "their job ended with no result");
    capture_shards_add(sharded, result, false);
    json_decref(result);
    return true;
}

// Fails if a part gave no result. One whose build failed has a result.
static bool run_parts(const struct submission *submission, const json_t *plan,
                      struct sharded_capture *sharded, struct error *error)
{
    capture_shards_add(sharded, plan, false);
    if (sharded->capture.status)
        return true;
    struct shard_array array = {.folder = sharded->store.shards, .plan = plan, .show = show};
    bool ok = shards_run(submission, &array, error) && array_check_losses(&array, error);
    VEC_EACH (shard, &array.shards)
        capture_shards_add(sharded, shard->result, true);
    if (ok && !sharded->capture.status && array.shards.count)
        ok = run_links(submission, &array, sharded, error);
    array_free(&array);
    return ok;
}

bool profile_shards_join(const struct submission *submission, const struct capture_options *options,
                         struct capture *capture, struct error *error)
{
    struct arena *arena = submission->context->arena;
    const char *folder = run_folder(options, arena);
    bool is_retry = arguments_value(submission->arguments, "retry");
    if (options->command.count)
        return error_set(error, "--shards is for a CMake project, and not for your own command");
    if (!shards_check(submission, error))
        return false;
    json_t *plan = NULL;
    if (is_retry)
        plan = shards_find_plan(submission, folder, error);
    struct sharded_capture sharded = {.options = options, .arena = arena};
    if ((is_retry && !plan) || !capture_shards_open(&sharded, is_retry, error)) {
        json_decref(plan);
        return false;
    }
    int status = 0;
    bool ok = plan || shards_make_plan(submission, folder, &plan, &status, error);
    ok = ok && plan && run_parts(submission, plan, &sharded, error);
    json_decref(plan);
    if (!ok) {
        sharded.capture.interrupted = true;
        sharded.capture.status = EXIT_USAGE;
    }
    capture_shards_close(&sharded);
    *capture = sharded.capture;
    // The last profile is back in its place, and the plan has gone.
    str message = str_from(error->message);
    if (!capture->saw_compile && str_cut_suffix(&message, SHARD_RETRY_ADVICE))
        error_set(error, "%.*sNothing was compiled, so start again without --retry.",
                  STR_ARG(message));
    return ok || capture->saw_compile;
}

bool profile_shards_run(const struct context *context, const struct arguments *arguments,
                        const struct capture_options *options, struct error *error)
{
    struct arena *arena = context->arena;
    const char *folder = run_folder(options, arena);
    size_t count, number;
    if (context->options->role == NODE_PLAN) {
        if (!shards_count(arguments, &count, error))
            return false;
        json_t *plan = capture_shards_prepare(options, count, arena, error);
        return plan && shards_write_plan(arguments, folder, plan, arena, error);
    }
    json_t *plan = shards_find_part(context, arguments, folder, &number, error);
    if (!plan)
        return false;
    count = json_array_size(json_object_get(plan, "shards"));
    json_t *result = capture_shards_run(options, number, count, arena, error);
    bool ok = result && shard_folder_write_result(folder, plan, number, result, error);
    json_decref(plan);
    return ok;
}
