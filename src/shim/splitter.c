#include "shim/splitter.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/file.h"

// Inside a string the quote would be escaped, so this occurs only where a trace begins.
#define TRACE_OPENING "{\"traceEvents\":"

enum {
    CHUNK_SIZE = 64 << 10,
    OPENING_LENGTH = sizeof TRACE_OPENING - 1,
};

struct splitter {
    const char *pipe_path;
    int keep_open_fd; // so that the reader sees no end between two passes
    pid_t reader;
};

void splitter_copy(int pipe_fd, const string_list *paths)
{
    static char bytes[CHUNK_SIZE];
    int out = -1;
    size_t held = 0, next = 0;
    for (ssize_t got = 1; got > 0;) {
        got = read(pipe_fd, bytes + held, sizeof bytes - held);
        str rest = {bytes, held + (size_t)MAX(got, 0)};
        for (size_t at; (at = str_find(rest, TRACE_OPENING)) != STR_NOT_FOUND;) {
            if (out >= 0) {
                file_write_fd(out, str_take(rest, at));
                close(out);
            }
            out = next < paths->count
                      ? open(paths->items[next++], O_WRONLY | O_CREAT | O_TRUNC, 0666)
                      : -1;
            if (out >= 0)
                file_write_fd(out, STR(TRACE_OPENING));
            rest = str_drop(rest, at + OPENING_LENGTH);
        }
        // The next opening may have begun in the last few bytes.
        held = got > 0 ? MIN(rest.length, OPENING_LENGTH) : 0;
        if (out >= 0)
            file_write_fd(out, str_take(rest, rest.length - held));
        memmove(bytes, rest.data + rest.length - held, held);
    }
    if (out >= 0)
        close(out);
}

struct splitter *splitter_start(const char *pipe_path, const string_list *paths,
                                struct arena *arena)
{
    struct splitter *splitter = ARENA_NEW(arena, struct splitter);
    int read_fd = mkfifo(pipe_path, 0600) == 0 ? open(pipe_path, O_RDONLY | O_NONBLOCK) : -1;
    if (read_fd < 0)
        return NULL;
    splitter->pipe_path = pipe_path;
    splitter->keep_open_fd = open(pipe_path, O_WRONLY | O_CLOEXEC);
    splitter->reader = splitter->keep_open_fd >= 0 ? fork() : -1;
    if (splitter->reader == 0) {
        close(splitter->keep_open_fd);
        fcntl(read_fd, F_SETFL, 0);
        splitter_copy(read_fd, paths);
        _exit(0);
    }
    close(read_fd);
    return splitter->reader > 0 ? splitter : NULL;
}

void splitter_finish(const struct splitter *splitter)
{
    close(splitter->keep_open_fd);
    waitpid(splitter->reader, NULL, 0);
    unlink(splitter->pipe_path);
}
