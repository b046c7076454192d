#include "build_time/record/pack.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "common/base/file.h"

// Traces repeat themselves so much that the fastest level already leaves a few percent.
enum {
    LEVEL = 1,
    CHUNK_SIZE = 128 << 10,
};

static bool compress(int fd, const char *path, struct atomic_file *file, int64_t *stored,
                     struct error *error)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (!context)
        memory_exhausted();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    char *plain = memory_alloc(CHUNK_SIZE), *packed = memory_alloc(CHUNK_SIZE);
    bool ok = true;
    for (ssize_t got = 1; ok && got > 0;) {
        got = read(fd, plain, CHUNK_SIZE);
        ok = got >= 0 || error_system(error, "cannot read %s", path);
        ZSTD_inBuffer in = {plain, (size_t)MAX(got, 0), 0};
        for (bool more = true; ok && more;) {
            ZSTD_outBuffer out = {packed, CHUNK_SIZE, 0};
            size_t left =
                ZSTD_compressStream2(context, &out, &in, got ? ZSTD_e_continue : ZSTD_e_end);
            ok = ZSTD_isError(left)
                     ? error_set(error, "cannot compress %s: %s", path, ZSTD_getErrorName(left))
                     : atomic_file_write(file, (str){packed, out.pos}, error);
            *stored += (int64_t)out.pos;
            more = got ? in.pos < in.size : left > 0;
        }
    }
    free(plain);
    free(packed);
    ZSTD_freeCCtx(context);
    return ok;
}

bool pack_file(const char *path, struct pack_sizes *sizes, struct error *error)
{
    struct arena arena = {0};
    struct atomic_file file;
    struct stat status = {0};
    int64_t stored = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = (fd >= 0 && fstat(fd, &status) == 0) || error_system(error, "cannot read %s", path);
    ok = ok && atomic_file_open(&file, arena_printf(&arena, "%s.zst", path), error);
    if (ok) {
        bool written = compress(fd, path, &file, &stored, error);
        futimens(file.fd, (struct timespec[]){status.st_atim, status.st_mtim});
        ok = atomic_file_close(&file, written, error);
    }
    if (ok)
        unlink(path);
    *sizes = (struct pack_sizes){status.st_size, ok ? stored : status.st_size};
    if (fd >= 0)
        close(fd);
    arena_free(&arena);
    return ok;
}
