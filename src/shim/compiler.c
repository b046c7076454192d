#include "shim/compiler.h"

#include <limits.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/shim_api/shim_protocol.h"

static bool is_not_the_shim(const char *path)
{
    char real[PATH_MAX];
    return !realpath(path, real) || !str_is(path_name(str_from(real)), SHIM_PROGRAM);
}

static void leave_links_off_path(struct arena *arena)
{
    const char *search = getenv("PATH");
    struct buffer kept = {0};
    bool found = false;
    for (str rest = str_from(search ? search : ""); rest.length;) {
        str folder = str_next(&rest, ':');
        bool is_ours = file_exists(arena_printf(arena, "%.*s/" SHIM_LINKS_MARKER, STR_ARG(folder)));
        if (!is_ours)
            buffer_printf(&kept, "%s%.*s", kept.length ? ":" : "", STR_ARG(folder));
        found |= is_ours;
    }
    if (found)
        setenv("PATH", buffer_finish(&kept, arena), 1);
    buffer_free(&kept);
}

static const char *find_linked(const char *link, struct arena *arena)
{
    char target[PATH_MAX];
    ssize_t length =
        strchr(link, '/')
            ? readlink(arena_printf(arena, "%s" SHIM_TARGET_SUFFIX, link), target, sizeof target)
            : -1;
    if (length > 0)
        return arena_copy(arena, (str){target, (size_t)length});
    return path_find_program(arena, path_name(str_from(link)).data, is_not_the_shim);
}

bool compiler_find(string_list *command, int count, char **arguments, struct arena *arena,
                   struct error *error)
{
    bool is_launcher = count < 1 || str_is(path_name(str_from(arguments[0])), SHIM_PROGRAM);
    if (is_launcher && (count < 2 || arguments[1][0] == '-'))
        return error_set(error,
                         "usage: " SHIM_PROGRAM " COMPILER ARGUMENTS...\n"
                         "Runs the compiler, and records its passes in $" SHIM_TRACES_VARIABLE
                         ". `kernkit profile` sets this up for you.");
    for (int i = is_launcher; i < count; i++)
        VEC_PUSH(command, arguments[i]);
    leave_links_off_path(arena);
    if (is_launcher)
        return true;
    command->items[0] = find_linked(arguments[0], arena);
    return command->items[0] ||
           error_set(error, "%s: not found on PATH", path_name(str_from(arguments[0])).data);
}

void compiler_drop_caches(string_list *command)
{
    // With an option first, as in "ccache -s", the cache itself is meant.
    while (command->count > 1 && shim_is_cache(path_name(str_from(command->items[0]))) &&
           command->items[1][0] != '-') {
        command->count--;
        memmove((void *)command->items, (const void *)(command->items + 1),
                command->count * sizeof *command->items);
    }
}
