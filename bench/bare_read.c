// Reads files on all cores and does nothing with them: the floor for any reader of traces.
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/cpu.h"
#include "common/base/memory.h"
#include "common/base/threads.h"

enum {
    BLOCK_SIZE = 256 << 10
};

struct job {
    char **paths;
    int count;
    atomic_int next;
    atomic_llong bytes;
};

static void read_files(void *context)
{
    struct job *job = context;
    char *block = memory_alloc(BLOCK_SIZE);
    for (int index; (index = job->next++) < job->count;) {
        int fd = open(job->paths[index], O_RDONLY);
        if (fd < 0) {
            perror(job->paths[index]);
            _Exit(2);
        }
        for (ssize_t got; (got = read(fd, block, BLOCK_SIZE)) > 0;)
            job->bytes += got;
        close(fd);
    }
    free(block);
}

int main(int count, char **words)
{
    struct job job = {.paths = words + 1, .count = count - 1};
    threads_run(cpu_count(), read_files, &job);
    printf("%lld\n", (long long)job.bytes);
    return 0;
}
