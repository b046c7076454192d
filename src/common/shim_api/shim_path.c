#include "common/shim_api/shim_path.h"

#include <unistd.h>

#include "common/base/path.h"
#include "common/base/process.h"
#include "common/shim_api/shim_protocol.h"

const char *shim_path_find(struct arena *arena, struct error *error)
{
    static const char *const places[] = {SHIM_PROGRAM, KERNKIT_LIBEXEC_FROM_BIN "/" SHIM_PROGRAM};
    const char *own = process_own_path(arena);
    const char *folder = arena_copy(arena, path_folder(str_from(own ? own : "")));
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *path = path_absolute(arena, path_join(arena, folder, places[i]));
        if (access(path, X_OK) == 0)
            return path;
    }
    error_set(error,
              "cannot find " SHIM_PROGRAM " in %s or in " KERNKIT_LIBEXEC_FROM_BIN
              " from there; reinstall kernkit",
              folder);
    return NULL;
}
