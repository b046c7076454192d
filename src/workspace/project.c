#include "workspace/project.h"

#include "base/file.h"
#include "base/input.h"
#include "base/path.h"
#include "base/suggest.h"
#include "base/toml.h"
#include "base/utf8.h"

enum {
    SETTINGS_SIZE_LIMIT = 1 << 20
};

static const char *const known_settings[] = {"profile.granularity", "profile.jobs", "profile.dir"};

// Null above the root.
static const char *parent_of(const char *folder, struct arena *arena)
{
    return strcmp(folder, "/") == 0 ? NULL : arena_copy(arena, path_folder(str_from(folder)));
}

static bool has(const char *folder, const char *name, struct arena *arena)
{
    return file_exists(path_join(arena, folder, name));
}

const char *project_find_cmake(const char *folder, const char *root, struct arena *arena)
{
    const char *outermost = NULL;
    for (const char *at = path_absolute(arena, folder); at;
         at = strcmp(at, root) == 0 ? NULL : parent_of(at, arena))
        outermost = has(at, "CMakeLists.txt", arena) ? at : outermost;
    return outermost;
}

const char *project_find_root(const char *folder, struct arena *arena)
{
    folder = path_absolute(arena, folder);
    for (const char *at = folder; at; at = parent_of(at, arena))
        if (has(at, PROJECT_SETTINGS_FILE, arena) || has(at, ".ck-project-root", arena))
            return at;
    for (const char *at = folder; at; at = parent_of(at, arena))
        if (has(at, ".git", arena))
            return at;
    const char *outermost = project_find_cmake(folder, "/", arena);
    return outermost ? outermost : folder;
}

static bool check_setting(const char *name, const json_t *value, struct error *error)
{
    struct suggestion suggestion = {.typed = str_from(name)};
    for (size_t i = 0; i < COUNT_OF(known_settings); i++) {
        if (strcmp(name, known_settings[i]) == 0)
            return json_is_string(value) || json_is_integer(value) ||
                   error_set(error, "%s must be a whole number or a string", name);
        suggestion_offer(&suggestion, known_settings[i]);
        if (str_ends(str_from(known_settings[i]), name))
            suggestion.best = known_settings[i];
    }
    return suggestion.best
               ? error_set(error, "unknown setting %s; did you mean %s?", name, suggestion.best)
               : error_set(error, "unknown setting %s", name);
}

static bool check_table(json_t *table, const char *prefix, struct arena *arena, struct error *error)
{
    for (void *member = json_object_iter(table); member;
         member = json_object_iter_next(table, member)) {
        const char *name = arena_printf(arena, "%s%s", prefix, json_object_iter_key(member));
        json_t *value = json_object_iter_value(member);
        if (!(json_is_object(value)
                  ? check_table(value, arena_printf(arena, "%s.", name), arena, error)
                  : check_setting(name, value, error)))
            return false;
    }
    return true;
}

bool project_open(struct project *project, const char *root, struct arena *arena,
                  struct error *error)
{
    *project = (struct project){.root = root};
    const char *path = path_join(arena, root, PROJECT_SETTINGS_FILE);
    if (!file_exists(path))
        return true;

    struct buffer saved = {0}, text = {0};
    bool ok = input_read_file(path, SETTINGS_SIZE_LIMIT, &saved, error) ||
              error_set(error, "%s %s", path, error->message);
    // A comment in another encoding is no reason to stop.
    utf8_append_repaired(&text, buffer_str(&saved));
    if (ok) {
        project->settings =
            toml_parse(text.data, text.length, error->message, sizeof error->message);
        ok = project->settings || error_set(error, "%s:%s", path, error->message);
    }
    buffer_free(&saved);
    buffer_free(&text);
    return ok && (check_table(project->settings, "", arena, error) ||
                  error_set(error, "%s: %s", path, error->message));
}

const char *project_setting(const struct project *project, const char *table, const char *key,
                            struct arena *arena)
{
    const json_t *object = json_object_get(project->settings, table),
                 *value = json_object_get(object, key);
    if (json_is_integer(value))
        return arena_printf(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    return json_string_length(value) ? json_member_text(object, key, arena) : NULL;
}

void project_close(struct project *project)
{
    json_decref(project->settings);
    project->settings = NULL;
}
