#include "common/project/project.h"

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/suggest.h"
#include "common/formats/source_text.h"
#include "common/formats/toml.h"

enum {
    MAX_SETTINGS_SIZE = 1 << 20
};

enum setting_type {
    SETTING_TEXT, // or a whole number
    SETTING_LIST, // of strings; or a table, whose members become NAME=VALUE
    SETTING_FLAG,
};

static const struct {
    const char *name;
    enum setting_type type;
} known_settings[] = {
    {"profile.granularity", SETTING_TEXT}, {"profile.jobs", SETTING_TEXT},
    {"profile.dir", SETTING_TEXT},         {"workspace.engine", SETTING_TEXT},
    {"workspace.image", SETTING_TEXT},     {"workspace.network", SETTING_TEXT},
    {"workspace.shm", SETTING_TEXT},       {"workspace.launcher", SETTING_TEXT},
    {"workspace.gpu", SETTING_TEXT},       {"workspace.mounts", SETTING_LIST},
    {"workspace.env", SETTING_LIST},       {"workspace.capabilities", SETTING_LIST},
    {"workspace.devices", SETTING_LIST},   {"workspace.privileged", SETTING_FLAG},
    {"build.dir", SETTING_TEXT},           {"build.type", SETTING_TEXT},
    {"build.preset", SETTING_TEXT},        {"build.jobs", SETTING_TEXT},
    {"build.defines", SETTING_LIST},       {"slurm.partition", SETTING_TEXT},
    {"slurm.account", SETTING_TEXT},       {"slurm.gpus", SETTING_TEXT},
    {"slurm.cpus", SETTING_TEXT},          {"slurm.time", SETTING_TEXT},
    {"slurm.options", SETTING_LIST},
};

// Null for "/".
static const char *parent_of(const char *folder, struct arena *arena)
{
    if (strcmp(folder, "/") == 0)
        return NULL;
    return arena_copy(arena, path_folder(str_from(folder)));
}

static bool contains(const char *folder, const char *name, struct arena *arena)
{
    return file_is_listed(path_join(arena, folder, name));
}

const char *project_find_cmake(const char *folder, const char *root, struct arena *arena)
{
    const char *outermost = NULL;
    for (const char *at = path_absolute(arena, folder); at; at = parent_of(at, arena)) {
        if (contains(at, "CMakeLists.txt", arena))
            outermost = at;
        if (strcmp(at, root) == 0)
            break;
    }
    return outermost;
}

bool project_check_cmake(const char *folder, struct arena *arena, struct error *error)
{
    const char *lists = path_join(arena, folder, "CMakeLists.txt");
    if (!file_check_link(lists, error))
        return false;
    const char *paths[] = {lists, path_join(arena, folder, "CMakePresets.json"),
                           path_join(arena, folder, "CMakeUserPresets.json")};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (file_may_never_end(paths[i]))
            return error_set(error, "%s " FILE_NEVER_ENDS, paths[i]);
    return true;
}

const char *project_find_root(const char *folder, struct arena *arena)
{
    folder = path_absolute(arena, folder);
    for (const char *at = folder; at; at = parent_of(at, arena))
        if (contains(at, PROJECT_SETTINGS_FILE, arena) || contains(at, ".ck-project-root", arena))
            return at;
    for (const char *at = folder; at; at = parent_of(at, arena))
        if (contains(at, ".git", arena))
            return at;
    return text_or(project_find_cmake(folder, "/", arena), folder);
}

// Null if it is neither a string, nor a whole number, nor true or false.
static const char *text_of(const json_t *value, struct arena *arena)
{
    if (json_is_integer(value))
        return arena_printf(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_boolean(value))
        return json_is_true(value) ? "true" : "false";
    if (json_is_string(value))
        return arena_copy(arena, str_from(json_string_value(value)));
    return NULL;
}

