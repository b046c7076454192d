#include "build_time/record/cmake_cache.h"

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/cmake/cache.h"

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
static bool inherit(const cache_entry_list *entries, struct cmake_configuration *configuration,
                    struct arena *arena)
{
    const char *generator = cmake_cache_value(entries, "CMAKE_GENERATOR");
    const char *old_build = cmake_cache_value(entries, "CMAKE_CACHEFILE_DIR");
    const char *source = cmake_cache_value(entries, "CMAKE_HOME_DIRECTORY");
    if (!generator || !old_build || !source)
        return false;
    configuration->source = source;
    configuration->generator = generator;
    // In an in-source build, a path in the build folder may just as well be a source.
    bool is_in_source = strcmp(old_build, source) == 0;
    bool is_profile_build = cmake_cache_value(entries, CMAKE_SHIM_VARIABLE);
    VEC_EACH (entry, entries) {
        if (!is_inherited(entry, is_profile_build))
            continue;
        const char *value = entry->value;
        if (!is_in_source)
            value = relocate(entry, old_build, configuration->build, arena);
        ARGV_ADD(&configuration->inherited,
                 arena_printf(arena, "%s:%s=%s", entry->name, entry->type, value));
    }
    return true;
}

bool cmake_cache_inherit(const char *old_build, struct cmake_configuration *configuration,
                         struct arena *arena, struct error *error)
{
    const char *path = path_join(arena, old_build, "CMakeCache.txt");
    cache_entry_list entries = {0};
    if (!cmake_cache_read(old_build, &entries, arena, error))
        return error_wrap(error, "%s; --from takes a folder that CMake has configured",
                          error->message);
    bool is_complete = inherit(&entries, configuration, arena);
    VEC_FREE(&entries);
    if (!is_complete)
        return error_set(error, "%s names no project or no generator; configure that build again",
                         path);
    return true;
}
