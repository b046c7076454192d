// Normalises the encoding and the line ends of a text.
#include "common/formats/source_text.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/utf8.h"
#include "common/formats/input.h"

enum {
    BLOCK_SIZE = 256
};

// Whether the text is ASCII with no CR or NUL. Nearly all files are, so the loop has no branch, and
// the compiler vectorises it.
static bool is_plain(str text)
{
    unsigned char special = 0;
    for (size_t i = 0; i < text.length; i++) {
        unsigned char c = (unsigned char)text.data[i];
        special |= (unsigned char)((c & 0x80) | (c == '\r') | (c == 0));
    }
    return !special;
}

// The length of the start that is_plain.
static size_t plain_length(str text)
{
    size_t length = 0;
    while (length + BLOCK_SIZE <= text.length && is_plain((str){text.data + length, BLOCK_SIZE}))
        length += BLOCK_SIZE;
    if (text.length - length < BLOCK_SIZE && is_plain(str_drop(text, length)))
        return text.length;
    while (is_plain((str){text.data + length, 1}))
        length++;
    return length;
}

// Whether it is UTF-8 with no CR, NUL or byte order mark.
static bool is_normal(str text)
{
    if (str_starts(text, "\xEF\xBB\xBF"))
        return false;
    for (text = str_drop(text, plain_length(text)); text.length;
         text = str_drop(text, plain_length(text))) {
        const char *first = text.data;
        utf8_next(&text);
        if (text.data == first + 1)
            return false;
    }
    return true;
}

str source_text_normalize(struct arena *arena, str saved)
{
    if (is_normal(saved))
        return (str){arena_copy(arena, saved), saved.length};
    struct buffer clean = {0};
    str_cut_prefix(&saved, "\xEF\xBB\xBF");
    while (saved.length) {
        size_t plain = plain_length(saved);
        buffer_append(&clean, str_take(saved, plain));
        saved = str_drop(saved, plain);
        if (str_cut_prefix(&saved, "\r\n") || str_cut_prefix(&saved, "\r")) {
            buffer_putc(&clean, '\n');
        } else if (saved.length) {
            const char *first = saved.data;
            uint32_t character = utf8_next(&saved);
            if (saved.data == first + 1) // a NUL, or an invalid byte, which is read as Latin-1
                character = (unsigned char)*first;
            if (!character)
                character = UTF8_REPLACEMENT;
            utf8_append(&clean, character);
        }
    }
    size_t length = clean.length;
    return (str){buffer_finish(&clean, arena), length};
}

bool source_text_read(const char *path, size_t limit, struct arena *arena, str *text,
                      struct error *error)
{
    struct buffer saved = {0};
    bool ok = input_read_file(path, limit, &saved, error);
    if (!ok)
        saved.length = 0;
    *text = source_text_normalize(arena, buffer_str(&saved));
    buffer_free(&saved);
    return ok;
}

bool source_text_read_regular(const char *path, size_t limit, struct arena *arena, str *text,
                              struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat before, after;
    bool is_read = false;
    if (fd >= 0 && fstat(fd, &before) == 0 && S_ISREG(before.st_mode) &&
        (uint64_t)before.st_size <= limit) {
        char *bytes = arena_alloc_raw(arena, (size_t)before.st_size + 1);
        *text = (str){bytes, (size_t)before.st_size};
        is_read = read(fd, bytes, text->length + 1) == before.st_size && fstat(fd, &after) == 0 &&
                  !file_was_changed(&before, &after);
        bytes[text->length] = '\0';
    }
    if (fd >= 0)
        close(fd);
    // Compressed data and UTF-16 are never normal.
    return (is_read && is_normal(*text)) || source_text_read(path, limit, arena, text, error);
}
