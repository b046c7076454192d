// The parent of one command. It starts the command as it is told, passes signals on, and sees to it
// that nothing of an interrupted command is left, even if kernkit itself is killed.
#pragma once

#include <stdbool.h>

// For a process that has just been forked. A command that is not `apart` stays in this process's
// group, and so keeps its terminal.
_Noreturn void attend(int socket, bool apart);
