// The markup inside a docstring's sentences. Each step turns one kind into spans of the article.
#include "kernel_docs/extract/docstring_lines.h"

// `x`, ``x`` and :role:`x` are all code.
static void mark_code(struct article *article, struct buffer *out, str text)
{
    while (text.length) {
        str plain = str_take(text, str_find(text, "`")), rest = str_drop(text, plain.length);
        const char *fence = str_starts(rest, "``") ? "``" : "`";
        size_t length = str_find(str_drop(rest, strlen(fence)), fence);
        if (length == STR_NOT_FOUND)
            break;
        size_t colon = str_ends(plain, ":") ? str_find_last(str_take(plain, plain.length - 1), ":")
                                            : STR_NOT_FOUND;
        bool is_role = colon != STR_NOT_FOUND && !str_contains(str_drop(plain, colon), " ") &&
                       (!colon || !char_is_word(plain.data[colon - 1]));
        buffer_append(out, is_role ? str_take(plain, colon) : plain);
        buffer_puts(out, article_code(article,
                                      arena_copy(&article->arena,
                                                 str_take(str_drop(rest, strlen(fence)), length))));
        text = str_drop(rest, length + 2 * strlen(fence));
    }
    buffer_append(out, text);
}

// "[label](address)". One that leads to a page of the project's own manual keeps only its label.
static void mark_links(struct article *article, struct buffer *out, str text)
{
    for (size_t middle; (middle = str_find(text, "](")) != STR_NOT_FOUND;) {
        size_t start = str_find_last(str_take(text, middle), "[");
        str rest = str_drop(text, middle + 2), address = str_take(rest, strcspn(rest.data, ") "));
        bool is_web = str_starts(address, "https://") || str_starts(address, "http://");
        if (start == STR_NOT_FOUND || rest.data[address.length] != ')' ||
            !(is_web || str_contains(address, ".md"))) {
            buffer_append(out, str_take(text, middle + 2));
            text = rest;
            continue;
        }
        const char *label =
            arena_copy(&article->arena, str_drop(str_take(text, middle), start + 1));
        buffer_append(out, str_take(text, start));
        buffer_puts(out,
                    is_web ? article_web_link(article, label, arena_copy(&article->arena, address))
                           : label);
        text = str_drop(rest, address.length + 1);
    }
    buffer_append(out, text);
}

// Two stars around words. Those of "**kwargs" or "a ** b" have no such partner.
static void mark_bold(struct article *article, struct buffer *out, str text)
{
    for (size_t start; (start = str_find(text, "**")) != STR_NOT_FOUND;) {
        str rest = str_drop(text, start + 2), inside = str_take(rest, str_find(rest, "**"));
        bool is_bold = (!start || text.data[start - 1] == ' ') && inside.length &&
                       inside.length < rest.length && char_is_word(inside.data[0]) &&
                       !strchr(" (,", inside.data[inside.length - 1]);
        buffer_append(out, str_take(text, is_bold ? start : start + 2));
        buffer_puts(out,
                    is_bold ? article_strong(article, arena_copy(&article->arena, inside)) : "");
        text = is_bold ? str_drop(rest, inside.length + 2) : rest;
    }
    buffer_append(out, text);
}

const char *docstring_prose(struct article *article, str text)
{
    static void (*const steps[])(struct article *, struct buffer *, str) = {mark_code, mark_links,
                                                                            mark_bold};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        struct buffer marked = {0};
        steps[i](article, &marked, text);
        text = str_from(buffer_finish(&marked, &article->arena));
    }
    return text.data;
}
