#pragma once

#include <unistd.h>

#include "common/base/path.h"
#include "fuzz.h"

// A new, empty folder. On a disk, making and removing files takes far longer than reading them.
static inline const char *scratch_folder(struct arena *arena)
{
    char *path = (char *)path_join(arena, access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp",
                                   "kernkit-fuzz-XXXXXX");
    CHECK(mkdtemp(path) != NULL);
    return path_resolve(arena, path);
}
