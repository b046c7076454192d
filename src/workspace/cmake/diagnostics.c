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

static bool cut_number(str *place, const char *opener, int64_t *number)
{
    size_t at = str_find_last(*place, opener);
    int64_t value = 0;
    if (at == STR_NOT_FOUND || !str_to_count(str_drop(*place, at + 1), &value))
        return false;
    *place = str_take(*place, at);
    *number = value;
    return true;
}

static void read_place(str place, const char *folder, struct finding *error, struct arena *arena)
{
    if (str_cut_suffix(&place, ")") ? cut_number(&place, "(", &error->line)
                                    : cut_number(&place, ":", &error->line)) {
        cut_number(&place, ":", &error->line);
        size_t tool = str_find_last(place, "ld: ");
        place = tool == STR_NOT_FOUND ? place : str_drop(place, tool + strlen("ld: "));
        error->file =
            path_normalize(arena, str_from(path_join(arena, folder, arena_copy(arena, place))));
    }
}

// Its first paragraph, and the next one too if a colon announces that.
static const char *read_cmake_text(str rest, struct arena *arena)
{
    struct buffer text = {0};
    while (rest.length && text.length < MAX_MESSAGE_LENGTH) {
        str line = utf8_plain_line(str_next(&rest, '\n'), arena);
        if (str_starts(line, " "))
            buffer_printf(&text, "%s%.*s", text.length ? " " : "", STR_ARG(str_trim(line)));
        else if (line.length || !str_ends(buffer_str(&text), ":") || !str_starts(rest, " "))
            break;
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
    error->message = str_cut_prefix(&line, ": ")
                         ? arena_copy(arena, utf8_take(line, MAX_MESSAGE_LENGTH))
                         : read_cmake_text(rest, arena);
    if (str_cut_prefix(&line, " at ") && str_cut_suffix(&line, ":"))
        read_place(str_take(line, str_find_last(line, " (")), source, error, arena);
    return true;
}

static bool read_error(str line, const char *folder, struct finding *error, struct arena *arena)
{
    static const char *const marks[] = {": error: ", ": fatal error: ", ": catastrophic error: ",
                                        ": error #", " error   : ",     " fatal   : "};
    size_t at = MIN(str_find(line, ": undefined reference to "),
                    str_find(line, ": multiple definition of ")),
           length = strlen(": ");
    bool is_link = at != STR_NOT_FOUND;
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (str_find(line, marks[i]) < at) {
            at = str_find(line, marks[i]);
            length = strlen(marks[i]);
        }
    }
    // A driver's last word only repeats that something failed. Indented lines quote the source.
    if (at == STR_NOT_FOUND || str_starts(line, " ") || str_contains(line, "ld returned") ||
        str_contains(line, "command failed with exit code"))
        return false;
    str place = str_take(line, at);
    if (is_link && str_ends(place, ")"))
        place = str_take(place, str_find_last(place, ":("));
    read_place(place, folder, error, arena);
    error->rule = is_link || str_contains(line, "undefined symbol") ? RULE_LINK_ERROR
                  : error->file                                     ? RULE_COMPILE_ERROR
                                                                    : RULE_BUILD_ERROR;
    error->message =
        arena_copy(arena, utf8_take(error->file || is_link ? str_drop(line, at + length) : line,
                                    MAX_MESSAGE_LENGTH));
    return true;
}

// Each pass of a HIP compile reports the same error.
static bool is_known(const finding_list *errors, const struct finding *error)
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
        if ((read_cmake_error(line, output, source, &error, arena) ||
             read_error(line, build, &error, arena)) &&
            !is_known(errors, &error))
            VEC_PUSH(errors, error);
    }
}
