#include "build_time/record/pack.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "common/base/file.h"

enum {
    // Traces are so repetitive that the fastest level already leaves only a few percent.
    COMPRESSION_LEVEL = 1,
    CHUNK_SIZE = 128 << 10,
};

struct trace_compressor {
    const char *path;
    ZSTD_CCtx *context;
    struct atomic_file file;
    int64_t written_bytes;
    char input[CHUNK_SIZE], output[CHUNK_SIZE];
};

// A chunk of size 0 ends the frame.
static bool compress_chunk(struct trace_compressor *compressor, size_t size, struct error *error)
{
    ZSTD_inBuffer in = {compressor->input, size, 0};
    ZSTD_EndDirective mode = size ? ZSTD_e_continue : ZSTD_e_end;
    for (;;) {
        ZSTD_outBuffer out = {compressor->output, CHUNK_SIZE, 0};
        size_t pending = ZSTD_compressStream2(compressor->context, &out, &in, mode);
        if (ZSTD_isError(pending))
            return error_set(error, "cannot compress %s: %s", compressor->path,
                             ZSTD_getErrorName(pending));
        if (!atomic_file_write(&compressor->file, (str){compressor->output, out.pos}, error))
            return false;
        compressor->written_bytes += (int64_t)out.pos;
        if (in.pos == in.size && (mode == ZSTD_e_continue || pending == 0))
            return true;
    }
}

static bool compress_all(struct trace_compressor *compressor, int fd, struct error *error)
{
    ZSTD_CCtx_setParameter(compressor->context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(compressor->context, ZSTD_c_checksumFlag, 1);
    for (;;) {
        ssize_t size = read(fd, compressor->input, CHUNK_SIZE);
        if (size < 0)
            return error_system(error, "cannot read %s", compressor->path);
        if (!compress_chunk(compressor, (size_t)size, error))
            return false;
        if (size == 0)
            return true;
    }
}

static bool write_compressed(int fd, const char *path, struct pack_sizes *sizes,
                             struct error *error)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return error_system(error, "cannot read %s", path);
    *sizes = (struct pack_sizes){.plain = status.st_size, .stored = status.st_size};
    struct arena arena = {0};
    struct trace_compressor *compressor = memory_zeroed(1, sizeof *compressor);
    compressor->path = path;
    compressor->context = ZSTD_createCCtx();
    if (!compressor->context)
        memory_exhausted();
    // Whatever has that name is removed first, in case it is a link.
    const char *compressed = arena_printf(&arena, "%s.zst", path);
    unlink(compressed);
    bool ok = atomic_file_open(&compressor->file, compressed, error);
    if (ok) {
        bool written = compress_all(compressor, fd, error);
        futimens(compressor->file.fd, (struct timespec[]){status.st_atim, status.st_mtim});
        ok = atomic_file_close(&compressor->file, written, error);
    }
    if (ok)
        sizes->stored = compressor->written_bytes;
    ZSTD_freeCCtx(compressor->context);
    free(compressor);
    arena_free(&arena);
    return ok;
}

bool pack_file(const char *path, struct pack_sizes *sizes, struct error *error)
{
    *sizes = (struct pack_sizes){0};
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return error_system(error, "cannot read %s", path);
    bool ok = write_compressed(fd, path, sizes, error);
    close(fd);
    if (ok)
        unlink(path);
    return ok;
}
