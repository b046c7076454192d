#include "workspace/cmake/presets.h"

#include "common/base/argv.h"
#include "common/base/path.h"
#include "common/formats/json.h"
#include "common/formats/source_text.h"

enum {
    MAX_PRESET_FILES = 1000,
    MAX_PRESET_FILE_SIZE = 16 << 20,
};

// `name` is relative to the including file's folder, or starts with a macro for a folder.
static const char *include_path(str name, const char *source, const char *folder,
                                struct arena *arena)
{
    if (str_cut_prefix(&name, "${sourceDir}/")) {
        folder = source;
    } else if (str_cut_prefix(&name, "$penv{")) {
        folder = text_or(getenv(arena_copy(arena, str_next(&name, '}'))), folder);
        str_cut_prefix(&name, "/");
    } else {
        str_cut_prefix(&name, "${fileDir}/");
    }
    return path_absolute(arena, path_join(arena, folder, arena_copy(arena, name)));
}

static void add_includes(str content, const char *source, const char *path, string_list *paths,
                         struct arena *arena)
{
    const char *folder = arena_copy(arena, path_folder(str_from(path)));
    json_t *presets = json_loadb(content.data, content.length, 0, NULL);
    const json_t *includes = json_object_get(presets, "include");
    for (size_t i = 0; i < json_array_size(includes) && paths->count < MAX_PRESET_FILES; i++) {
        const char *name = text_or(json_string_value(json_array_get(includes, i)), "");
        const char *included = include_path(str_from(name), source, folder, arena);
        if (!argv_contains(paths, included))
            VEC_PUSH(paths, included);
    }
    json_decref(presets);
}

// A file that cannot be read is left for CMake to report.
void presets_append_text(const char *source, struct buffer *text, struct arena *arena)
{
    string_list paths = {0};
    ARGV_ADD(&paths, path_join(arena, source, "CMakePresets.json"),
             path_join(arena, source, "CMakeUserPresets.json"));
    for (size_t i = 0; i < paths.count; i++) {
        str content;
        struct error ignored;
        if (!source_text_read(paths.items[i], MAX_PRESET_FILE_SIZE, arena, &content, &ignored))
            continue;
        buffer_append(text, content);
        add_includes(content, source, paths.items[i], &paths, arena);
    }
    VEC_FREE(&paths);
}
