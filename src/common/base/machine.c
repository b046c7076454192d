#include "common/base/machine.h"

#include <unistd.h>

#include "common/base/file.h"

int64_t machine_memory_bytes(void)
{
    static const char *const limits[] = {"/sys/fs/cgroup/memory.max",
                                         "/sys/fs/cgroup/memory/memory.limit_in_bytes"};
    int64_t bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct error ignored;
        str text;
        int64_t limit = 0;
        if (file_read(limits[i], &arena, &text, &ignored) && str_to_count(str_trim(text), &limit))
            bytes = MIN(bytes, limit);
    }
    arena_free(&arena);
    return bytes;
}
