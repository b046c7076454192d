// The protocol between kernkit and the supervisor of a command, over a Unix socket. A message is
// its type, its length and its bytes, and may carry open files. A change here needs a new
// RELAY_VERSION.
#pragma once

#include "common/base/buffer.h"

#define RELAY_VERSION 1

// In a container, where the folder that it shares with kernkit is, and what is in it.
#define RELAY_FOLDER "/.kernkit"
#define RELAY_SOCKET "socket"
#define RELAY_HOME "home"
// The same socket for the container's root, on a file system that is the container's own.
#define RELAY_INNER_SOCKET "/.kernkit-socket"

enum message_type {
    // From a container, on connecting: '1' if it is running other commands or '0', and its setup.
    // To a shim that serves its standard input: a new connection's socket.
    MESSAGE_HELLO,
    MESSAGE_RUN,      // a request, as request.h has it, and the three standard files
    MESSAGE_TERMINAL, // has the master side of the terminal that was asked for
    MESSAGE_SIGNAL,   // a struct signal_notice
    MESSAGE_FAILURE,  // why the command could not be started
    MESSAGE_EXIT,     // a struct exit_notice
    // Outside containers only: the command has ended. The client echoes it, so that the supervisor
    // has seen any signal notice that was sent before.
    MESSAGE_SYNC,
};

struct signal_notice {
    int32_t number;        // 0 cancels a notice that was not final: the user has gone on typing
    int32_t needs_sending; // the terminal has not sent the signal to the command itself
    int32_t is_final;      // the command is killed if it outlives the grace period
};

struct exit_notice {
    int32_t status; // as wait() gives it
    int32_t interrupted;
};

enum {
    MESSAGE_MAX_FILES = 3
};

// Zeroed at the start. The receiver closes the files, and frees the content.
struct message {
    enum message_type type;
    struct buffer content;
    int files[MESSAGE_MAX_FILES];
    size_t file_count;
};

bool message_send(int socket, enum message_type type, str content, const int *files,
                  size_t file_count);

// Waits for a whole message. False if the other side has gone.
bool message_receive(int socket, struct message *message);

// Copies the content, if it has exactly that size.
bool message_read(const struct message *message, void *notice, size_t size);
