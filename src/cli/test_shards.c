#include "cli/test_shards.h"

#include <unistd.h>

#include "cli/shards.h"
#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/map.h"
#include "common/base/path.h"
#include "workspace/cmake/durations.h"
#include "workspace/cmake/targets.h"

#define SHARDS_FOLDER ".kernkit-shards"
#define RUN_FOLDER SHARDS_FOLDER "/run"

static const char *run_folder(const struct builder *builder)
{
    return path_join(builder->workspace->arena, builder->folder, RUN_FOLDER);
}

static bool check_arguments(const struct arguments *arguments, struct error *error)
{
    if (arguments_value(arguments, "list"))
        return error_set(error, "--list and --shards do not go together");
    VEC_EACH (argument, &arguments->command) {
        str rest = str_from(*argument);
        if (STR_IS_ANY(str_next(&rest, '='), "-I", "--tests-information", "-U", "--union",
                       "--rerun-failed", "--output-junit"))
            return error_set(error, "CTest's %s does not go with --shards", *argument);
    }
    return true;
}

// Results of two builds must not add up to one.
static bool check_same_build(const json_t *plan, struct arena *arena, struct error *error)
{
    const json_t *built = json_object_get(plan, "built");
    for (size_t i = 0; i < json_array_size(built); i++) {
        const json_t *file = json_array_get(built, i);
        const char *path = json_member_text(file, "path", arena);
        if (file_modified_ns(path) != json_integer_value(json_object_get(file, "modified_ns")))
            return error_set(error,
                             "%s has changed since the last sharded run; run it again "
                             "without --retry",
                             path);
    }
    return true;
}

static const json_t *shard_of(const json_t *plan, size_t number)
{
    return json_array_get(json_object_get(plan, "shards"), number - 1);
}

// One failure stands for all of its tests, and lists them.
static struct test_result describe_loss(const json_t *plan, size_t number, const char *loss,
                                        struct arena *arena)
{
    string_list names = {0};
    json_member_texts(shard_of(plan, number), "names", arena, &names);
    struct buffer text = {0};
    VEC_EACH (name, &names)
        buffer_printf(&text, "not run: %s\n", *name);
    const struct test_result result = {
        .name = arena_printf(arena, "shard %zu", number),
        .status = TEST_FAILED,
        .reason = loss,
        .output = results_output_tail(buffer_str(&text), arena),
    };
    buffer_free(&text);
    VEC_FREE(&names);
    return result;
}

static void join_results(struct builder *builder, const struct shard_array *array,
                         result_list *results)
{
    struct arena *arena = builder->workspace->arena;
    VEC_EACH (shard, &array->shards) {
        results_read_json(json_object_get(shard->result, "tests"), results, arena);
        if (!builder->status)
            builder->status = (int)MIN(json_member_count(shard->result, "status"), UINT8_MAX);
    }
    durations_update(builder, results);
    for (size_t i = 0; i < array->shards.count; i++) {
        const char *loss = array->shards.items[i].loss;
        if (!loss)
            continue;
        VEC_PUSH(results, describe_loss(array->plan, i + 1, loss, arena));
        builder->status = EXIT_USAGE;
    }
}

static bool plan_and_run(struct builder *builder, const struct submission *submission,
                         result_list *results, struct error *error)
{
    int64_t start_ns = process_clock_ns();
    const char *folder = run_folder(builder);
    json_t *plan = NULL;
    bool ok;
    if (arguments_value(submission->arguments, "retry")) {
        plan = shards_find_plan(submission, folder, error);
        ok = plan && check_same_build(plan, builder->workspace->arena, error);
    } else {
        ok = shards_make_plan(submission, folder, &plan, &builder->status, error);
    }
    if (ok && plan) {
        struct shard_array array = {
            .folder = folder, .plan = plan, .show = builder_take_output, .context = builder};
        builder->step = STEP_TEST;
        builder->did_work = true;
        ok = shards_run(submission, &array, error);
        join_results(builder, &array, results);
        if (ok)
            array_check_losses(&array, error);
        array_free(&array);
    }
    builder->wall_ns = process_clock_ns() - start_ns;
    json_decref(plan);
    return ok;
}

