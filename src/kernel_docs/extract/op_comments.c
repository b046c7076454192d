// The comment above a def may be the title of a group of ops, which says nothing of the first.
#include <strings.h>

#include "kernel_docs/extract/reader.h"

enum {
    MIN_WORD_LENGTH = 3 // of a name, to be looked for in a comment
};

// The next run of letters and digits, so "fp8_gemm" has two.
static str next_word(str *rest)
{
    while (rest->length && (!char_is_word(rest->data[0]) || rest->data[0] == '_'))
        *rest = str_drop(*rest, 1);
    size_t length = 0;
    while (length < rest->length && char_is_word(rest->data[length]) && rest->data[length] != '_')
        length++;
    str word = str_take(*rest, length);
    *rest = str_drop(*rest, length);
    return word;
}

// In any case, and as the start of a longer one: "Scales" has "scale".
static bool has_word(str text, str word)
{
    for (str own; (own = next_word(&text)).length;)
        if (own.length >= word.length && strncasecmp(own.data, word.data, word.length) == 0)
            return true;
    return false;
}

// "Attention ops", or "GEMM ops (CUDA dispatch)", unless the next line goes on with it.
const char *op_comment_without_title(const char *comment)
{
    str rest = str_from(comment ? comment : ""), line = str_trim(str_next(&rest, '\n')),
        next = str_trim(rest);
    str title = str_trim(str_take(line, MIN(str_find(line, " ("), str_find(line, " - "))));
    str_cut_suffix(&title, ":");
    str last = str_drop(title, str_find_last(title, " ") + 1);
    bool is_title = STR_IS_ANY(last, "ops", "Ops", "operators", "Operators", "operations",
                               "Operations", "kernels", "Kernels") &&
                    !str_ends(line, ".") && !(next.length && next.data[0] >= 'a');
    return !is_title ? comment : next.length ? rest.data : NULL;
}

// A bare label, where the next op is a relative with no comment, and the label has nothing that
// tells the two apart.
static bool labels_both(str label, str name, str next_name)
{
    bool are_related = false;
    if (str_contains(label, "\n") || str_ends(label, "."))
        return false;
    for (str word; (word = next_word(&name)).length;) {
        if (word.length >= MIN_WORD_LENGTH && has_word(label, word) && !has_word(next_name, word))
            return false;
        are_related |= word.length >= MIN_WORD_LENGTH && has_word(next_name, word);
    }
    return are_related;
}

static bool is_def_beside(const struct registration *other, const struct registration *def)
{
    return other->kind != REGISTRATION_IMPL && other->source == def->source;
}

const char *op_comment_above(struct reader *reader, const struct registration *def)
{
    const struct registration *first = reader->registrations.items,
                              *end = first + reader->registrations.count, *next = def + 1;
    const char *comment =
        op_comment_without_title(source_comment_above(def->source, def->place.line, reader->arena));
    if (!comment)
        return NULL;
    while (next != end && next->source == def->source && !is_def_beside(next, def))
        next++;
    // What stands above a macro that makes several is about them all.
    if (next == end || !is_def_beside(next, def) || next->place.line == def->place.line ||
        (def != first && def[-1].source == def->source && def[-1].place.line == def->place.line) ||
        source_comment_above(def->source, next->place.line, reader->arena))
        return comment;
    return labels_both(str_trim(str_from(comment)), schema_name(str_from(def->text)).name,
                       schema_name(str_from(next->text)).name)
               ? NULL
               : comment;
}
