// A named pipe that several passes write their traces to in turn, and a process that saves each
// trace as a file of its own.
#pragma once

#include "common/base/arena.h"
#include "common/base/vec.h"

// The first trace goes to the first of `paths`, and so on. Null if the pipe cannot be made.
struct splitter *splitter_start(const char *pipe_path, const string_list *paths,
                                struct arena *arena);

// Call it when the writers have ended. Waits for the last file, and removes the pipe.
void splitter_finish(const struct splitter *splitter);

// The body of that process. It reads to the end even when it cannot write, or the compiler would
// block.
void splitter_copy(int pipe_fd, const string_list *paths);
