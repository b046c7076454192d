#include "workspace/slurm/array.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/quantity.h"
#include "workspace/slurm/job.h"

// sbatch takes only a script. The command comes as its arguments, so that no shell reads it.
#define SCRIPT_FILE "shard.sh"
#define SCRIPT "#!/bin/sh\nexec \"$@\"\n"

// After an interruption, for the shards to stop writing.
#define GRACE_NS (INT64_C(10) * NS_PER_S)

static size_t number_of(const struct shard_array *array, const struct array_shard *shard)
{
    return (size_t)(shard - array->shards.items) + 1;
}

static bool is_awaited(const struct array_shard *shard)
{
    return !shard->result && !shard->loss;
}

static size_t count_awaited(const struct shard_array *array)
{
    size_t count = 0;
    VEC_EACH (shard, &array->shards)
        count += is_awaited(shard);
    return count;
}

// A shard that Slurm stops is lost and not queued again, which could take hours unannounced.
static void add_command(const struct shard_array *array, const struct slurm_request *request,
                        const char *job_name, string_list *command)
{
    struct arena *arena = request->workspace->arena;
    struct buffer numbers = {0};
    VEC_EACH (shard, &array->shards)
        if (is_awaited(shard))
            buffer_printf(&numbers, "%s%zu",
                          numbers.length ? "," : "--array=", number_of(array, shard));
    ARGV_ADD(command, "sbatch");
    slurm_add_options(request, false, job_name, command);
    ARGV_ADD(command, buffer_finish(&numbers, arena), "--no-requeue",
             arena_printf(arena, "--chdir=%s", array->folder), "--output=%a.log", "--error=%a.log",
             path_join(arena, array->folder, SCRIPT_FILE));
    argv_add_all(command, &request->command);
}

static bool submit(const struct shard_array *array, const string_list *command, struct arena *arena,
                   struct error *error)
{
    VEC_EACH (shard, &array->shards)
        if (is_awaited(shard))
            unlink(shard_folder_path(array->folder, number_of(array, shard), ".log", arena));
    if (!file_write_below(array->folder, SCRIPT_FILE, STR(SCRIPT), error))
        return false;
    str output;
    if (process_capture(&process_local_runner, command, NULL, arena, &output, error))
        return true;
    return error_wrap(error, "Slurm refused the shards:\n%.*s", STR_ARG(str_trim(output)));
}

// The log is opened each time, because NFS looks for new data only then.
static void show_log(const struct shard_array *array, struct array_shard *shard,
                     struct arena *arena)
{
    size_t number = number_of(array, shard);
    const char *path = shard_folder_path(array->folder, number, ".log", arena);
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    struct buffer added = {0}, shown = {0};
    if (lseek(fd, shard->shown_bytes, SEEK_SET) >= 0)
        file_read_fd(fd, &added);
    close(fd);
    str rest = buffer_str(&added);
    while (rest.length && (!is_awaited(shard) || str_contains(rest, "\n"))) {
        buffer_printf(&shown, "[shard %zu] ", number);
        buffer_append(&shown, str_next(&rest, '\n'));
        buffer_putc(&shown, '\n');
    }
    shard->shown_bytes += (int64_t)(added.length - rest.length);
    if (shown.length)
        array->show(array->context, buffer_str(&shown));
    buffer_free(&added);
    buffer_free(&shown);
}

// Null while the task may still give a result.
static const char *find_loss(const queue_list *entries, size_t number, struct arena *arena)
{
    VEC_EACH (entry, entries) {
        if ((size_t)entry->index != number)
            continue;
        if (!queue_has_ended(entry))
            return NULL;
        return text_or(queue_describe_loss(entry, arena),
                       arena_printf(arena, "Slurm job %s ended with no result", entry->id));
    }
    return "its job left the queue with no result";
}

// The queue is read before the folder, so a shard that has just finished is not taken for lost.
static void update(struct shard_array *array, struct slurm_job *job, bool queries)
{
    struct arena scratch = {0};
    queue_list entries = {0};
    bool knows_queue = queries && job_query(job, &entries, &scratch);
    job_report_wait(job, &entries);
    shard_folder_refresh(array->folder);
    VEC_EACH (shard, &array->shards) {
        if (!is_awaited(shard))
            continue;
        size_t number = number_of(array, shard);
        shard->result = shard_folder_read_result(array->folder, array->plan, number);
        if (!shard->result && knows_queue)
            shard->loss = find_loss(&entries, number, job->arena);
        show_log(array, shard, &scratch);
    }
    arena_free(&scratch);
}

static void watch(struct shard_array *array, struct slurm_job *job)
{
    while (count_awaited(array) && !job->interrupted) {
        job_pause(job);
        update(array, job, job_query_is_due(job));
    }
    if (!job->interrupted)
        return;
    job_cancel(job);
    int64_t deadline_ns = process_clock_ns() + GRACE_NS;
    while (count_awaited(array) && process_clock_ns() < deadline_ns) {
        if (!job_pause(job))
            break;
        update(array, job, true);
    }
}

static bool run(struct shard_array *array, struct slurm_job *job, const string_list *command,
                struct error *error)
{
    if (!job_open(job, error))
        return false;
    bool ok = submit(array, command, job->arena, error);
    if (ok) {
        const char *count = quantity_of(job->arena, (int64_t)count_awaited(array), "shard");
        progress_message(job->progress,
                         arena_printf(job->arena, "Submitted %s as %s", count, job->name));
        watch(array, job);
    }
    // An sbatch that timed out may have submitted the array all the same.
    job_close(job, ok);
    if (job->interrupted)
        return error_set_interrupted(error, job->interrupted);
    return ok;
}

bool array_run(struct shard_array *array, const struct slurm_request *request, struct error *error)
{
    struct workspace *workspace = request->workspace;
    for (size_t i = 1; i <= json_array_size(json_object_get(array->plan, "shards")); i++)
        VEC_PUSH(&array->shards, (struct array_shard){.result = shard_folder_read_result(
                                                          array->folder, array->plan, i)});
    if (!count_awaited(array))
        return true;
    struct slurm_job job = job_create(workspace, NULL);
    string_list command = {0};
    add_command(array, request, job.name, &command);
    bool ok = true;
    if (workspace_is_dry_run(workspace))
        VEC_PUSH(&workspace->plan, argv_join(&command, workspace->arena));
    else
        ok = run(array, &job, &command, error);
    VEC_FREE(&command);
    return ok;
}

bool array_check_losses(const struct shard_array *array, struct error *error)
{
    struct buffer text = {0};
    VEC_EACH (shard, &array->shards)
        if (shard->loss)
            buffer_printf(&text, "shard %zu was lost: %s\n", number_of(array, shard), shard->loss);
    bool ok = !text.length;
    if (!ok)
        error_set(error, "%.*s" SHARD_RETRY_ADVICE, STR_ARG(buffer_str(&text)));
    buffer_free(&text);
    return ok;
}

void array_free(struct shard_array *array)
{
    VEC_EACH (shard, &array->shards)
        json_decref(shard->result);
    VEC_FREE(&array->shards);
}
