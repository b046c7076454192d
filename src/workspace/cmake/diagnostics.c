// The formats that are recognised:
//
//     FILE:LINE[:COLUMN]: [fatal ]error: TEXT             clang and gcc
//     FILE(LINE): [catastrophic ]error[ #N]: TEXT         nvcc
//     CMake Error at FILE:LINE (COMMAND):                 with the text on the next lines
//     [FILE:LINE:[(SECTION):] ]undefined reference to ... linkers
//     TOOL: error: TEXT                                   any other
#include "workspace/cmake/diagnostics.h"

#include "common/base/path.h"
#include "common/base/utf8.h"

enum {
    MAX_ERRORS = 10,
    MAX_MESSAGE_LENGTH = 2000,
};

// Removes the last `opener` and the number after it.
static bool cut_number(str *location, const char *opener, int64_t *number)
{
    size_t at = str_find_last(*location, opener);
    int64_t value = 0;
    if (at == STR_NOT_FOUND || !str_to_count(str_drop(*location, at + 1), &value))
        return false;
    *location = str_take(*location, at);
    *number = value;
    return true;
}

// FILE(LINE), FILE:LINE or FILE:LINE:COLUMN. Anything else leaves the error without a file.
static void read_location(str location, const char *folder, struct finding *error,
                          struct arena *arena)
{
    const char *opener = ":";
    if (str_cut_suffix(&location, ")"))
        opener = "(";
    if (!cut_number(&location, opener, &error->line))
        return;
    // If there is another number, the first was the column.
    cut_number(&location, ":", &error->line);
    size_t linker = str_find_last(location, "ld: ");
    if (linker != STR_NOT_FOUND)
        location = str_drop(location, linker + strlen("ld: "));
    const char *path = path_join(arena, folder, arena_copy(arena, location));
    error->file = path_normalize(arena, str_from(path));
}

// The first indented paragraph, and the next one too if the first ends with a colon.
static const char *read_cmake_text(str rest, struct arena *arena)
{
    struct buffer text = {0};
    while (rest.length && text.length < MAX_MESSAGE_LENGTH) {
        str line = utf8_plain_line(str_next(&rest, '\n'), arena);
        if (!line.length && str_ends(buffer_str(&text), ":") && str_starts(rest, " "))
            continue;
        if (!str_starts(line, " "))
            break;
        if (text.length)
            buffer_putc(&text, ' ');
        buffer_append(&text, str_trim(line));
    }
    text.length = utf8_take(buffer_str(&text), MAX_MESSAGE_LENGTH).length;
    return buffer_finish(&text, arena);
}

static bool read_cmake_error(str line, str rest, const char *source, struct finding *error,
                             struct arena *arena)
{
    if (!str_cut_prefix(&line, "CMake Error"))
        return false;
    error->rule = RULE_CONFIGURE_ERROR;
    if (str_cut_prefix(&line, ": ")) {
        error->message = arena_copy(arena, utf8_take(line, MAX_MESSAGE_LENGTH));
        return true;
    }
    error->message = read_cmake_text(rest, arena);
    if (str_cut_prefix(&line, " at ") && str_cut_suffix(&line, ":"))
        read_location(str_take(line, str_find_last(line, " (")), source, error, arena);
    return true;
}

// Indented lines quote the source, and a compiler driver's last line only says that a tool failed.
static bool is_noise(str line)
{
    return str_starts(line, " ") || str_contains(line, "ld returned") ||
           str_contains(line, "command failed with exit code");
}

static bool read_tool_error(str line, const char *folder, struct finding *error,
                            struct arena *arena)
{
    static const char *const markers[] = {": error: ", ": fatal error: ", ": catastrophic error: ",
                                          ": error #", " error   : ",     " fatal   : "};
    size_t location_end = MIN(str_find(line, ": undefined reference to "),
                              str_find(line, ": multiple definition of "));
    size_t marker_length = strlen(": ");
    bool is_link = location_end != STR_NOT_FOUND;
    for (size_t i = 0; i < COUNT_OF(markers); i++) {
        size_t at = str_find(line, markers[i]);
        if (at < location_end) {
            location_end = at;
            marker_length = strlen(markers[i]);
        }
    }
    if (location_end == STR_NOT_FOUND || is_noise(line))
        return false;

    str location = str_take(line, location_end);
    if (is_link && str_ends(location, ")"))
        location = str_take(location, str_find_last(location, ":("));
    read_location(location, folder, error, arena);
    if (is_link || str_contains(line, "undefined symbol"))
        error->rule = RULE_LINK_ERROR;
    else if (error->file)
        error->rule = RULE_COMPILE_ERROR;
    else
        error->rule = RULE_BUILD_ERROR;
    str message = line;
    if (error->file || is_link)
        message = str_drop(line, location_end + marker_length);
    error->message = arena_copy(arena, utf8_take(message, MAX_MESSAGE_LENGTH));
    return true;
}

// Each pass of a HIP compile reports the same error.
static bool is_duplicate(const finding_list *errors, const struct finding *error)
{
    VEC_EACH (known, errors)
        if (known->line == error->line && strcmp(known->message, error->message) == 0 &&
            (!known->file || !error->file || strcmp(known->file, error->file) == 0))
            return true;
    return false;
}

void diagnostics_find(str output, const char *source, const char *build, finding_list *errors,
                      struct arena *arena)
{
    while (output.length && errors->count < MAX_ERRORS) {
        str line = utf8_plain_line(str_next(&output, '\n'), arena);
        struct finding error = {.severity = SEVERITY_ERROR};
        bool is_error = read_cmake_error(line, output, source, &error, arena) ||
                        read_tool_error(line, build, &error, arena);
        if (is_error && !is_duplicate(errors, &error))
            VEC_PUSH(errors, error);
    }
}