// False unless the value is an array of strings, or a table of plain values.
static bool read_list(json_t *value, struct arena *arena, string_list *texts)
{
    for (size_t i = 0; i < json_array_size(value); i++) {
        const json_t *item = json_array_get(value, i);
        if (!json_is_string(item))
            return false;
        VEC_PUSH(texts, text_of(item, arena));
    }
    for (void *member = json_object_iter(value); member;
         member = json_object_iter_next(value, member)) {
        const char *text = text_of(json_object_iter_value(member), arena);
        if (!text)
            return false;
        VEC_PUSH(texts, arena_printf(arena, "%s=%s", json_object_iter_key(member), text));
    }
    return json_is_array(value) || json_is_object(value);
}

static bool is_list(json_t *value, struct arena *arena)
{
    string_list texts = {0};
    bool ok = read_list(value, arena, &texts);
    VEC_FREE(&texts);
    return ok;
}

static bool check_type(const char *name, enum setting_type type, json_t *value, struct arena *arena,
                       struct error *error)
{
    if (type == SETTING_FLAG && !json_is_boolean(value))
        return error_set(error, "%s must be true or false", name);
    if (type == SETTING_TEXT && !json_is_string(value) && !json_is_integer(value))
        return error_set(error, "%s must be a whole number or a string", name);
    if (type == SETTING_LIST && !is_list(value, arena))
        return error_set(error, "%s must be a list of strings, or a table of them", name);
    return true;
}

// The known setting that an unknown name most likely means, or null. A name that lacks its table is
// preferred to a misspelling.
static const char *suggest_setting(const char *name)
{
    struct suggestion suggestion = {.typed = str_from(name)};
    for (size_t i = 0; i < COUNT_OF(known_settings); i++) {
        if (str_ends(str_from(known_settings[i].name), name))
            return known_settings[i].name;
        suggestion_offer(&suggestion, known_settings[i].name);
    }
    return suggestion.best;
}

static bool check_table(json_t *table, const char *prefix, struct arena *arena,
                        struct error *error);

static bool check_setting(const char *name, json_t *value, struct arena *arena, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(known_settings); i++)
        if (strcmp(name, known_settings[i].name) == 0)
            return check_type(name, known_settings[i].type, value, arena, error);
    if (json_is_object(value))
        return check_table(value, arena_printf(arena, "%s.", name), arena, error);
    const char *suggested = suggest_setting(name);
    if (suggested)
        return error_set(error, "unknown setting %s; did you mean %s?", name, suggested);
    return error_set(error, "unknown setting %s", name);
}

static bool check_table(json_t *table, const char *prefix, struct arena *arena, struct error *error)
{
    for (void *member = json_object_iter(table); member;
         member = json_object_iter_next(table, member))
        if (!check_setting(arena_printf(arena, "%s%s", prefix, json_object_iter_key(member)),
                           json_object_iter_value(member), arena, error))
            return false;
    return true;
}

bool project_open(struct project *project, const char *root, struct arena *arena,
                  struct error *error)
{
    *project = (struct project){.root = root};
    const char *path = path_join(arena, root, PROJECT_SETTINGS_FILE);
    if (!file_is_listed(path))
        return true;

    str text;
    if (!source_text_read(path, MAX_SETTINGS_SIZE, arena, &text, error))
        return error_wrap(error, "%s %s", path, error->message);
    project->settings =
        toml_parse(text.data, text.length, NULL, error->message, sizeof error->message);
    if (!project->settings)
        return error_set(error, "%s:%s", path, error->message);
    if (!check_table(project->settings, "", arena, error))
        return error_wrap(error, "%s: %s", path, error->message);
    return true;
}

static json_t *value_of(const struct project *project, const char *table, const char *key)
{
    return json_object_get(json_object_get(project->settings, table), key);
}

const char *project_setting(const struct project *project, const char *table, const char *key,
                            struct arena *arena)
{
    const char *text = text_of(value_of(project, table, key), arena);
    return text && *text ? text : NULL;
}

void project_list(const struct project *project, const char *table, const char *key,
                  struct arena *arena, string_list *texts)
{
    read_list(value_of(project, table, key), arena, texts);
}

bool project_flag(const struct project *project, const char *table, const char *key)
{
    return json_is_true(value_of(project, table, key));
}

void project_close(struct project *project)
{
    json_decref(project->settings);
    project->settings = NULL;
}
