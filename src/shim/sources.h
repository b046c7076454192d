// Puts back what kernkit's own CMake build changed among the user's sources. Both steps run where
// the build does, so that a container cannot name a file of the host's to be restored.
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"

// Before the first change to `path`, keeps the file, link or folder, or notes that there is none.
// `folder` is the profile's. If `moved` is a folder that is about to be renamed from or to `path`,
// the same is done below `path` for each name in it.
bool sources_save(const char *folder, const char *path, const char *moved, struct arena *arena,
                  struct error *error);

// Notes that the build has just made `path`.
bool sources_note_new(const char *folder, const char *path, struct arena *arena,
                      struct error *error);

// Restores each with its permissions and times, and removes what is new. The user may have edited a
// file since the build did, so what is replaced or removed goes to PROFILE_REPLACED_FOLDER.
bool sources_restore(const char *folder, struct arena *arena, struct error *error);
