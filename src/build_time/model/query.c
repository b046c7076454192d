#include "build_time/model/query.h"

#include "common/base/hash.h"

enum {
    TAG_DIGITS = 8,
    MARK_DIGITS = 4,
};

static uint32_t tag_of(str name)
{
    return (uint32_t)hash_key(name);
}

const char *query_tag(str name, struct arena *arena)
{
    return arena_printf(arena, "@%0*x", TAG_DIGITS, tag_of(name));
}

static bool is_hexadecimal(const char *text, size_t digits)
{
    return strspn(text, "0123456789abcdef") == digits && !text[digits];
}

struct query query_parse(const char *typed, struct arena *arena)
{
    size_t mark = str_find_last(str_from(typed), " #");
    bool has_mark = mark != STR_NOT_FOUND && is_hexadecimal(typed + mark + 2, MARK_DIGITS);
    const char *text = has_mark ? arena_copy(arena, str_take(str_from(typed), mark)) : typed;
    struct query query = {
        .text = text,
        .mark = has_mark ? typed + mark + 2 : NULL,
        .pieces.items = ARENA_ARRAY(arena, const char *, strlen(text) / strlen("...") + 1),
        .is_tag = text[0] == '@' && is_hexadecimal(text + 1, TAG_DIGITS),
    };
    for (str rest = str_from(text); rest.length;) {
        size_t gap = MIN(str_find(rest, "…"), str_find(rest, "..."));
        if (gap)
            query.pieces.items[query.pieces.count++] = arena_copy(arena, str_take(rest, gap));
        rest = str_drop(str_drop(rest, gap), strlen("...")); // "…" has three bytes too
    }
    return query;
}

static str first_word(str text)
{
    size_t length = 0;
    while (length < text.length && char_is_word(text.data[length]))
        length++;
    return str_take(text, length);
}

static bool cut_namespace(str *name)
{
    str rest = str_drop(*name, first_word(*name).length);
    bool has_one = str_cut_prefix(name, "(anonymous namespace)::");
    if (!has_one && rest.length < name->length && str_cut_prefix(&rest, "::")) {
        *name = rest;
        return true;
    }
    return has_one;
}

// Passes over the namespaces that `wanted` does without.
static void skip_namespaces(str *name, str wanted)
{
    // With the character after it, so that "a<" is not taken for "a::a<".
    str word = str_take(wanted, first_word(wanted).length + 1);
    while (!str_equal(str_take(*name, word.length), word) && cut_namespace(name))
        continue;
}

// Likewise the folders in "(lambda at /a/b.h:3:4)".
static void skip_folders(str *name, str wanted)
{
    size_t slash = str_find_last(str_take(*name, str_find(*name, ")")), "/");
    if (slash != STR_NOT_FOUND && !str_contains(str_take(wanted, str_find(wanted, ")")), "/"))
        *name = str_drop(*name, slash + 1);
}

// Takes `piece` off the start of `name`, which may have more namespaces and folders than it.
static bool cut_piece(str *name, str piece)
{
    bool is_verbatim = str_equal(str_take(*name, piece.length), piece);
    if (is_verbatim)
        *name = str_drop(*name, piece.length);
    for (size_t i = 0; !is_verbatim && i < piece.length; i++) {
        if (str_ends(str_take(piece, i), " at "))
            skip_folders(name, str_drop(piece, i));
        else if (str_ends(str_take(piece, i), "::") || (i && strchr("<(, ", piece.data[i - 1])))
            skip_namespaces(name, str_drop(piece, i));
        if (!name->length || name->data[0] != piece.data[i])
            return false;
        *name = str_drop(*name, 1);
    }
    return true;
}

// Takes the first `piece` out of `name`, and all before it. With `is_last` nothing may follow it.
static bool cut_through(str *name, const char *piece, bool is_last)
{
    size_t head = strcspn(piece, "<(, :");
    head += piece[head] != '\0';
    for (const char *at = name->data, *end = name->data + name->length;
         (at = memmem(at, (size_t)(end - at), piece, head)); at++) {
        str rest = {at, (size_t)(end - at)};
        if (cut_piece(&rest, str_from(piece)) && !(is_last && rest.length)) {
            *name = rest;
            return true;
        }
    }
    return false;
}

// Whether the query could be all of the name, as a report shortened it.
static bool is_shortened(const struct query *query, str name)
{
    str text = str_from(query->text);
    bool is_open = str_ends(text, "…") || str_ends(text, "...");
    if (!query->pieces.count || !str_starts(text, query->pieces.items[0]) ||
        (is_open && !str_contains(text, "<")))
        return false;
    str first = str_from(query->pieces.items[0]);
    skip_namespaces(&name, first);
    bool ok = cut_piece(&name, first);
    for (size_t i = 1; ok && i < query->pieces.count; i++)
        ok = cut_through(&name, query->pieces.items[i], !is_open && i + 1 == query->pieces.count);
    return ok && (is_open || !name.length);
}

enum match query_match(const struct query *query, str name)
{
    if (query->is_tag)
        return tag_of(name) == strtoul(query->text + 1, NULL, 16) ? MATCH_WHOLE : MATCH_NONE;
    if (!query->mark && str_is(name, query->text))
        return MATCH_WHOLE;
    str rest = name;
    VEC_EACH (piece, &query->pieces)
        if (!cut_through(&rest, *piece, false))
            return MATCH_NONE;
    if (query->mark)
        return (uint16_t)tag_of(name) == strtoul(query->mark, NULL, 16) ? MATCH_WHOLE : MATCH_NONE;
    str before = name;
    bool is_end = str_cut_suffix(&before, query->text);
    return (is_end && (str_ends(before, "::") || str_ends(before, "/"))) ||
                   is_shortened(query, name)
               ? MATCH_TAIL
               : MATCH_PART;
}
