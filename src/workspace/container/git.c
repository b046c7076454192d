#include "workspace/container/git.h"

#include <limits.h>

#include "common/base/file.h"
#include "common/base/path.h"

// Empty if the file cannot be read.
static str first_line(const char *folder, const char *name, struct arena *arena)
{
    const char *path = path_join(arena, folder, name);
    struct error ignored;
    str text = STR("");
    if (file_is_regular(path))
        file_read(path, arena, &text, &ignored);
    return str_trim(str_next(&text, '\n'));
}

// Null if `path` is empty or does not exist.
static const char *resolve(const char *folder, str path, struct arena *arena)
{
    char real[PATH_MAX];
    if (!path.length || !realpath(path_join(arena, folder, arena_copy(arena, path)), real))
        return NULL;
    return arena_copy(arena, str_from(real));
}

// The folder that a .git file names, or null if .git is not such a file.
static const char *linked_git_folder(const char *root, struct arena *arena)
{
    str line = first_line(root, ".git", arena);
    if (!str_cut_prefix(&line, "gitdir: "))
        return NULL;
    return resolve(root, line, arena);
}

// Anyone can write a .git file that points at another repository. Only git makes that repository
// point back, from its own worktrees/NAME.
const char *git_external_repository(const char *root, struct arena *arena)
{
    const char *folder = linked_git_folder(root, arena);
    if (!folder || path_is_within(folder, root))
        return NULL;
    const char *back = resolve(folder, first_line(folder, "gitdir", arena), arena);
    if (!back || strcmp(back, path_join(arena, root, ".git")) != 0)
        return NULL;
    str worktrees = path_folder(str_from(folder));
    if (!str_is(path_name(worktrees), "worktrees"))
        return NULL;
    return arena_copy(arena, path_folder(worktrees));
}

const char *git_branch(const char *root, struct arena *arena)
{
    const char *folder = text_or(linked_git_folder(root, arena), path_join(arena, root, ".git"));
    str head = first_line(folder, "HEAD", arena);
    if (!str_cut_prefix(&head, "ref: refs/heads/"))
        return "detached";
    return arena_copy(arena, head);
}
