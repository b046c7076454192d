// Demangles into an arena.
#include "common/symbols/symbol.h"

#include <stdlib.h>

#include "common/symbols/demangle.h"

const char *symbol_display_name(str symbol, struct arena *arena)
{
    char *name = demangle(symbol.data, symbol.length, DEMANGLE_WITHOUT_RETURN_TYPE);
    if (!name)
        return symbol.data;
    const char *copy = arena_copy(arena, str_from(name));
    free(name);
    return copy;
}
