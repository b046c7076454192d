// Three layers, each reading from the one before: the file, decompression, and text decoding.
// Plain UTF-8 passes through the last two without being copied.
#include "common/formats/input.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "common/base/file.h"
#include "common/base/utf8.h"

enum {
    STORED_CHUNK_SIZE = 64 << 10,
    MAGIC_SIZE = 4,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
    ZSTD_LARGEST_WINDOW_LOG = 31, // what `zstd --long=31` writes
    MAX_ATTEMPTS = 3,             // at a whole file that is being written
};

enum encoding {
    ENCODING_UNKNOWN,
    ENCODING_UTF8,
    ENCODING_UTF16_LITTLE,
    ENCODING_UTF16_BIG,
};

// Where a layer writes.
struct room {
    char *next;
    size_t left;
};

struct input {
    int fd;
    struct stat when_opened;
    uint64_t stored_offset;
    char *stored;
    str unread_stored;

    bool (*unpack)(struct input *input, struct room *room, struct error *error);
    bool inside_frame;
    z_stream gzip;
    ZSTD_DCtx *zstd;

    enum encoding encoding;
    struct buffer decoded;
    str unread_decoded;
    uint32_t high_surrogate;
};

static void room_advance(struct room *room, size_t size)
{
    room->next += size;
    room->left -= size;
}

static void room_take(struct room *room, str *source)
{
    str taken = str_take(*source, room->left);
    memcpy(room->next, taken.data, taken.length);
    room_advance(room, taken.length);
    *source = str_drop(*source, taken.length);
}

bool input_has_changed(const struct input *input)
{
    struct stat now;
    return fstat(input->fd, &now) == 0 && file_was_changed(&input->when_opened, &now);
}

static bool read_stored(struct input *input, struct room *room, struct error *error)
{
    room_take(room, &input->unread_stored);
    while (room->left) {
        ssize_t got = read(input->fd, room->next, room->left);
        bool is_at_end = got == 0 || input->stored_offset > (uint64_t)input->when_opened.st_size;
        if (is_at_end && input_has_changed(input))
            return error_set(error, INPUT_CHANGED);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return error_system(error, "cannot be read");
        room_advance(room, (size_t)MAX(got, 0));
        input->stored_offset += (uint64_t)MAX(got, 0);
    }
    return true;
}

static bool refill_stored(struct input *input, size_t size, struct error *error)
{
    if (input->unread_stored.length)
        return true;
    struct room room = {input->stored, size};
    bool ok = read_stored(input, &room, error);
    input->unread_stored = (str){input->stored, size - room.left};
    return ok;
}

// One step of a decompressor: null, or what is wrong with the data.
typedef const char *unpack_step(struct input *input, struct room *room);

static const char *gzip_step(struct input *input, struct room *room)
{
    z_stream *stream = &input->gzip;
    stream->next_in = (const Bytef *)input->unread_stored.data;
    stream->avail_in = (uInt)input->unread_stored.length;
    stream->next_out = (Bytef *)room->next;
    stream->avail_out = (uInt)MIN(room->left, UINT_MAX);
    int status = inflate(stream, Z_NO_FLUSH);
    input->unread_stored = (str){(const char *)stream->next_in, stream->avail_in};
    room_advance(room, (size_t)((char *)stream->next_out - room->next));
    input->inside_frame = status != Z_STREAM_END;
    if (status == Z_MEM_ERROR)
        memory_exhausted();
    if (status == Z_STREAM_END)
        inflateReset(stream);
    else if (status != Z_OK && status != Z_BUF_ERROR)
        return stream->msg ? stream->msg : zError(status);
    return NULL;
}

static const char *zstd_step(struct input *input, struct room *room)
{
    ZSTD_inBuffer in = {input->unread_stored.data, input->unread_stored.length, 0};
    ZSTD_outBuffer out = {room->next, room->left, 0};
    size_t status = ZSTD_decompressStream(input->zstd, &out, &in);
    input->unread_stored = str_drop(input->unread_stored, in.pos);
    room_advance(room, out.pos);
    input->inside_frame = status != 0;
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
        memory_exhausted();
    return ZSTD_isError(status) ? ZSTD_getErrorName(status) : NULL;
}

static bool read_compressed(struct input *input, struct room *room, struct error *error)
{
    const char *format = input->zstd ? "zstd" : "gzip";
    unpack_step *step = input->zstd ? zstd_step : gzip_step;
    while (room->left) {
        if (!refill_stored(input, STORED_CHUNK_SIZE, error))
            return false;
        bool drained = !input->unread_stored.length;
        if (drained && !input->inside_frame)
            break;
        size_t left_before = room->left;
        const char *fault = step(input, room);
        if (fault)
            return error_set(error, "its %s data is damaged (%s)", format, fault);
        if (drained && input->inside_frame && room->left == left_before)
            return error_set(error, "its %s data is cut short", format);
    }
    return true;
}

static void decode_utf16(struct input *input, str bytes)
{
    size_t high = input->encoding == ENCODING_UTF16_LITTLE;
    for (; bytes.length >= 2; bytes = str_drop(bytes, 2)) {
        uint32_t unit = (uint32_t)(uint8_t)bytes.data[high] << 8 | (uint8_t)bytes.data[!high];
        bool is_high = unit >> 10 == 0xD800 >> 10, is_low = unit >> 10 == 0xDC00 >> 10;
        if (!is_low && input->high_surrogate)
            utf8_append(&input->decoded, UTF8_REPLACEMENT);
        if (is_low && input->high_surrogate)
            utf8_append(&input->decoded, utf8_join_surrogates(input->high_surrogate, unit));
        else if (!is_high)
            utf8_append(&input->decoded, is_low ? UTF8_REPLACEMENT : unit);
        input->high_surrogate = is_high ? unit : 0;
    }
}

