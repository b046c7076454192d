// The parent of one command. It starts the command, forwards signals, and makes sure
// that nothing of an interrupted command is left, even if kernkit itself is killed.
#pragma once

#include <stdbool.h>

// For a process that has just been forked. Without `new_session` the command stays in this
// process's group, and so keeps its terminal.
_Noreturn void supervisor_run(int socket, bool new_session);
