// How the program ends when the world turns against it. docs/failures.md has the behaviour.
#pragma once

#include <stdbool.h>

// For the start of main(), and after resetting signals. From then on a signal or a lack of memory,
// in any library, leaves no temporary behind, and a closed pipe or a limit on the size of files is
// an error of write(). The programs that we run are not affected.
void termination_prepare(void);

// Whether we wrote to a pipe that nobody reads any more. That needs no message.
bool termination_saw_closed_pipe(void);

// For the end of main(), which returns the result. After a closed pipe, what would have been a
// success is death by SIGPIPE, as for any other program.
int termination_finish(int status);
