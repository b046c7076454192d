#include "workspace/container/connection.h"

#include <poll.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/exec/message.h"
#include "workspace/container/remote_exec.h"
#include "workspace/container/stored.h"

enum {
    SOCKET_TIMEOUT_MS = 5000,
    EXEC_TIMEOUT_MS = 30000,
};

void connection_close(struct shim_connection *connection)
{
    if (connection->socket >= 0)
        close(connection->socket);
    connection->socket = -1;
}

static bool receive_hello(int socket, int timeout_ms, struct message *hello)
{
    if (poll(&(struct pollfd){socket, POLLIN, 0}, 1, timeout_ms) <= 0)
        return false;
    return message_receive(socket, hello) && hello->type == MESSAGE_HELLO;
}

static struct shim_connection handshake(int socket, int timeout_ms, struct arena *arena)
{
    struct shim_connection connection = {.socket = socket, .setup = ""};
    struct message hello = {0};
    if (socket >= 0 && receive_hello(socket, timeout_ms, &hello)) {
        connection.is_busy = str_starts(buffer_str(&hello.content), "1");
        connection.setup = arena_copy(arena, str_drop(buffer_str(&hello.content), 1));
    } else {
        connection_close(&connection);
    }
    buffer_free(&hello.content);
    return connection;
}

struct shim_connection connection_open_socket(struct workspace *workspace,
                                              const struct state_paths *paths)
{
    struct arena *arena = workspace->arena;
    struct shim_connection connection =
        handshake(state_connect(paths, arena), SOCKET_TIMEOUT_MS, arena);
    if (connection.socket >= 0)
        link_close(&workspace->link);
    return connection;
}

static bool open_exec(struct workspace *workspace, const char *id,
                      struct shim_connection *connection, struct error *error)
{
    int socket = -1;
    if (!remote_exec_connect(workspace, id, &socket, error))
        return false;
    *connection = handshake(socket, EXEC_TIMEOUT_MS, workspace->arena);
    return true;
}

bool connection_open(struct workspace *workspace, const struct state_paths *paths,
                     struct shim_connection *connection, struct error *error)
{
    struct arena *arena = workspace->arena;
    *connection = connection_open_socket(workspace, paths);
    str id;
    struct error ignored;
    if (connection->socket >= 0 ||
        !file_read(path_join(arena, paths->folder, STORED_REMOTE_ID_FILE), arena, &id, &ignored))
        return true;
    return open_exec(workspace, id.data, connection, error);
}

bool connection_discover(struct workspace *workspace, const struct state_paths *paths,
                         const char *id, struct shim_connection *connection, struct error *error)
{
    *connection = connection_open_socket(workspace, paths);
    if (connection->socket >= 0)
        return true;
    if (!open_exec(workspace, id, connection, error))
        return false;
    if (connection->socket < 0 ||
        file_write_below(paths->folder, STORED_REMOTE_ID_FILE, str_from(id), error))
        return true;
    connection_close(connection);
    return false;
}
