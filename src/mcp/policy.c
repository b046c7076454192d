#include "mcp/policy.h"

#include <limits.h>
#include <sys/stat.h>

#include "common/base/path.h"
#include "common/base/utf8.h"

// Like realpath, but the last components need not exist. Null if it is uncertain where the file
// would be created: behind a dangling link, or after ".." in a folder that does not exist.
static const char *resolve_path(const char *path, struct arena *arena)
{
    char resolved[PATH_MAX];
    struct stat status;
    const char *existing = path, *rest = "";
    while (!realpath(existing, resolved)) {
        str name = path_name(str_from(existing));
        const char *parent = arena_copy(arena, path_folder(str_from(existing)));
        if (lstat(existing, &status) == 0 || str_is(name, "..") || strcmp(parent, existing) == 0)
            return NULL;
        rest = arena_printf(arena, "/%.*s%s", STR_ARG(name), rest);
        existing = parent;
    }
    return path_normalize(arena, str_from(arena_printf(arena, "%s%s", resolved, rest)));
}

static bool is_allowed(const struct policy *policy, const char *resolved)
{
    VEC_EACH (folder, &policy->folders)
        if (path_is_within(resolved, *folder))
            return true;
    return false;
}

// The kernel resolves "link/.." to the parent of the link's target, but some commands first remove
// ".." as text. Both interpretations must be allowed.
bool policy_check_path(const struct policy *policy, const char *path, struct arena *arena,
                       struct error *error)
{
    if (strlen(path) >= PATH_MAX)
        return error_set(error, "the path %.*s... is too long", UTF8_ARG(path, 80));
    const char *absolute = path_join(arena, policy->root, path);
    const char *spellings[] = {absolute, path_normalize(arena, str_from(absolute))};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        const char *resolved = resolve_path(spellings[i], arena);
        if (!resolved)
            return error_set(error, "%s goes through a broken link or a folder that does not exist",
                             path);
        if (!is_allowed(policy, resolved))
            return error_set(error,
                             "%s is outside the project %s; the user can allow more with "
                             "`kernkit mcp --allow-path DIR`",
                             path, policy->root);
    }
    return true;
}

bool policy_check_name(const struct policy *policy, const char *name, struct error *error)
{
    if (policy->allows_exec)
        return true;
    for (const char *c = name; *c; c++)
        if (!char_is_word(*c) && !strchr(".+-/,:", *c))
            return error_set(error,
                             "'%s' has characters other than letters, digits and _.+-/,: so it "
                             "needs `kernkit mcp --allow-exec`",
                             name);
    return true;
}

bool policy_check_flag(const struct policy *policy, const char *flag, struct arena *arena,
                       struct error *error)
{
    static const char *const safe_prefixes[] = {"-D", "-U", "-O", "-std=", "--offload-arch="};
    if (policy->allows_exec)
        return true;
    // A flag with no value attached would consume the next argument, which was checked as something
    // else.
    str rest = str_from(flag);
    if (str_cut_prefix(&rest, "-I") && rest.length && !strchr("=$", *rest.data))
        return policy_check_path(policy, rest.data, arena, error);
    for (size_t i = 0; i < COUNT_OF(safe_prefixes); i++)
        if (str_starts(str_from(flag), safe_prefixes[i]) && strlen(flag) > strlen(safe_prefixes[i]))
            return true;
    return error_set(
        error,
        "the allowed flags are -IDIR, -DNAME, -UNAME, -OLEVEL, -std=NAME and "
        "--offload-arch=GPU, each as one argument; '%s' needs `kernkit mcp --allow-exec`",
        flag);
}
