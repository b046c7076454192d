#include "common/report/prose.h"

#include <math.h>

#include "common/base/buffer.h"

const char *prose_code(struct arena *arena, str text)
{
    char *code = arena_printf(arena, "`%.*s`", STR_ARG(text));
    for (char *c = code + 1; c[1]; c++)
        if (*c == '`')
            *c = '\'';
    return code;
}

const char *prose_change(struct arena *arena, int64_t change, int64_t whole)
{
    double percent = 100 * (double)change / (double)MAX(whole, 1);
    if (fabs(percent) < 0.05)
        return "0.0%";
    return arena_printf(arena, "%+.1f%%", percent);
}

static const char *join(struct arena *arena, const string_list *items, const char *separator,
                        const char *last)
{
    struct buffer text = {0};
    for (size_t i = 0; i < items->count; i++) {
        bool is_last = i + 1 == items->count;
        if (i > 0)
            buffer_puts(&text, is_last ? last : separator);
        buffer_puts(&text, items->items[i]);
    }
    return buffer_finish(&text, arena);
}

const char *prose_join(struct arena *arena, const string_list *items, const char *separator)
{
    return join(arena, items, separator, separator);
}

const char *prose_list(struct arena *arena, const string_list *items, const char *last)
{
    return join(arena, items, ", ", last);
}

size_t prose_unit_length(str text)
{
    static const char *const units[] = {"%",  " µs", " ms", " s",  " min", " h",
                                        " B", " kB", " MB", " GB", " TB"};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        str rest = text;
        if (str_cut_prefix(&rest, units[i]) && (!rest.length || strchr(" ,.:;)", rest.data[0])))
            return strlen(units[i]);
    }
    return 0;
}

bool prose_next(str *prose, str *piece)
{
    str inside = str_drop(*prose, 1);
    if (prose->data[0] == '`' && str_contains(inside, "`")) {
        *piece = str_next(&inside, '`');
        *prose = inside;
        return true;
    }
    size_t next = str_find(inside, "`");
    *piece = *prose;
    if (next != STR_NOT_FOUND)
        *piece = str_take(*prose, next + 1);
    *prose = str_drop(*prose, piece->length);
    return false;
}
