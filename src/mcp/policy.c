#include "mcp/policy.h"

#include <limits.h>
#include <sys/stat.h>

#include "common/base/path.h"
#include "common/base/utf8.h"

// With the links resolved. Null if it is not sure where a file of that name would be made: behind
// a link that leads nowhere yet, or by way of a folder that is not there.
static const char *destination_of(const char *path, struct arena *arena)
{
    char resolved[PATH_MAX];
    struct stat status;
    const char *existing = path, *rest = "";
    while (!realpath(existing, resolved)) {
        str name = path_name(str_from(existing));
        const char *above = arena_copy(arena, path_folder(str_from(existing)));
        if (lstat(existing, &status) == 0 || str_is(name, "..") || strcmp(above, existing) == 0)
            return NULL;
        rest = arena_printf(arena, "/%.*s%s", STR_ARG(name), rest);
        existing = above;
    }
    return path_normalize(arena, str_from(arena_printf(arena, "%s%s", resolved, rest)));
}

static bool is_allowed(const struct policy *policy, const char *destination)
{
    VEC_EACH (folder, &policy->folders)
        if (path_is_within(destination, *folder))
            return true;
    return false;
}

// The system takes "link/.." to be the folder above the link's target. Some commands first tidy it
// away, and so arrive elsewhere.
bool policy_check_path(const struct policy *policy, const char *path, struct arena *arena,
                       struct error *error)
{
    if (strlen(path) >= PATH_MAX)
        return error_set(error, "the path %.*s... is too long", UTF8_ARG(path, 80));
    const char *whole = path_join(arena, policy->root, path);
    const char *ways[] = {whole, path_normalize(arena, str_from(whole))};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        const char *destination = destination_of(ways[i], arena);
        if (!destination)
            return error_set(error, "%s leads through a broken link, or a folder that is not there",
                             path);
        if (!is_allowed(policy, destination))
            return error_set(error,
                             "%s leads out of the project %s; the user can allow more with "
                             "`kernkit mcp --allow-path DIR`",
                             path, policy->root);
    }
    return true;
}

bool policy_check_name(const struct policy *policy, const char *name, struct error *error)
{
    for (const char *c = name; *c && !policy->allows_exec; c++)
        if (!char_is_word(*c) && !strchr(".+-/,:", *c))
            return error_set(error,
                             "a name may have letters, digits and _.+-/,: only; '%s' needs "
                             "`kernkit mcp --allow-exec`",
                             name);
    return true;
}

bool policy_check_flag(const struct policy *policy, const char *flag, struct arena *arena,
                       struct error *error)
{
    static const char *const harmless[] = {"-D", "-U", "-O", "-std=", "--offload-arch="};
    if (policy->allows_exec)
        return true;
    // A flag without its value would take the next word, which has been checked as something else.
    str rest = str_from(flag);
    if (str_cut_prefix(&rest, "-I") && rest.length && !strchr("=$", *rest.data))
        return policy_check_path(policy, rest.data, arena, error);
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (str_starts(str_from(flag), harmless[i]) && strlen(flag) > strlen(harmless[i]))
            return true;
    return error_set(
        error,
        "the flags that may be given are -IDIR, -DNAME, -UNAME, -OLEVEL, -std=NAME and "
        "--offload-arch=GPU, each as one word; '%s' needs `kernkit mcp --allow-exec`",
        flag);
}
