#include "compile/query.h"

#include "base/hash.h"

enum {
    TAG_DIGITS = 8
};

static uint32_t tag_of(str name)
{
    return (uint32_t)hash_key(name);
}

const char *query_tag(str name, struct arena *arena)
{
    return arena_printf(arena, "@%0*x", TAG_DIGITS, tag_of(name));
}

struct query query_parse(const char *text, struct arena *arena)
{
    struct query query = {
        .text = text,
        .pieces.items = ARENA_ARRAY(arena, const char *, strlen(text) / strlen("...") + 1),
        .is_tag = text[0] == '@' && strspn(text + 1, "0123456789abcdef") == TAG_DIGITS &&
                  !text[1 + TAG_DIGITS],
    };
    for (str rest = str_from(text); rest.length;) {
        size_t gap = MIN(str_find(rest, "…"), str_find(rest, "..."));
        if (gap)
            query.pieces.items[query.pieces.count++] = arena_copy(arena, str_take(rest, gap));
        rest = str_drop(str_drop(rest, gap), strlen("...")); // "…" has three bytes too
    }
    return query;
}

enum match query_match(const struct query *query, str name)
{
    if (query->is_tag)
        return tag_of(name) == strtoul(query->text + 1, NULL, 16) ? MATCH_WHOLE : MATCH_NONE;
    str rest = name;
    VEC_EACH (piece, &query->pieces) {
        size_t at = str_find(rest, *piece);
        if (at == STR_NOT_FOUND)
            return MATCH_NONE;
        rest = str_drop(rest, at + strlen(*piece));
    }
    if (!str_cut_suffix(&name, query->text))
        return MATCH_PART;
    return !name.length                                  ? MATCH_WHOLE
           : str_ends(name, "::") || str_ends(name, "/") ? MATCH_TAIL
                                                         : MATCH_PART;
}
