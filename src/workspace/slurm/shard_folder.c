#include "workspace/slurm/shard_folder.h"

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/process.h"

#define PLAN_FILE "plan.json"

const char *shard_folder_path(const char *folder, size_t part, const char *extension,
                              struct arena *arena)
{
    return arena_printf(arena, "%s/%zu%s", folder, part, extension);
}

static bool write_json(const char *folder, const char *name, json_t *value, struct error *error)
{
    struct buffer text = {0};
    json_append(&text, value, JSON_COMPACT);
    json_decref(value);
    bool ok = file_write_below(folder, name, buffer_str(&text), error);
    buffer_free(&text);
    return ok;
}

static json_t *read_json(const char *path)
{
    return file_is_regular(path) ? json_load_file(path, 0, NULL) : NULL;
}

bool shard_folder_write_plan(const char *folder, json_t *plan, const char *signature,
                             struct error *error)
{
    json_object_update_new(
        plan, json_pack("{sI ss}", "id", (json_int_t)process_clock_ns(), "signature", signature));
    return write_json(folder, PLAN_FILE, plan, error);
}

void shard_folder_refresh(const char *folder)
{
    struct arena arena = {0};
    string_list names = {0};
    struct error ignored;
    folder_list(folder, &arena, &names, &ignored);
    VEC_FREE(&names);
    arena_free(&arena);
}

json_t *shard_folder_read_plan(const char *folder, struct arena *arena)
{
    shard_folder_refresh(folder);
    json_t *plan = read_json(path_join(arena, folder, PLAN_FILE));
    const json_t *shards = json_object_get(plan, "shards");
    if (json_is_array(shards) && json_array_size(shards) <= MAX_SHARDS)
        return plan;
    json_decref(plan);
    return NULL;
}

bool shard_folder_write_result(const char *folder, const json_t *plan, size_t part, json_t *result,
                               struct error *error)
{
    struct arena arena = {0};
    json_object_set(result, "id", json_object_get(plan, "id"));
    bool ok = write_json(folder, arena_printf(&arena, "%zu.json", part), result, error);
    arena_free(&arena);
    return ok;
}

json_t *shard_folder_read_result(const char *folder, const json_t *plan, size_t part)
{
    struct arena arena = {0};
    json_t *result = read_json(shard_folder_path(folder, part, ".json", &arena));
    arena_free(&arena);
    if (json_equal(json_object_get(result, "id"), json_object_get(plan, "id")))
        return result;
    json_decref(result);
    return NULL;
}
