// A name is a tree of arguments: each is text around bracketed lists of further arguments.
//
//     ck::Tuple<ck::Sequence<4, 64>, int>::At<0>
//
// At first only the root shows: ck::Tuple<…>::At<…>. Then arguments are revealed one by one for as
// long as the result fits: first those that distinguish this name from the others, then the rest,
// level by level. Revealed arguments drop their namespaces.
#include "common/report/outline.h"

#include "common/base/buffer.h"
#include "common/base/path.h"
#include "common/base/vec.h"
#include "common/report/shorten.h"
#include "common/report/width.h"
#include "common/symbols/cxx_name.h"

#define NONE UINT32_MAX

enum {
    MAX_DEPTH = 200, // deeper brackets are treated as text
    VERSION_DIGITS = 6,
    MAX_BYTES_PER_COLUMN = 4, // of UTF-8; a longer text is taken not to fit without measuring it
};

// One argument. The root is the whole name.
struct outline_node {
    size_t start, end;
    uint32_t parent, first_child, next_sibling;
    bool shown;
    bool has_shown_descendant; // though it is hidden itself
};

// How much of the root is shown.
enum detail {
    DETAIL_FULL,
    DETAIL_UNQUALIFIED,
    DETAIL_BARE, // also without parameter lists in which nothing is shown
};

struct outline {
    str name;
    VEC(struct outline_node) arguments; // in order of start
    enum detail detail;
    size_t width;
    struct buffer text;
};

static uint32_t begin_argument(struct outline *outline, size_t start, uint32_t parent,
                               uint32_t previous)
{
    uint32_t index = (uint32_t)outline->arguments.count;
    VEC_PUSH(&outline->arguments,
             (struct outline_node){start, outline->name.length, parent, NONE, NONE, false, false});
    if (previous != NONE)
        outline->arguments.items[previous].next_sibling = index;
    else if (parent != NONE)
        outline->arguments.items[parent].first_child = index;
    return index;
}

// A bracketed list that is open while parsing. The outermost level stands for the whole name.
struct outline_level {
    uint32_t argument;   // the current one
    uint32_t last_child; // of that argument
    char closer;
};

// Begins the next child of the current argument of `parent`, and returns its level.
static struct outline_level begin_child(struct outline *outline, struct outline_level *parent,
                                        size_t start, char closer)
{
    parent->last_child = begin_argument(outline, start, parent->argument, parent->last_child);
    return (struct outline_level){parent->last_child, NONE, closer};
}

static void parse(struct outline *outline)
{
    struct outline_level levels[MAX_DEPTH];
    levels[0] = (struct outline_level){begin_argument(outline, 0, NONE, NONE), NONE, 0};
    size_t depth = 0;
    str name = outline->name;
    for (size_t at = 0; at < name.length; at++) {
        size_t atom = cxx_name_token_length(name, at);
        if (atom) {
            at += atom - 1;
            continue;
        }
        char c = name.data[at];
        // A '<' that was a comparison is closed by the parenthesis around it.
        while (c == ')' && levels[depth].closer == '>') {
            outline->arguments.items[levels[depth].argument].end = at;
            depth--;
        }
        struct outline_level *level = &levels[depth];
        if (depth > 0 && c == level->closer) {
            outline->arguments.items[level->argument].end = at;
            depth--;
        } else if (depth > 0 && c == ',') {
            outline->arguments.items[level->argument].end = at;
            size_t start = at + 1;
            if (str_starts(str_drop(name, start), " "))
                start++;
            *level = begin_child(outline, &levels[depth - 1], start, level->closer);
        } else if ((c == '<' || c == '(') && depth + 1 < MAX_DEPTH) {
            depth++;
            levels[depth] = begin_child(outline, level, at + 1, c == '<' ? '>' : ')');
        }
    }
}

static void put_ellipsis(struct outline *outline)
{
    if (!str_ends(buffer_str(&outline->text), "…"))
        buffer_puts(&outline->text, "…");
}

// "(lambda at /long/path/file.hpp:3:4)" becomes "(lambda at file.hpp:3:4)".
static void put_atom(struct outline *outline, str atom)
{
    if (atom.data[0] != '(' || !str_contains(atom, " at ")) {
        buffer_append(&outline->text, atom);
        return;
    }
    size_t path_start = str_find(atom, " at ") + strlen(" at ");
    buffer_append(&outline->text, str_take(atom, path_start));
    buffer_append(&outline->text, path_name(str_drop(atom, path_start)));
}

