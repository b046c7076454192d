#include "cli/shards.h"

#include <inttypes.h>

bool shards_are_wanted(const struct arguments *arguments)
{
    return arguments_value(arguments, "shards") || arguments_value(arguments, "retry");
}

bool shards_count(const struct arguments *arguments, size_t *count, struct error *error)
{
    const struct setting setting = {arguments_value(arguments, "shards"), "--shards"};
    int64_t number = 1;
    bool ok = setting_number(setting, 1, MAX_SHARDS, &number, error);
    *count = (size_t)number;
    return ok;
}

// A digest of the arguments that decide what the shards do. The others may change for a retry.
static const char *signature_of(const struct arguments *arguments, struct arena *arena)
{
    uint64_t sum = STR_CHECKSUM;
    VEC_EACH (given, &arguments->options) {
        const char *name = given->option->name;
        if (!(given->option->traits & OPTION_WRITES) &&
            !STR_IS_ANY(str_from(name), "slurm", "slurm-option", "shards", "retry", "allow", "jobs",
                        "no-build", "dry-run", "format", "top", "full", "summary", "threads"))
            sum = str_checksum(sum, arena_printf(arena, "--%s=%s\n", name, given->value));
    }
    VEC_EACH (operand, &arguments->operands)
        sum = str_checksum(sum, arena_printf(arena, "%s\n", *operand));
    VEC_EACH (argument, &arguments->command)
        sum = str_checksum(sum, arena_printf(arena, "-- %s\n", *argument));
    return arena_printf(arena, "%016" PRIx64, sum);
}

bool shards_check(const struct submission *submission, struct error *error)
{
    size_t count;
    const struct slurm_request request = slurm_describe(submission, NODE_SHARD);
    return shards_count(submission->arguments, &count, error) &&
           slurm_check_request(&request, "sbatch", false, error);
}

static bool is_planned(const json_t *plan, const struct arguments *arguments, struct arena *arena)
{
    return strcmp(json_member_text(plan, "signature", arena), signature_of(arguments, arena)) == 0;
}

json_t *shards_find_plan(const struct submission *submission, const char *folder,
                         struct error *error)
{
    struct arena *arena = submission->context->arena;
    json_t *plan = shard_folder_read_plan(folder, arena);
    if (!plan) {
        error_set(error, "there are no shards to retry; run with --shards N and without --retry");
        return NULL;
    }
    if (is_planned(plan, submission->arguments, arena))
        return plan;
    error_set(error, "the last sharded run had other arguments; repeat them with --retry");
    json_decref(plan);
    return NULL;
}

static json_t *plan_for_dry_run(const struct arguments *arguments)
{
    size_t count;
    struct error ignored;
    shards_count(arguments, &count, &ignored);
    json_t *shards = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(shards, json_object());
    return json_pack("{so}", "shards", shards);
}

bool shards_make_plan(const struct submission *submission, const char *folder, json_t **plan,
                      int *status, struct error *error)
{
    if (!submission->workspace->runner->remove(folder, error) ||
        !slurm_submit(submission, NODE_PLAN, status, error))
        return false;
    if (*status)
        return true;
    if (workspace_is_dry_run(submission->workspace))
        *plan = plan_for_dry_run(submission->arguments);
    else
        *plan = shard_folder_read_plan(folder, submission->context->arena);
    if (!*plan)
        return error_set(error, "the compute node's plan is not in %s; is that folder shared?",
                         folder);
    return true;
}

bool shards_run(const struct submission *submission, struct shard_array *array, struct error *error)
{
    const struct slurm_request request = slurm_describe(submission, NODE_SHARD);
    return array_run(array, &request, error);
}

bool shards_write_plan(const struct arguments *arguments, const char *folder, json_t *plan,
                       struct arena *arena, struct error *error)
{
    return shard_folder_write_plan(folder, plan, signature_of(arguments, arena), error);
}

// A job of an earlier run may still be in the queue, if the login node went down with its kernkit.
json_t *shards_find_part(const struct context *context, const struct arguments *arguments,
                         const char *folder, size_t *number, struct error *error)
{
    json_t *plan = shard_folder_read_plan(folder, context->arena);
    int64_t count = (int64_t)json_array_size(json_object_get(plan, "shards"));
    int64_t part = count + 1;
    const struct setting task = {text_or(getenv("SLURM_ARRAY_TASK_ID"), ""), "SLURM_ARRAY_TASK_ID"};
    bool ok = plan;
    if (!ok)
        error_set(error, "there is no plan of shards in %s", folder);
    else if (!is_planned(plan, arguments, context->arena))
        ok = error_set(error, "the plan in %s is of a later run, with other arguments", folder);
    else if (context->options->role == NODE_SHARD)
        ok = setting_number(task, 1, count, &part, error);
    *number = (size_t)part;
    if (ok)
        return plan;
    json_decref(plan);
    return NULL;
}
