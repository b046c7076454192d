#include "graph_run/driver/depfile.h"

#include "common/base/file.h"

bool depfile_read(const char *path, struct arena *arena, string_list *inputs, struct error *error)
{
    str text;
    if (!file_read(path, arena, &text, error))
        return false;
    text = str_drop(str_drop(text, str_find(text, ": ")), 1);
    struct buffer name = {0};
    for (size_t i = 0; i <= text.length; i++) {
        str rest = str_drop(text, i);
        bool is_escape =
            str_starts(rest, "\\ ") || str_starts(rest, "\\#") || str_starts(rest, "$$");
        i += is_escape;
        if (is_escape || (rest.length && !char_is_space(rest.data[0]) && !str_starts(rest, "\\\n")))
            buffer_putc(&name, text.data[i]);
        else if (name.length)
            VEC_PUSH(inputs, buffer_finish(&name, arena));
    }
    return true;
}
