// The file is JSON with comments, and with commas before closing brackets.
#include "workspace/container/devcontainer.h"

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/utf8.h"
#include "common/formats/input.h"
#include "common/formats/json.h"

enum {
    SIZE_LIMIT = 1 << 20
};

static size_t comment_length(str text)
{
    if (str_starts(text, "//"))
        return str_take(text, str_find(text, "\n")).length;
    size_t end = str_starts(text, "/*") ? str_find(str_drop(text, 2), "*/") : STR_NOT_FOUND;
    return end == STR_NOT_FOUND ? 0 : end + strlen("/**/");
}

// They become spaces, so that a fault keeps its line and column.
static void blank_extras(char *text, size_t length)
{
    char *comma = NULL;
    for (size_t at = 0; at < length; at++) {
        size_t comment = comment_length((str){text + at, length - at});
        for (size_t i = at; i < at + comment; i++)
            text[i] = text[i] == '\n' ? '\n' : ' ';
        if (char_is_space(text[at]))
            continue;
        if (comma && (text[at] == '}' || text[at] == ']'))
            *comma = ' ';
        comma = text[at] == ',' ? text + at : NULL;
        if (text[at] == '"')
            for (at++; at < length && text[at] != '"'; at++)
                at += text[at] == '\\';
    }
}

bool devcontainer_image(const char *root, const char **image, struct arena *arena,
                        struct error *error)
{
    const char *folder = path_join(arena, root, ".devcontainer");
    if (!file_check_link(folder, error))
        return false;
    const char *path = path_join(arena, folder, "devcontainer.json");
    path = file_is_listed(path) ? path : path_join(arena, root, ".devcontainer.json");
    if (!file_is_listed(path))
        return true;
    struct buffer saved = {0}, text = {0};
    json_error_t fault;
    bool ok = input_read_file(path, SIZE_LIMIT, &saved, error) ||
              error_set(error, "%s %s", path, error->message);
    utf8_append_repaired(&text, buffer_str(&saved));
    blank_extras(buffer_reserve(&text, 0) - text.length, text.length);
    json_t *settings = ok ? json_loadb(text.data, text.length, 0, &fault) : NULL;
    if (ok && !settings)
        ok = error_set(error, "%s:%d:%d: %s; mend it, or give --image or --engine native", path,
                       fault.line, fault.column, fault.text);
    const char *name = json_member_text(settings, "image", arena);
    *image = *name ? name : NULL;
    json_decref(settings);
    buffer_free(&saved);
    buffer_free(&text);
    return ok;
}