bool test_shards_join(struct building *building, const struct submission *submission,
                      result_list *results, struct error *error)
{
    struct builder *builder = &building->builder;
    const struct workspace *workspace = builder->workspace;
    const char *shards = path_join(workspace->arena, builder->folder, SHARDS_FOLDER);
    if (!check_arguments(submission->arguments, error) || !shards_check(submission, error) ||
        !builder_create_folder(builder, error) ||
        !workspace->runner->write_file(builder->folder, SHARDS_FOLDER "/.gitignore", STR("*\n"),
                                       error))
        return false;
    int lock = -1;
    if (!workspace->runner->lock(shards, false, &lock))
        return error_set(error, "another kernkit is running shards in %s; wait for it to finish",
                         builder->folder);
    bool ok = plan_and_run(builder, submission, results, error);
    if (lock >= 0)
        close(lock);
    return ok;
}

// The programs and libraries of the build, each with the time that it was written.
static json_t *list_built(struct builder *builder, const target_list *targets)
{
    json_t *built = json_array();
    VEC_EACH (target, targets) {
        const char *path = targets_artifact(builder, target, NULL);
        if (path && file_exists(path))
            json_array_append_new(built,
                                  json_pack("{so sI}", "path", json_text_or_null(path),
                                            "modified_ns", (json_int_t)file_modified_ns(path)));
    }
    return built;
}

bool test_shards_plan(struct builder *builder, const struct arguments *arguments,
                      struct test_options wanted, struct error *error)
{
    json_t *shards = NULL;
    wanted.shards = &shards;
    result_list none = {0};
    target_list targets = {0};
    bool ok = shards_count(arguments, &wanted.max_shards, error) &&
              tester_run(builder, &wanted, &none, error) && targets_read(builder, &targets, error);
    if (ok && shards) {
        json_t *plan =
            json_pack("{sO so}", "shards", shards, "built", list_built(builder, &targets));
        ok = shards_write_plan(arguments, run_folder(builder), plan, builder->workspace->arena,
                               error);
    }
    json_decref(shards);
    VEC_FREE(&targets);
    return ok;
}

// For CTest's -I: a start, an end and a stride, and then single numbers.
static bool write_selection(const struct builder *builder, const json_t *shard, const char *path,
                            struct error *error)
{
    struct buffer text = {0};
    buffer_puts(&text, "0,0,0");
    const json_t *numbers = json_object_get(shard, "numbers");
    for (size_t i = 0; i < json_array_size(numbers); i++)
        buffer_printf(&text, ",%" JSON_INTEGER_FORMAT,
                      json_integer_value(json_array_get(numbers, i)));
    buffer_putc(&text, '\n');
    bool ok = file_write_below(run_folder(builder), path_name(str_from(path)).data,
                               buffer_str(&text), error);
    buffer_free(&text);
    return ok;
}

// If this node lists other tests than the first did, the numbers select the wrong ones.
static void add_missing(struct builder *builder, const json_t *shard, result_list *results)
{
    struct map ran = {0};
    VEC_EACH (result, results)
        map_put(&ran, hash_key(str_from(result->name)), 0);
    string_list names = {0};
    json_member_texts(shard, "names", builder->workspace->arena, &names);
    VEC_EACH (name, &names) {
        if (map_get(&ran, hash_key(str_from(*name))) != MAP_ABSENT)
            continue;
        VEC_PUSH(results, (struct test_result){*name, TEST_FAILED, 0, "Not Run", ""});
        builder->status = MAX(builder->status, EXIT_FAILURE);
    }
    VEC_FREE(&names);
    map_free(&ran);
}

bool test_shards_run(struct builder *builder, const struct context *context,
                     const struct arguments *arguments, struct test_options wanted,
                     struct error *error)
{
    const char *folder = run_folder(builder);
    size_t number;
    json_t *plan = shards_find_part(context, arguments, folder, &number, error);
    if (!plan)
        return false;
    wanted.skips_build = true;
    wanted.selection = shard_folder_path(folder, number, ".tests", context->arena);
    result_list results = {0};
    bool ok = write_selection(builder, shard_of(plan, number), wanted.selection, error) &&
              builder_configure(builder, CONFIGURE_NEVER, error) &&
              tester_run(builder, &wanted, &results, error);
    builder->did_work = false; // the log is that of all shards
    // A shard that a signal stopped has no result, and so is lost.
    if (ok && builder->status < 128 && !builder->was_interrupted) {
        add_missing(builder, shard_of(plan, number), &results);
        json_t *tests = json_array();
        VEC_EACH (result, &results)
            json_array_append_new(tests, results_test_json(result));
        json_t *result = json_pack("{si so}", "status", builder->status, "tests", tests);
        ok = shard_folder_write_result(folder, plan, number, result, error);
    }
    VEC_FREE(&results);
    json_decref(plan);
    return ok;
}
