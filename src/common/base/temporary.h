// Files and folders that must not outlive this process, whether it ends by a signal or for lack of
// memory. Any thread may use these.
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"

// A new file in `folder`, open for writing. Null, with errno, on failure.
const char *temporary_file(str folder, int *fd, struct arena *arena);
bool temporary_is_file_name(str name);

// A new folder called STEM-XXXXXX in `parent`, or in $TMPDIR if that is null. Null on failure.
const char *temporary_folder(const char *parent, const char *stem, struct arena *arena,
                             struct error *error);

// Call one of these for each temporary: the second if it has been renamed.
void temporary_remove(const char *path);
void temporary_forget(const char *path);

// For a process that is about to end; it is safe in a signal handler. Signals stay blocked, and
// any thread that wants another temporary waits for ever.
void temporary_remove_all(void);
