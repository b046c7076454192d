#include "workspace/container/git.h"

#include <limits.h>

#include "common/base/file.h"
#include "common/base/path.h"

static str first_line(const char *folder, const char *name, struct arena *arena)
{
    const char *path = path_join(arena, folder, name);
    struct error ignored;
    str text = STR("");
    if (file_is_regular(path))
        file_read(path, arena, &text, &ignored);
    return str_trim(str_next(&text, '\n'));
}

// Null if the line is empty or leads nowhere.
static const char *follow(const char *folder, str line, struct arena *arena)
{
    char real[PATH_MAX];
    bool exists = line.length && realpath(path_join(arena, folder, arena_copy(arena, line)), real);
    return exists ? arena_copy(arena, str_from(real)) : NULL;
}

static const char *own_folder(const char *root, struct arena *arena)
{
    str line = first_line(root, ".git", arena);
    return str_cut_prefix(&line, "gitdir: ") ? follow(root, line, arena) : NULL;
}

// Anyone can write a .git file that points at another repository. Only git makes that repository
// point back, from its own worktrees/NAME.
const char *git_outside_folder(const char *root, struct arena *arena)
{
    const char *own = own_folder(root, arena);
    const char *back = own ? follow(own, first_line(own, "gitdir", arena), arena) : NULL;
    if (!back || strcmp(back, path_join(arena, root, ".git")) != 0 || path_is_within(own, root))
        return NULL;
    str worktrees = path_folder(str_from(own));
    return str_is(path_name(worktrees), "worktrees") ? arena_copy(arena, path_folder(worktrees))
                                                     : NULL;
}

const char *git_branch(const char *root, struct arena *arena)
{
    const char *own = own_folder(root, arena);
    str head = first_line(own ? own : path_join(arena, root, ".git"), "HEAD", arena);
    return str_cut_prefix(&head, "ref: refs/heads/") ? arena_copy(arena, head) : "detached";
}
