// CMakeCache.txt has one NAME:TYPE=VALUE to a line, with comments after # or //. The type may be
// left out. INTERNAL and STATIC are CMake's own notes; the others are what the user chose or CMake
// found.
#include "build_time/record/cmake_cache.h"

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/formats/csv.h"
#include "common/formats/input.h"

enum {
    CACHE_SIZE_LIMIT = 64 << 20
};

struct entry {
    const char *name, *type, *value;
};

typedef VEC(struct entry) entry_list;

// CMake reads a -D argument as it reads a line, so the quotes around a name or a value are kept.
static void parse(str text, struct arena *arena, entry_list *entries)
{
    while (text.length) {
        str line = str_trim(csv_next_line(&text));
        size_t quoted = str_starts(line, "\"") ? str_find(str_drop(line, 1), "\"") + 2 : 0;
        str rest = str_drop(line, quoted);
        if (str_starts(line, "#") || str_starts(line, "//") || !str_contains(rest, "="))
            continue;
        str type = str_next(&rest, '=');
        str name = str_take(line, quoted + str_next(&type, ':').length);
        VEC_PUSH(entries, (struct entry){arena_copy(arena, name),
                                         type.length ? arena_copy(arena, type) : "UNINITIALIZED",
                                         arena_copy(arena, rest)});
    }
}

static const char *value_of(const entry_list *entries, const char *name)
{
    VEC_EACH (entry, entries)
        if (strcmp(entry->name, name) == 0)
            return entry->value;
    return NULL;
}

static bool holds_a_package(const char *folder, struct arena *arena)
{
    string_list names = {0};
    struct error ignored;
    bool found = false;
    folder_list(folder, arena, &names, &ignored);
    VEC_EACH (name, &names)
        found |= str_ends(str_from(*name), "onfig.cmake");
    VEC_FREE(&names);
    return found;
}

// Package managers put toolchain files and libraries in the build folder, and those must be found
// where they are. Any other path in there may be one that the build writes to.
static const char *relocate(const struct entry *entry, const char *old_build, const char *new_build,
                            struct arena *arena)
{
    str name = str_from(entry->name), rest = str_from(entry->value);
    if (!str_cut_prefix(&rest, old_build) || (rest.length && !str_starts(rest, "/")))
        return entry->value;
    bool is_read = file_is_regular(entry->value) ||
                   STR_IS_ANY(name, "CMAKE_PREFIX_PATH", "CMAKE_MODULE_PATH") ||
                   str_contains(name, "INCLUDE_DIR") ||
                   (str_ends(name, "_DIR") && rest.length && holds_a_package(entry->value, arena));
    return is_read ? entry->value : arena_printf(arena, "%s%s", new_build, rest.data);
}

// In the build of another profile, the hook is ours, and the user's own is passed on under the name
// that we gave it.
static bool is_inherited(const struct entry *entry, bool is_of_a_profile)
{
    return !STR_IS_ANY(str_from(entry->type), "INTERNAL", "STATIC") &&
           !(is_of_a_profile &&
             STR_IS_ANY(str_from(entry->name), CMAKE_HOOK_VARIABLE, CMAKE_SHIM_VARIABLE));
}

bool cmake_cache_inherit(const char *old_build, const char *new_build, const char **source,
                         string_list *arguments, struct arena *arena, struct error *error)
{
    const char *path = path_join(arena, old_build, "CMakeCache.txt");
    struct buffer text = {0};
    entry_list entries = {0};
    bool ok = input_read_file(path, CACHE_SIZE_LIMIT, &text, error) ||
              error_set(error, "%s %s; --from takes a folder that CMake has configured", path,
                        error->message);
    parse(buffer_str(&text), arena, &entries);
    const char *generator = value_of(&entries, "CMAKE_GENERATOR"),
               *place = value_of(&entries, "CMAKE_CACHEFILE_DIR");
    *source = value_of(&entries, "CMAKE_HOME_DIRECTORY");
    if (ok && generator && place && *source) {
        ARGV_ADD(arguments, "-G", generator);
        // In a build among the sources, a path says nothing about what it is for.
        bool in_source = strcmp(place, *source) == 0;
        bool is_of_a_profile = value_of(&entries, CMAKE_SHIM_VARIABLE);
        VEC_EACH (entry, &entries)
            if (is_inherited(entry, is_of_a_profile))
                ARGV_ADD(arguments,
                         arena_printf(arena, "-D%s:%s=%s", entry->name, entry->type,
                                      in_source ? entry->value
                                                : relocate(entry, place, new_build, arena)));
    } else if (ok) {
        ok = error_set(error, "%s names no project or no generator; configure that build again",
                       path);
    }
    VEC_FREE(&entries);
    buffer_free(&text);
    return ok;
}
