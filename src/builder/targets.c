#include "builder/targets.h"

#include "base/file.h"
#include "base/path.h"

#define API ".cmake/api/v1"

bool targets_request(const char *folder, struct error *error)
{
    return file_write_below(folder, API "/query/client-kernkit/codemodel-v2", STR(""), error);
}

// CMake removes old replies, so there is one at most.
static json_t *load_model(const char *replies, struct arena *arena)
{
    string_list names = {0};
    struct error ignored;
    const char *model = NULL;
    folder_list(replies, arena, &names, &ignored);
    VEC_EACH (name, &names)
        model =
            str_starts(str_from(*name), "codemodel-v2-") ? path_join(arena, replies, *name) : model;
    VEC_FREE(&names);
    return model ? json_load_file(model, 0, NULL) : NULL;
}

static int compare_targets(const void *a, const void *b)
{
    return strcmp(((const struct target *)a)->name, ((const struct target *)b)->name);
}

target_list targets_read(struct builder *builder)
{
    struct workspace *workspace = builder->workspace;
    struct arena *arena = workspace->arena;
    const char *replies = path_join(arena, builder->folder, API "/reply");
    struct error ignored;
    json_t *model = load_model(replies, arena);
    if (!model && !workspace->is_dry &&
        file_exists(path_join(arena, builder->folder, "CMakeCache.txt")) &&
        targets_request(builder->folder, &ignored) &&
        WORKSPACE_ASK(workspace, "cmake", builder->folder))
        model = load_model(replies, arena);

    target_list targets = {0};
    const json_t *list =
        json_object_get(json_array_get(json_object_get(model, "configurations"), 0), "targets");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *target = json_array_get(list, i);
        VEC_PUSH(&targets, (struct target){json_member_text(target, "name", arena),
                                           path_join(arena, replies,
                                                     json_member_text(target, "jsonFile", arena))});
    }
    json_decref(model);
    VEC_SORT(&targets, compare_targets);
    return targets;
}

const struct target *targets_find(const target_list *targets, const char *name)
{
    VEC_EACH (target, targets)
        if (strcmp(target->name, name) == 0)
            return target;
    return NULL;
}

const char *target_program(const struct builder *builder, const struct target *target)
{
    struct arena *arena = builder->workspace->arena;
    json_t *details = json_load_file(target->details, 0, NULL);
    const char *path =
        json_member_text(json_array_get(json_object_get(details, "artifacts"), 0), "path", arena);
    bool is_program = *path && strcmp(json_member_text(details, "type", arena), "EXECUTABLE") == 0;
    json_decref(details);
    return is_program ? path_join(arena, builder->folder, path) : NULL;
}
