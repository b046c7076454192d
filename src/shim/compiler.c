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

static void remove_links_from_path(struct arena *arena)
{
    struct buffer kept = {0};
    bool found = false;
    str rest = str_from(text_or(getenv("PATH"), ""));
    while (rest.length) {
        str folder = str_next(&rest, ':');
        if (file_exists(arena_printf(arena, "%.*s/" SHIM_LINKS_MARKER, STR_ARG(folder)))) {
            found = true;
            continue;
        }
        if (kept.length)
            buffer_putc(&kept, ':');
        buffer_append(&kept, folder);
    }
    if (found)
        setenv("PATH", buffer_finish(&kept, arena), 1);
    buffer_free(&kept);
}

static const char *find_linked(const char *link, struct arena *arena)
{
    if (strchr(link, '/')) {
        char target[PATH_MAX];
        const char *target_link = arena_printf(arena, "%s" SHIM_TARGET_SUFFIX, link);
        ssize_t length = readlink(target_link, target, sizeof target);
        if (length > 0)
            return arena_copy(arena, (str){target, (size_t)length});
    }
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
    for (int i = is_launcher ? 1 : 0; i < count; i++)
        VEC_PUSH(command, arguments[i]);
    remove_links_from_path(arena);
    if (is_launcher)
        return true;
    command->items[0] = find_linked(arguments[0], arena);
    if (!command->items[0])
        return error_set(error, "%s: not found on PATH", path_name(str_from(arguments[0])).data);
    return true;
}

void compiler_drop_caches(string_list *command)
{
    // With an option first, as in "ccache -s", the command is for the cache itself.
    while (command->count > 1 && shim_is_cache(path_name(str_from(command->items[0]))) &&
           command->items[1][0] != '-') {
        command->count--;
        memmove((void *)command->items, (const void *)(command->items + 1),
                command->count * sizeof *command->items);
    }
}
