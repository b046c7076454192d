#include "graph_run/driver/depfile.h"

#include "common/base/file.h"

bool depfile_read(const char *path, struct arena *arena, string_list *inputs, struct error *error)
{
    str text;
    if (!file_read(path, arena, &text, error))
        return false;
    text = str_drop(str_drop(text, str_find(text, ": ")), 1);
    struct buffer name = {0};
    while (text.length) {
        bool is_escape =
            str_starts(text, "\\ ") || str_starts(text, "\\#") || str_starts(text, "$$");
        bool is_separator = char_is_space(text.data[0]) || str_starts(text, "\\\n");
        if (is_escape)
            text = str_drop(text, 1);
        if (!is_separator)
            buffer_putc(&name, text.data[0]);
        else if (name.length)
            VEC_PUSH(inputs, buffer_finish(&name, arena));
        text = str_drop(text, 1);
    }
    if (name.length)
        VEC_PUSH(inputs, buffer_finish(&name, arena));
    return true;
}
