// CMakeCache.txt has one NAME:TYPE=VALUE to a line, with comments after # or //. The type may be
// left out. INTERNAL and STATIC are CMake's own state; the others are what the user chose or CMake
// found.
#include "build_time/record/cmake_cache.h"

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/formats/csv.h"
#include "common/formats/input.h"

enum {
    MAX_CACHE_SIZE = 64 << 20
};

struct cache_entry {
    const char *name, *type, *value;
};

typedef VEC(struct cache_entry) cache_entry_list;

// CMake reads a -D argument as it reads a line, so the quotes around a name or a value are kept.
static void parse(str text, struct arena *arena, cache_entry_list *entries)
{
    while (text.length) {
        str line = str_trim(csv_next_line(&text));
        // A quoted name may contain ':' and '='.
        size_t quoted = 0;
        if (str_starts(line, "\""))
            quoted = str_find(str_drop(line, 1), "\"") + strlen("\"\"");
        str rest = str_drop(line, quoted);
        if (str_starts(line, "#") || str_starts(line, "//") || !str_contains(rest, "="))
            continue;
        str type = str_next(&rest, '=');
        str unquoted = str_next(&type, ':');
        str name = str_take(line, quoted + unquoted.length);
        if (!type.length)
            type = STR("UNINITIALIZED");
        VEC_PUSH(entries, (struct cache_entry){arena_copy(arena, name), arena_copy(arena, type),
                                               arena_copy(arena, rest)});
    }
}

static const char *value_of(const cache_entry_list *entries, const char *name)
{
    VEC_EACH (entry, entries)
        if (strcmp(entry->name, name) == 0)
            return entry->value;
    return NULL;
}

// Whether it has a NAMEConfig.cmake or name-config.cmake.
static bool has_package_config(const char *folder, struct arena *arena)
{
    string_list names = {0};
    struct error ignored;
    bool found = false;
    folder_list(folder, arena, &names, &ignored);
    VEC_EACH (name, &names)
        if (str_ends(str_from(*name), "onfig.cmake"))
            found = true;
    VEC_FREE(&names);
    return found;
}

// Package managers put toolchain files and libraries in the build folder, and those must be found
// where they are. Any other path in there may be one that the build writes to.
static const char *relocate(const struct cache_entry *entry, const char *old_build,
                            const char *new_build, struct arena *arena)
{
    str name = str_from(entry->name);
    str rest = str_from(entry->value);
    if (!str_cut_prefix(&rest, old_build) || (rest.length && !str_starts(rest, "/")))
        return entry->value;
    bool is_input =
        file_is_regular(entry->value) ||
        STR_IS_ANY(name, "CMAKE_PREFIX_PATH", "CMAKE_MODULE_PATH") ||
        str_contains(name, "INCLUDE_DIR") ||
        (str_ends(name, "_DIR") && rest.length && has_package_config(entry->value, arena));
    if (is_input)
        return entry->value;
    return arena_printf(arena, "%s%s", new_build, rest.data);
}

// In the build folder of another profile, the hook variable is kernkit's. The user's own hook is
// inherited as KERNKIT_USER_INCLUDE.
static bool is_inherited(const struct cache_entry *entry, bool is_profile_build)
{
    return !STR_IS_ANY(str_from(entry->type), "INTERNAL", "STATIC") &&
           !(is_profile_build &&
             STR_IS_ANY(str_from(entry->name), CMAKE_HOOK_VARIABLE, CMAKE_SHIM_VARIABLE));
}

// False if the cache is incomplete.
static bool add_arguments(const cache_entry_list *entries, const char *new_build,
                          const char **source, string_list *arguments, struct arena *arena)
{
    const char *generator = value_of(entries, "CMAKE_GENERATOR");
    const char *old_build = value_of(entries, "CMAKE_CACHEFILE_DIR");
    *source = value_of(entries, "CMAKE_HOME_DIRECTORY");
    if (!generator || !old_build || !*source)
        return false;
    ARGV_ADD(arguments, "-G", generator);
    // In an in-source build, a path in the build folder may just as well be a source.
    bool is_in_source = strcmp(old_build, *source) == 0;
    bool is_profile_build = value_of(entries, CMAKE_SHIM_VARIABLE);
    VEC_EACH (entry, entries) {
        if (!is_inherited(entry, is_profile_build))
            continue;
        const char *value = entry->value;
        if (!is_in_source)
            value = relocate(entry, old_build, new_build, arena);
        ARGV_ADD(arguments, arena_printf(arena, "-D%s:%s=%s", entry->name, entry->type, value));
    }
    return true;
}

bool cmake_cache_inherit(const char *old_build, const char *new_build, const char **source,
                         string_list *arguments, struct arena *arena, struct error *error)
{
    const char *path = path_join(arena, old_build, "CMakeCache.txt");
    struct buffer text = {0};
    if (!input_read_file(path, MAX_CACHE_SIZE, &text, error)) {
        buffer_free(&text);
        return error_wrap(error, "%s %s; --from takes a folder that CMake has configured", path,
                          error->message);
    }
    cache_entry_list entries = {0};
    parse(buffer_str(&text), arena, &entries);
    buffer_free(&text);
    bool is_complete = add_arguments(&entries, new_build, source, arguments, arena);
    VEC_FREE(&entries);
    if (!is_complete)
        return error_set(error, "%s names no project or no generator; configure that build again",
                         path);
    return true;
}