// If `text` starts with an inline namespace that versions a library, such as CUB_300001_SM_800 or
// __1, returns its length with the "::". Otherwise 0.
static size_t inline_namespace_length(str text)
{
    size_t length = 0, digits = 0;
    for (; length < text.length && char_is_word(text.data[length]); length++)
        if (char_is_digit(text.data[length]))
            digits++;
    if (!str_starts(str_drop(text, length), "::"))
        return 0;
    str word = str_take(text, length);
    bool is_numbered = digits && length == digits + strlen("__") && str_starts(word, "__");
    bool has_version =
        digits >= VERSION_DIGITS && (str_contains(word, "_SM_") || str_ends(word, "_NS"));
    if (is_numbered || has_version || str_is(word, "__cxx11"))
        return length + strlen("::");
    return 0;
}

static void put_text(struct outline *outline, size_t start, size_t end, bool qualified)
{
    struct buffer *text = &outline->text;
    size_t word_start = text->length;
    for (size_t at = start; at < end; at++) {
        str rest = str_drop(str_take(outline->name, end), at);
        size_t atom = MIN(cxx_name_token_length(outline->name, at), rest.length);
        size_t inline_namespace = 0;
        if (str_ends(str_take(outline->name, at), "::"))
            inline_namespace = inline_namespace_length(rest);
        if (inline_namespace) {
            at += inline_namespace - 1;
        } else if (atom) {
            put_atom(outline, str_take(rest, atom));
            at += atom - 1;
            if (!str_starts(rest, "(anonymous namespace)"))
                word_start = text->length;
        } else if (!qualified && text->length > word_start && str_starts(rest, "::")) {
            text->length = word_start;
            at++;
        } else {
            buffer_putc(text, rest.data[0]);
            bool is_word = char_is_word(rest.data[0]) || (unsigned char)rest.data[0] >= 0x80;
            if (!is_word)
                word_start = text->length;
        }
    }
}

static bool is_visible(const struct outline_node *argument)
{
    return argument->shown || argument->has_shown_descendant;
}

static bool is_too_long(const struct outline *outline)
{
    return outline->text.length > outline->width * MAX_BYTES_PER_COLUMN;
}

static void put_argument(struct outline *outline, uint32_t index)
{
    const struct outline_node *items = outline->arguments.items;
    const struct outline_node *argument = &items[index];
    bool qualified = index == 0 && outline->detail == DETAIL_FULL;
    size_t at = argument->start;
    if (!argument->shown && argument->end > argument->start)
        put_ellipsis(outline);
    if (!is_visible(argument))
        return;
    for (uint32_t i = argument->first_child, previous = NONE; i != NONE && !is_too_long(outline);
         previous = i, i = items[i].next_sibling) {
        bool follows_comma = previous != NONE && outline->name.data[at] == ',';
        // Adjacent hidden arguments share one ellipsis.
        if (argument->shown && (!follows_comma || items[i].shown || items[previous].shown))
            put_text(outline, at, items[i].start, qualified);
        if (argument->shown || is_visible(&items[i]))
            put_argument(outline, i);
        if (!argument->shown)
            put_ellipsis(outline);
        at = items[i].end;
    }
    if (argument->shown)
        put_text(outline, at, argument->end, qualified);
}

static void erase_all(struct buffer *text, const char *part)
{
    size_t length = strlen(part);
    for (;;) {
        size_t at = str_find(buffer_str(text), part);
        if (at == STR_NOT_FOUND)
            return;
        text->length -= length;
        memmove(text->data + at, text->data + at + length, text->length - at);
    }
}

// Renders the outline into its text, and returns whether that fits.
static bool render(struct outline *outline)
{
    outline->text.length = 0;
    buffer_reserve(&outline->text, outline->width);
    put_argument(outline, 0);
    if (outline->detail == DETAIL_BARE) {
        erase_all(&outline->text, "(…) const");
        erase_all(&outline->text, "(…)");
    }
    return width_of(buffer_str(&outline->text)) <= outline->width;
}

static bool try_revealing(struct outline *outline, uint32_t index)
{
    struct outline_node *items = outline->arguments.items;
    if (items[index].shown)
        return true;
    uint32_t visible_ancestor = items[index].parent;
    for (; !is_visible(&items[visible_ancestor]); visible_ancestor = items[visible_ancestor].parent)
        items[visible_ancestor].has_shown_descendant = true;
    items[index].shown = true;
    if (render(outline))
        return true;
    items[index].shown = false;
    for (uint32_t i = items[index].parent; i != visible_ancestor; i = items[i].parent)
        items[i].has_shown_descendant = false;
    return false;
}

