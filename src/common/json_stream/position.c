#include "common/json_stream/position.h"

#include <inttypes.h>

#include "common/formats/input.h"

// Lines are counted only now, in a second reading, so that good files do not pay for it.
const char *trace_position(const struct walk_file *file, uint64_t offset, struct arena *arena)
{
    struct error ignored;
    struct input *input = file->stream ? NULL : input_open(file->path, &ignored);
    struct buffer chunk = {0};
    uint64_t line = 1, line_start = 0, done = 0;
    for (bool more = input; more && done < offset; done += chunk.length) {
        chunk.length = 0;
        more = input_read(input, &chunk, MIN(offset - done, 1U << 20), &ignored) && chunk.length;
        for (const char *at = chunk.data, *end = at + chunk.length;
             (at = memchr(at, '\n', (size_t)(end - at)));) {
            line++;
            line_start = done + (uint64_t)(++at - chunk.data);
        }
    }
    input_close(input);
    buffer_free(&chunk);
    if (line == 1)
        return arena_printf(arena, "byte %" PRIu64, offset);
    return arena_printf(arena, "byte %" PRIu64 " (line %" PRIu64 ", column %" PRIu64 ")", offset,
                        line, offset - line_start + 1);
}
