#include "build_time/import/compile_database.h"

#include "build_time/model/trace_name.h"
#include "common/base/argv.h"
#include "common/base/path.h"
#include "common/compiler/flags.h"
#include "common/formats/input.h"

enum {
    MAX_FILE_SIZE = 256 << 20
};

static void add_archs(str list, struct arena *arena, string_list *archs)
{
    while (list.length) {
        const char *arch = arena_copy(arena, str_next(&list, ','));
        if (strcmp(arch, "native") != 0 && !argv_contains(archs, arch))
            VEC_PUSH(archs, arch);
    }
}

// Adds the architectures that the command compiles for. Returns the value of -o, or null.
static const char *read_flags(const string_list *args, struct arena *arena, string_list *archs)
{
    const char *output = NULL;
    bool is_host_only = false;
    struct flag_reader reader = {.args = args};
    struct flag flag;
    while (flag_next(&reader, &flag)) {
        if (flag.kind == FLAG_GPU_ARCH)
            add_archs(str_from(flag.value), arena, archs);
        else if (flag.kind == FLAG_HOST_ONLY)
            is_host_only = true;
        else if (flag.kind == FLAG_OUTPUT && *flag.value)
            output = flag.value;
    }
    if (is_host_only)
        archs->count = 0;
    return output;
}

static void add_entry(struct compile_database *database, const json_t *object, struct arena *arena)
{
    struct arena scratch = {0};
    string_list args = {0};
    json_member_texts(object, "arguments", &scratch, &args);
    argv_split(str_from(json_member_text(object, "command", &scratch)), &scratch, &args);
    const char *directory = json_member_text(object, "directory", arena);
    const char *source = json_member_text(object, "file", &scratch);
    string_list archs = {0};
    const char *output = read_flags(&args, arena, &archs);
    if (!output)
        output = json_member_text(object, "output", &scratch);

    if (*directory && *source && *output) {
        struct database_entry entry = {
            .directory = directory,
            .source = recorded_path(arena, directory, source),
            .object = recorded_path(arena, directory, output),
            .archs = archs,
        };
        map_put(&database->by_object, object_file_key(str_from(entry.object)),
                database->entries.count);
        VEC_PUSH(&database->entries, entry);
    } else {
        VEC_FREE(&archs);
    }
    VEC_FREE(&args);
    arena_free(&scratch);
}

static bool read_database(struct compile_database *database, const char *path, struct arena *arena,
                          struct error *error)
{
    struct buffer content = {0};
    if (!input_read_file(path, MAX_FILE_SIZE, &content, error)) {
        buffer_free(&content);
        return false;
    }
    json_error_t cause;
    json_t *entries = json_loadb(text_or(content.data, ""), content.length, 0, &cause);
    buffer_free(&content);
    if (!entries)
        return error_set(error, "a damaged compilation database: %s, at line %d", cause.text,
                         cause.line);
    bool is_list = json_is_array(entries);
    for (size_t i = 0; i < json_array_size(entries); i++)
        add_entry(database, json_array_get(entries, i), arena);
    json_decref(entries);
    if (!is_list)
        return error_set(error, "a damaged compilation database: it is not a list of commands");
    return true;
}

void compile_database_load(struct compile_database *database, struct profile *profile)
{
    VEC_EACH (file, &profile->inputs) {
        if (file->origin || !str_is(path_name(str_from(file->path)), COMPILE_DATABASE_NAME))
            continue;
        struct error error;
        if (!read_database(database, file->path, &profile->arena, &error))
            profile_skip(profile, file->path, error.message);
    }
    profile_sort(profile); // for the order of the skipped files
}

const struct database_entry *compile_database_find(const struct compile_database *database,
                                                   str absolute_stem)
{
    uint32_t index = map_get(&database->by_object, object_file_key(absolute_stem));
    return index == MAP_ABSENT ? NULL : &database->entries.items[index];
}

void compile_database_free(struct compile_database *database)
{
    VEC_EACH (entry, &database->entries)
        VEC_FREE(&entry->archs);
    VEC_FREE(&database->entries);
    map_free(&database->by_object);
}