// The innermost argument that contains the offset. Its end counts too, since that is where "64"
// differs from "640".
static uint32_t argument_at(const struct outline *outline, size_t offset)
{
    const struct outline_node *items = outline->arguments.items;
    uint32_t found = 0;
    for (uint32_t i = items[0].first_child; i != NONE && items[i].start <= offset;) {
        if (offset <= items[i].end) {
            found = i;
            i = items[i].first_child;
        } else {
            i = items[i].next_sibling;
        }
    }
    return found;
}

static void reveal_differences(struct outline *outline, const size_t *differences, size_t count)
{
    // The last difference is the one from the name that is most like this one.
    for (size_t i = count; i-- > 0;)
        try_revealing(outline, argument_at(outline, differences[i]));
    // "64" means little without the Sequence that contains it.
    for (size_t i = count; i-- > 0;) {
        const struct outline_node *argument =
            &outline->arguments.items[argument_at(outline, differences[i])];
        if (argument->shown && argument->parent != NONE)
            try_revealing(outline, argument->parent);
        // Likewise the 1 of "(Layout)1" without its type.
        if (argument->shown && argument->first_child != NONE &&
            outline->name.data[argument->start] == '(')
            try_revealing(outline, argument->first_child);
    }
}

static void reveal_by_level(struct outline *outline)
{
    VEC(uint32_t) queue = {0};
    VEC_PUSH(&queue, 0);
    for (size_t next = 0; next < queue.count; next++) {
        const struct outline_node *items = outline->arguments.items;
        bool fits = items[queue.items[next]].shown;
        for (uint32_t i = items[queue.items[next]].first_child; i != NONE;
             i = items[i].next_sibling) {
            // Within one list, nothing is revealed past the first argument that does not fit.
            bool starts_list = outline->name.data[items[i].start - 1] == '<' ||
                               outline->name.data[items[i].start - 1] == '(';
            if (starts_list)
                fits = items[queue.items[next]].shown;
            if (fits)
                fits = try_revealing(outline, i);
            if (is_visible(&items[i]))
                VEC_PUSH(&queue, i);
        }
    }
    VEC_FREE(&queue);
}

static bool shows_last_difference(const struct outline *outline, const size_t *differences,
                                  size_t count)
{
    return !count || outline->arguments.items[argument_at(outline, differences[count - 1])].shown;
}

// The name without its inline namespaces, or null if even that does not fit.
static const char *fit_whole(str name, size_t width, struct arena *arena)
{
    struct buffer text = {0};
    for (str rest = name; rest.length && text.length <= width * MAX_BYTES_PER_COLUMN;) {
        size_t end = MIN(str_find(rest, "::"), rest.length);
        buffer_append(&text, str_take(rest, end + strlen("::")));
        rest = str_drop(rest, end + strlen("::"));
        rest = str_drop(rest, inline_namespace_length(rest));
    }
    bool fits = text.length <= width * MAX_BYTES_PER_COLUMN && width_of(buffer_str(&text)) <= width;
    const char *whole = NULL;
    if (fits)
        whole = arena_copy(arena, buffer_str(&text));
    buffer_free(&text);
    return whole;
}

const char *outline_fit(str name, const size_t *differences, size_t count, size_t width,
                        struct arena *arena)
{
    const char *whole = fit_whole(name, width, arena);
    if (whole)
        return whole;
    struct outline outline = {.name = name, .width = width};
    parse(&outline);
    outline.arguments.items[0].shown = true;

    bool fits = false;
    for (;; outline.detail++) {
        fits = render(&outline);
        if (fits)
            reveal_differences(&outline, differences, count);
        if (outline.detail == DETAIL_BARE ||
            (fits && shows_last_difference(&outline, differences, count)))
            break;
    }
    if (fits)
        reveal_by_level(&outline);
    // The root is drawn whole even if it does not fit, so that both its ends can be kept.
    if (!fits)
        outline.width = name.length;
    render(&outline);
    const char *result = shorten_middle(buffer_str(&outline.text), width, arena);
    VEC_FREE(&outline.arguments);
    buffer_free(&outline.text);
    return result;
}
