#include "common/shim_api/shim_path.h"

#include <unistd.h>

#include "common/base/path.h"
#include "common/base/process.h"
#include "common/shim_api/shim_protocol.h"

const char *shim_path_find(struct arena *arena, struct error *error)
{
    static const char *const candidates[] = {SHIM_PROGRAM,
                                             KERNKIT_LIBEXEC_FROM_BIN "/" SHIM_PROGRAM};
    str program = str_from(text_or(process_own_path(arena), ""));
    const char *folder = arena_copy(arena, path_folder(program));
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        const char *path = path_absolute(arena, path_join(arena, folder, candidates[i]));
        if (access(path, X_OK) == 0)
            return path;
    }
    error_set(error,
              "cannot find " SHIM_PROGRAM " in %s or in " KERNKIT_LIBEXEC_FROM_BIN
              " from there; reinstall kernkit",
              folder);
    return NULL;
}
