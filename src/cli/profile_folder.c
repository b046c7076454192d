#include "cli/profile_folder.h"

#include "common/base/path.h"
#include "common/project/project.h"

const char *profile_folder_find(const struct arguments *arguments, const char *root,
                                struct arena *arena, struct error *error)
{
    const char *folder = arguments_setting(arguments, "dir", arena).value;
    if (folder)
        return folder;
    struct project project = {0};
    if (project_open(&project, root, arena, error)) {
        const char *setting = project_setting(&project, "profile", "dir", arena);
        folder = path_join(arena, root, text_or(setting, ".kernkit/profile"));
    }
    project_close(&project);
    return folder;
}
