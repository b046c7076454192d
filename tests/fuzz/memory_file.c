#include <sys/mman.h>
#include <unistd.h>

#include "common/base/file.h"
#include "fuzz.h"

struct walk_file memory_file(str content)
{
    static int fd = -1;
    static char path[32];
    if (fd < 0)
        fd = memfd_create("input", 0);
    CHECK(fd >= 0 && ftruncate(fd, 0) == 0 && lseek(fd, 0, SEEK_SET) == 0 &&
          file_write_fd(fd, content));
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return (struct walk_file){.path = path, .size = (int64_t)content.length, .named = true};
}
