#include "common/shim_api/cpu_log.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/shim_api/shim_protocol.h"

bool cpu_log_create(const char *traces, struct error *error)
{
    return file_write_below(traces, SHIM_CPU_LOG, STR(""), error);
}

void cpu_log_append(const char *traces, struct cpu_log part, struct arena *arena)
{
    int fd =
        open(path_join(arena, traces, SHIM_CPU_LOG), O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return;
    file_write_fd(fd, (str){(const char *)&part, sizeof part});
    close(fd);
}

struct cpu_log cpu_log_finish(const char *traces, struct arena *arena)
{
    const char *path = path_join(arena, traces, SHIM_CPU_LOG);
    struct cpu_log sum = {0}, part;
    struct error ignored;
    str rest;
    file_read(path, arena, &rest, &ignored);
    unlink(path);
    for (; rest.length >= sizeof part; rest = str_drop(rest, sizeof part)) {
        memcpy(&part, rest.data, sizeof part);
        sum.total_ns += part.total_ns;
        sum.recorded_ns += part.recorded_ns;
        sum.shim_ns += part.shim_ns;
    }
    return sum;
}
