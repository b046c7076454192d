// devcontainer.json is JSON with comments and trailing commas.
#include "workspace/container/devcontainer.h"

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/utf8.h"
#include "common/formats/input.h"
#include "common/formats/json.h"

enum {
    MAX_FILE_SIZE = 1 << 20
};

// 0 if `text` does not start with a whole comment.
static size_t comment_length(str text)
{
    if (str_starts(text, "//"))
        return str_take(text, str_find(text, "\n")).length;
    if (!str_cut_prefix(&text, "/*"))
        return 0;
    size_t end = str_find(text, "*/");
    return end == STR_NOT_FOUND ? 0 : end + strlen("/**/");
}

// The index of the quote that closes the string that opens at `at`.
static size_t string_end(const char *text, size_t length, size_t at)
{
    for (at++; at < length && text[at] != '"'; at++)
        if (text[at] == '\\')
            at++;
    return at;
}

// Comments and trailing commas become spaces, so that an error keeps its line and column.
static void make_plain_json(char *text, size_t length)
{
    char *last_comma = NULL; // if only spaces have followed it
    for (size_t at = 0; at < length; at++) {
        size_t comment = comment_length((str){text + at, length - at});
        for (size_t i = at; i < at + comment; i++)
            if (text[i] != '\n')
                text[i] = ' ';
        if (char_is_space(text[at]))
            continue;
        if (last_comma && (text[at] == '}' || text[at] == ']'))
            *last_comma = ' ';
        last_comma = text[at] == ',' ? text + at : NULL;
        if (text[at] == '"')
            at = string_end(text, length, at);
    }
}

// Null on failure.
static json_t *load(const char *path, struct arena *arena, struct error *error)
{
    struct buffer bytes = {0};
    if (!input_read_file(path, MAX_FILE_SIZE, &bytes, error)) {
        buffer_free(&bytes);
        error_wrap(error, "%s %s", path, error->message);
        return NULL;
    }
    struct buffer repaired = {0};
    utf8_append_repaired(&repaired, buffer_str(&bytes));
    buffer_free(&bytes);
    size_t length = repaired.length;
    char *text = buffer_finish(&repaired, arena);
    make_plain_json(text, length);

    json_error_t syntax;
    json_t *settings = json_loadb(text, length, 0, &syntax);
    if (!settings)
        error_set(error, "%s:%d:%d: %s; fix the file, or use --image or --engine native", path,
                  syntax.line, syntax.column, syntax.text);
    return settings;
}

bool devcontainer_image(const char *root, const char **image, struct arena *arena,
                        struct error *error)
{
    const char *folder = path_join(arena, root, ".devcontainer");
    if (!file_check_link(folder, error))
        return false;
    const char *path = path_join(arena, folder, "devcontainer.json");
    if (!file_is_listed(path))
        path = path_join(arena, root, ".devcontainer.json");
    if (!file_is_listed(path))
        return true;
    json_t *settings = load(path, arena, error);
    if (!settings)
        return false;
    const char *name = json_member_text(settings, "image", arena);
    if (*name)
        *image = name;
    json_decref(settings);
    return true;
}
