#include "workspace/cmake/toolchain.h"

#include "common/base/argv.h"
#include "common/base/path.h"
#include "common/cmake/cache.h"
#include "common/formats/source_text.h"

enum {
    MAX_TOOLCHAIN_FILES = 1000,
    MAX_TOOLCHAIN_FILE_SIZE = 16 << 20,
};

// The path in a line such as `include("${CMAKE_CURRENT_LIST_DIR}/flags.cmake" OPTIONAL)`, or null.
static const char *included_path(str line, str folder, struct arena *arena)
{
    if (!STR_IS_ANY(str_trim(str_next(&line, '(')), "include", "INCLUDE"))
        return NULL;
    str arguments = str_trim(str_take(line, str_find_last(line, ")")));
    bool is_quoted = str_cut_prefix(&arguments, "\"");
    str name = str_next(&arguments, is_quoted ? '"' : ' ');
    if (str_cut_prefix(&name, "${CMAKE_CURRENT_LIST_DIR}"))
        name = str_from(arena_printf(arena, "%.*s%.*s", STR_ARG(folder), STR_ARG(name)));
    if (!str_starts(name, "/"))
        return NULL;
    return path_absolute(arena, arena_copy(arena, name));
}

// A file that cannot be read may be one of the container's image, whose changes are seen anyway.
void toolchain_append_text(const char *build, struct buffer *text, struct arena *arena)
{
    cache_entry_list entries = {0};
    struct error ignored;
    cmake_cache_read(build, &entries, arena, &ignored);
    const char *first = cmake_cache_value(&entries, "CMAKE_TOOLCHAIN_FILE");
    VEC_FREE(&entries);
    if (!first || first[0] != '/')
        return;
    string_list paths = {0};
    VEC_PUSH(&paths, first);
    for (size_t i = 0; i < paths.count; i++) {
        str content;
        if (!source_text_read(paths.items[i], MAX_TOOLCHAIN_FILE_SIZE, arena, &content, &ignored))
            continue;
        buffer_append(text, content);
        str folder = path_folder(str_from(paths.items[i]));
        while (content.length && paths.count < MAX_TOOLCHAIN_FILES) {
            const char *path = included_path(str_next(&content, '\n'), folder, arena);
            if (path && !argv_contains(&paths, path))
                VEC_PUSH(&paths, path);
        }
    }
    VEC_FREE(&paths);
}