static enum encoding take_byte_order_mark(str *bytes)
{
    if (str_cut_prefix(bytes, "\xFF\xFE"))
        return ENCODING_UTF16_LITTLE;
    if (str_cut_prefix(bytes, "\xFE\xFF"))
        return ENCODING_UTF16_BIG;
    str_cut_prefix(bytes, "\xEF\xBB\xBF");
    return ENCODING_UTF8;
}

static bool refill_decoded(struct input *input, struct error *error)
{
    char chunk[4096];
    struct room room = {chunk, sizeof chunk};
    bool ok = input->unpack(input, &room, error);
    str bytes = {chunk, sizeof chunk - room.left};
    if (input->encoding == ENCODING_UNKNOWN)
        input->encoding = take_byte_order_mark(&bytes);
    input->decoded.length = 0;
    if (input->encoding == ENCODING_UTF8)
        buffer_append(&input->decoded, bytes);
    else
        decode_utf16(input, bytes);
    input->unread_decoded = buffer_str(&input->decoded);
    return ok;
}

static bool read_decoded(struct input *input, struct room *room, struct error *error)
{
    room_take(room, &input->unread_decoded);
    while (room->left && input->encoding != ENCODING_UTF8) {
        bool ok = refill_decoded(input, error);
        bool ended = !input->unread_decoded.length;
        room_take(room, &input->unread_decoded);
        if (!ok || ended)
            return ok;
    }
    return input->unpack(input, room, error);
}

bool input_read(struct input *input, struct buffer *out, size_t wanted, struct error *error)
{
    struct room room = {buffer_reserve(out, wanted), wanted};
    bool ok = read_decoded(input, &room, error);
    out->length += wanted - room.left;
    return ok;
}

static void choose_unpacker(struct input *input)
{
    str magic = input->unread_stored;
    bool skippable_frame = str_is(str_drop(magic, 1), "\x2A\x4D\x18") && magic.data[0] >> 4 == 5;
    input->unpack = read_compressed;
    if (str_starts(magic, "\x1F\x8B")) {
        if (inflateInit2(&input->gzip, GZIP_WINDOW_BITS) != Z_OK)
            memory_exhausted();
    } else if (str_is(magic, "\x28\xB5\x2F\xFD") || skippable_frame) {
        input->zstd = ZSTD_createDCtx();
        if (!input->zstd)
            memory_exhausted();
        ZSTD_DCtx_setParameter(input->zstd, ZSTD_d_windowLogMax, ZSTD_LARGEST_WINDOW_LOG);
    } else {
        input->unpack = read_stored;
    }
}

struct input *input_open(const char *path, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        error_system(error, "cannot be opened");
        return NULL;
    }
    struct input *input = memory_alloc(sizeof *input);
    *input = (struct input){
        .fd = fd,
        .stored = memory_alloc(STORED_CHUNK_SIZE),
        .unread_stored = STR(""),
        .unread_decoded = STR(""),
    };
    fstat(fd, &input->when_opened);
    if (!refill_stored(input, MAGIC_SIZE, error)) {
        input_close(input);
        return NULL;
    }
    choose_unpacker(input);
    return input;
}

void input_close(struct input *input)
{
    if (!input)
        return;
    close(input->fd);
    inflateEnd(&input->gzip);
    ZSTD_freeDCtx(input->zstd);
    buffer_free(&input->decoded);
    free(input->stored);
    free(input);
}

uint64_t input_stored_offset(const struct input *input)
{
    return input->stored_offset;
}

bool input_is_plain(const struct input *input)
{
    return input->unpack == read_stored && input->encoding == ENCODING_UTF8 &&
           !input->unread_decoded.length;
}

bool input_read_at(const struct input *input, uint64_t offset, struct buffer *out, size_t wanted)
{
    ssize_t got = pread(input->fd, buffer_reserve(out, wanted), wanted, (off_t)offset);
    bool whole = got == (ssize_t)wanted && !input_has_changed(input);
    out->length += whole ? wanted : 0;
    return whole;
}

void input_skip(struct input *input, size_t length)
{
    input->stored_offset += length;
    lseek(input->fd, (off_t)input->stored_offset, SEEK_SET);
}

static bool read_rest(struct input *input, size_t limit, struct buffer *out, struct error *error)
{
    bool ok = true;
    for (size_t before = SIZE_MAX; ok && out->length != before;) {
        before = out->length;
        ok = input_read(input, out, STORED_CHUNK_SIZE, error) &&
             (out->length <= limit || error_set(error, "is larger than %zu MiB", limit >> 20));
    }
    return ok;
}

bool input_read_file(const char *path, size_t limit, struct buffer *out, struct error *error)
{
    if (file_may_never_end(path))
        return error_set(error, FILE_NEVER_ENDS);
    size_t start = out->length;
    for (int attempt = 1;; attempt++) {
        struct input *input = input_open(path, error);
        bool ok = input && read_rest(input, limit, out, error);
        bool tries_again = !ok && input && input_has_changed(input) && attempt < MAX_ATTEMPTS;
        input_close(input);
        if (!tries_again)
            return ok;
        out->length = start;
    }
}
