#include "workspace/cmake/targets.h"

#include <strings.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "workspace/cmake/user_cache.h"

#define FILE_API ".cmake/api/v1"

bool targets_request(const struct builder *builder, struct error *error)
{
    return builder->workspace->runner->write_file(
        builder->folder, FILE_API "/query/client-kernkit/codemodel-v2", STR(""), error);
}

static const char *reply_path(const struct builder *builder, const char *name)
{
    return arena_printf(builder->workspace->arena, "%s/" FILE_API "/reply/%s", builder->folder,
                        name);
}

// Null on failure. Opening a pipe would hang.
static json_t *load(const char *path)
{
    if (!file_is_regular(path))
        return NULL;
    return json_load_file(path, 0, NULL);
}

// The index names all other files. If there are several, the last by name is current.
static json_t *load_index(const struct builder *builder)
{
    string_list names = {0};
    struct error ignored;
    const char *index = "";
    folder_list(reply_path(builder, ""), builder->workspace->arena, &names, &ignored);
    VEC_EACH (name, &names)
        if (str_starts(str_from(*name), "index-") && str_ends(str_from(*name), ".json"))
            index = *name;
    VEC_FREE(&names);
    return load(reply_path(builder, index));
}

static json_t *load_reply(const struct builder *builder, const char *query)
{
    json_t *index = load_index(builder);
    const json_t *ours = json_object_get(json_object_get(index, "reply"), "client-kernkit");
    const char *name =
        json_member_text(json_object_get(ours, query), "jsonFile", builder->workspace->arena);
    json_decref(index);
    return load(reply_path(builder, name));
}

// The element of `list` with that name, or null.
static const json_t *find_named(const json_t *list, const char *name)
{
    for (size_t i = 0; name && i < json_array_size(list); i++) {
        const char *own = json_string_value(json_object_get(json_array_get(list, i), "name"));
        if (own && strcasecmp(own, name) == 0)
            return json_array_get(list, i);
    }
    return NULL;
}

const char *targets_configuration(const struct builder *builder)
{
    return cmake_cache_configuration(builder->folder, builder->workspace->arena);
}

static int compare_targets(const void *a, const void *b)
{
    return strcmp(((const struct cmake_target *)a)->name, ((const struct cmake_target *)b)->name);
}

// False if CMake has written no code model.
static bool read_code_model(const struct builder *builder, target_list *targets)
{
    struct arena *arena = builder->workspace->arena;
    targets->count = 0;
    json_t *model = load_reply(builder, "codemodel-v2");
    if (!model)
        return false;
    const json_t *configurations = json_object_get(model, "configurations");
    const json_t *chosen = find_named(configurations, targets_configuration(builder));
    if (!chosen)
        chosen = json_array_get(configurations, 0);
    const json_t *list = json_object_get(chosen, "targets");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *target = json_array_get(list, i);
        const char *details = reply_path(builder, json_member_text(target, "jsonFile", arena));
        VEC_PUSH(targets, (struct cmake_target){json_member_text(target, "name", arena), details});
    }
    json_decref(model);
    VEC_SORT(targets, compare_targets);
    return true;
}

bool targets_refresh(struct builder *builder, target_list *targets, struct error *error)
{
    const char *output;
    cache_entry_list users = {0};
    bool ok = user_cache_read(builder, &users, error) &&
              WORKSPACE_PROBE(builder->workspace, &output, error, "cmake", builder->folder);
    struct error ignored; // the folder may be read-only
    if (ok)
        user_cache_note(builder, &users, &ignored);
    VEC_FREE(&users);
    read_code_model(builder, targets);
    return ok;
}

bool targets_read(struct builder *builder, target_list *targets, struct error *error)
{
    if (read_code_model(builder, targets))
        return true;
    const char *cache = path_join(builder->workspace->arena, builder->folder, "CMakeCache.txt");
    struct error ignored;
    if (!file_exists(cache) || !targets_request(builder, &ignored))
        return true;
    return targets_refresh(builder, targets, error);
}

const struct cmake_target *targets_find(const target_list *targets, const char *name)
{
    VEC_EACH (target, targets)
        if (strcmp(target->name, name) == 0)
            return target;
    return NULL;
}

const char *targets_artifact(const struct builder *builder, const struct cmake_target *target,
                             const char *type)
{
    struct arena *arena = builder->workspace->arena;
    json_t *details = load(target->details);
    const json_t *artifact = json_array_get(json_object_get(details, "artifacts"), 0);
    const char *path = json_member_text(artifact, "path", arena);
    const char *own_type = json_member_text(details, "type", arena);
    json_decref(details);
    if (!*path || (type && strcmp(own_type, type) != 0))
        return NULL;
    return path_join(arena, builder->folder, path);
}

const char *targets_program(const struct builder *builder, const target_list *targets,
                            const char *name)
{
    const struct cmake_target *target = targets_find(targets, name);
    return target ? targets_artifact(builder, target, "EXECUTABLE") : NULL;
}
