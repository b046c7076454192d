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
    int keep_open_fd; // so that the reader sees no end of file between two passes
    pid_t reader;
};

// The file that the current trace goes to. While `fd` is -1, bytes are discarded.
struct split_output {
    const string_list *paths;
    size_t next;
    int fd;
};

static void put_bytes(const struct split_output *output, str bytes)
{
    if (output->fd >= 0)
        file_write_fd(output->fd, bytes);
}

static void close_trace(struct split_output *output)
{
    if (output->fd >= 0)
        close(output->fd);
    output->fd = -1;
}

static void begin_next_trace(struct split_output *output)
{
    close_trace(output);
    if (output->next == output->paths->count)
        return;
    output->fd = open(output->paths->items[output->next], O_WRONLY | O_CREAT | O_TRUNC, 0666);
    output->next++;
    put_bytes(output, STR(TRACE_OPENING));
}

void splitter_copy(int pipe_fd, const string_list *paths)
{
    static char bytes[CHUNK_SIZE];
    struct split_output output = {.paths = paths, .fd = -1};
    size_t held = 0;
    for (;;) {
        ssize_t count = read(pipe_fd, bytes + held, sizeof bytes - held);
        if (count <= 0)
            break;
        str rest = {bytes, held + (size_t)count};
        size_t opening = str_find(rest, TRACE_OPENING);
        while (opening != STR_NOT_FOUND) {
            put_bytes(&output, str_take(rest, opening));
            begin_next_trace(&output);
            rest = str_drop(rest, opening + OPENING_LENGTH);
            opening = str_find(rest, TRACE_OPENING);
        }
        // The next opening may have begun in the last few bytes.
        held = MIN(rest.length, OPENING_LENGTH);
        put_bytes(&output, str_take(rest, rest.length - held));
        memmove(bytes, rest.data + rest.length - held, held);
    }
    put_bytes(&output, (str){bytes, held});
    close_trace(&output);
}

struct splitter *splitter_start(const char *pipe_path, const string_list *paths,
                                struct arena *arena)
{
    if (mkfifo(pipe_path, 0600) != 0)
        return NULL;
    int read_fd = open(pipe_path, O_RDONLY | O_NONBLOCK);
    if (read_fd < 0)
        return NULL;
    struct splitter *splitter = ARENA_NEW(arena, struct splitter);
    *splitter = (struct splitter){.pipe_path = pipe_path, .reader = -1};
    splitter->keep_open_fd = open(pipe_path, O_WRONLY | O_CLOEXEC);
    if (splitter->keep_open_fd >= 0)
        splitter->reader = fork();
    if (splitter->reader == 0) {
        close(splitter->keep_open_fd);
        fcntl(read_fd, F_SETFL, 0);
        splitter_copy(read_fd, paths);
        _exit(0);
    }
    close(read_fd);
    if (splitter->reader < 0)
        return NULL;
    return splitter;
}

void splitter_finish(const struct splitter *splitter)
{
    close(splitter->keep_open_fd);
    waitpid(splitter->reader, NULL, 0);
    unlink(splitter->pipe_path);
}
