#include "build_time/model/database.h"

#include "common/base/argv.h"
#include "common/base/hash.h"
#include "common/base/path.h"
#include "common/compiler/flags.h"
#include "common/formats/input.h"

enum {
    SIZE_LIMIT = 256 << 20
};

bool database_is_object(str path)
{
    return STR_IS_ANY(path_extension(path), ".o", ".obj");
}

uint64_t database_object_key(str object_or_stem)
{
    return hash_key(database_is_object(object_or_stem) ? path_stem(object_or_stem)
                                                       : object_or_stem);
}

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

static void add_entry(struct database *database, const json_t *object, struct arena *arena)
{
    struct arena scratch = {0};
    string_list words = {0};
    json_member_texts(object, "arguments", &scratch, &words);
    argv_split(str_from(json_member_text(object, "command", &scratch)), &scratch, &words);
    const char *directory = json_member_text(object, "directory", arena);
    const char *source = json_member_text(object, "file", &scratch);
    string_list archs = {0};
    const char *output = read_flags(&words, arena, &archs);
    if (!output)
        output = json_member_text(object, "output", &scratch);

    if (*directory && *source && *output) {
        struct database_entry entry = {
            .directory = directory,
            .source = path_normalize(arena, str_from(path_join(&scratch, directory, source))),
            .object = path_normalize(arena, str_from(path_join(&scratch, directory, output))),
            .archs = archs,
        };
        map_put(&database->by_object, database_object_key(str_from(entry.object)),
                database->entries.count);
        VEC_PUSH(&database->entries, entry);
    } else {
        VEC_FREE(&archs);
    }
    VEC_FREE(&words);
    arena_free(&scratch);
}

void database_load(struct database *database, struct profile *profile)
{
    VEC_EACH (file, &profile->inputs) {
        if (file->origin || !str_is(path_name(str_from(file->path)), "compile_commands.json"))
            continue;
        struct buffer content = {0};
        struct error ignored;
        json_t *entries = input_read_file(file->path, SIZE_LIMIT, &content, &ignored)
                              ? json_loadb(content.data, content.length, 0, NULL)
                              : NULL;
        buffer_free(&content);
        for (size_t i = 0; i < json_array_size(entries); i++)
            add_entry(database, json_array_get(entries, i), &profile->arena);
        json_decref(entries);
    }
}

const struct database_entry *database_find(const struct database *database, str absolute_stem)
{
    uint32_t index = map_get(&database->by_object, database_object_key(absolute_stem));
    return index == MAP_ABSENT ? NULL : &database->entries.items[index];
}

void database_free(struct database *database)
{
    VEC_EACH (entry, &database->entries)
        VEC_FREE(&entry->archs);
    VEC_FREE(&database->entries);
    map_free(&database->by_object);
}
