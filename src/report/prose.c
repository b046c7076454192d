#include "report/prose.h"

const char *prose_code(struct arena *arena, str text)
{
    char *code = arena_printf(arena, "`%.*s`", STR_ARG(text));
    for (char *c = code + 1; c[1]; c++)
        if (*c == '`')
            *c = '\'';
    return code;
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
    *piece = next == STR_NOT_FOUND ? *prose : str_take(*prose, next + 1);
    *prose = str_drop(*prose, piece->length);
    return false;
}
