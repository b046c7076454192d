// A child process through which kernkit reaches a container, and which ends when its socket closes.
#pragma once

#include <sys/types.h>

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/vec.h"

// Zeroed, there is none.
struct container_link {
    pid_t pid;           // -1 until it has been started
    int socket;          // -1 if another part owns it
    int log;             // a file with the engine's own messages
    const char *scratch; // a temporary folder that the container uses, or null
};

// Creates the log and the socket, and sets the socket's other end.
bool link_open(struct container_link *link, int *other_end, struct error *error);

// Starts an engine's client with these standard files. It has a session of its own, so that the
// terminal's signals reach a command only through kernkit.
bool link_spawn(const string_list *command, const int files[3], pid_t *pid, struct error *error);

// The last of what the engine has printed.
str link_read_log(const struct container_link *link, struct arena *arena);

// Closes the socket, waits for the process, and removes its folder.
void link_close(struct container_link *link);
