// A name is a tree of arguments: each is text around bracketed lists of further arguments.
//
//     ck::Tuple<ck::Sequence<4, 64>, int>::At<0>
//
// At first only the root shows: ck::Tuple<…>::At<…>. Then arguments are revealed one by one for as
// long as the result fits: those that tell this name from its neighbours, then the rest, level by
// level. Revealed arguments drop their namespaces.
#include "common/report/outline.h"

#include "common/base/buffer.h"
#include "common/base/path.h"
#include "common/base/vec.h"
#include "common/report/shorten.h"
#include "common/report/width.h"
#include "common/symbols/cxx_name.h"

#define NONE UINT32_MAX

enum {
    DEPTH_LIMIT = 200, // deeper brackets are treated as text
    VERSION_DIGITS = 6,
};

struct argument {
    size_t start, end;
    uint32_t parent, first_child, next_sibling;
    bool shown;
    bool leads_to_shown; // it is hidden, but something inside it is not
};

// How much of the root is shown.
enum detail {
    DETAIL_FULL,
    DETAIL_UNQUALIFIED,
    DETAIL_BARE, // nor any parameter list that has nothing to show
};

struct outline {
    str name;
    VEC(struct argument) arguments; // in order of start
    enum detail detail;
    size_t width;
    struct buffer text;
};

static uint32_t begin_argument(struct outline *outline, size_t start, uint32_t parent,
                               uint32_t previous)
{
    uint32_t index = (uint32_t)outline->arguments.count;
    VEC_PUSH(&outline->arguments,
             (struct argument){start, outline->name.length, parent, NONE, NONE, false, false});
    if (previous != NONE)
        outline->arguments.items[previous].next_sibling = index;
    else if (parent != NONE)
        outline->arguments.items[parent].first_child = index;
    return index;
}

static void parse(struct outline *outline)
{
    struct level {
        uint32_t argument, last_child;
        char closer;
    } levels[DEPTH_LIMIT] = {{begin_argument(outline, 0, NONE, NONE), NONE, 0}}, *top = levels;
    str name = outline->name;
    for (size_t at = 0; at < name.length; at++) {
        size_t atom = cxx_name_atom_length(name, at);
        char c = name.data[at];
        // A '<' that was a comparison is closed by the parenthesis around it.
        while (c == ')' && !atom && top->closer == '>')
            outline->arguments.items[(top--)->argument].end = at;

        bool opens = (c == '<' || c == '(') && top < levels + DEPTH_LIMIT - 1;
        if (atom) {
            at += atom - 1;
        } else if (top > levels && (c == top->closer || c == ',')) {
            outline->arguments.items[top->argument].end = at;
            if (c == ',') {
                size_t start = at + 1 + str_starts(str_drop(name, at + 1), " ");
                top[-1].last_child =
                    begin_argument(outline, start, top[-1].argument, top[-1].last_child);
                *top = (struct level){top[-1].last_child, NONE, top->closer};
            } else {
                top--;
            }
        } else if (opens) {
            top->last_child = begin_argument(outline, at + 1, top->argument, top->last_child);
            top[1] = (struct level){top->last_child, NONE, c == '<' ? '>' : ')'};
            top++;
        }
    }
}

static void put_gap(struct outline *outline)
{
    if (!str_ends(buffer_str(&outline->text), "…"))
        buffer_puts(&outline->text, "…");
}

// "(lambda at /long/path/file.hpp:3:4)" becomes "(lambda at file.hpp:3:4)".
static void put_atom(struct outline *outline, str atom)
{
    size_t at = atom.data[0] == '(' ? str_find(atom, " at ") : STR_NOT_FOUND;
    buffer_append(&outline->text, at == STR_NOT_FOUND ? atom : str_take(atom, at + strlen(" at ")));
    if (at != STR_NOT_FOUND)
        buffer_append(&outline->text, path_name(str_drop(atom, at + strlen(" at "))));
}

// The length, with its "::", of the namespace that `text` starts with, if that is one in which a
// library keeps its version and which no source spells: CUB_300001_SM_800, __1. Otherwise 0.
static size_t inline_namespace_length(str text)
{
    size_t length = 0, digits = 0;
    for (; length < text.length && char_is_word(text.data[length]); length++)
        digits += char_is_digit(text.data[length]);
    str word = str_take(text, length);
    bool is_numbered = digits && length == digits + strlen("__") && str_starts(word, "__");
    bool has_version =
        digits >= VERSION_DIGITS && (str_contains(word, "_SM_") || str_ends(word, "_NS"));
    return (is_numbered || has_version || str_is(word, "__cxx11")) &&
                   str_starts(str_drop(text, length), "::")
               ? length + strlen("::")
               : 0;
}

static void put_text(struct outline *outline, size_t start, size_t end, bool qualified)
{
    struct buffer *text = &outline->text;
    size_t word_start = text->length;
    for (size_t at = start; at < end; at++) {
        str rest = str_drop(str_take(outline->name, end), at);
        size_t atom = MIN(cxx_name_atom_length(outline->name, at), rest.length);
        size_t unwritten =
            str_ends(str_take(outline->name, at), "::") ? inline_namespace_length(rest) : 0;
        if (unwritten) {
            at += unwritten - 1;
        } else if (atom) {
            put_atom(outline, str_take(rest, atom));
            at += atom - 1;
            word_start = str_starts(rest, "(anonymous namespace)") ? word_start : text->length;
        } else if (!qualified && text->length > word_start && str_starts(rest, "::")) {
            text->length = word_start;
            at++;
        } else {
            buffer_putc(text, rest.data[0]);
            bool is_word = char_is_word(rest.data[0]) || (unsigned char)rest.data[0] >= 0x80;
            word_start = is_word ? word_start : text->length;
        }
    }
}

static bool is_visible(const struct argument *argument)
{
    return argument->shown || argument->leads_to_shown;
}

static bool is_too_long(const struct outline *outline)
{
    return outline->text.length > outline->width * 4;
}

static void put_argument(struct outline *outline, uint32_t index)
{
    const struct argument *items = outline->arguments.items, *argument = &items[index];
    bool qualified = index == 0 && outline->detail == DETAIL_FULL;
    size_t at = argument->start;
    if (!argument->shown && argument->end > argument->start)
        put_gap(outline);
    if (!is_visible(argument))
        return;
    for (uint32_t i = argument->first_child, previous = NONE; i != NONE && !is_too_long(outline);
         previous = i, i = items[i].next_sibling) {
        bool follows_comma = previous != NONE && outline->name.data[at] == ',';
        // Hidden neighbours share one gap.
        if (argument->shown && (!follows_comma || items[i].shown || items[previous].shown))
            put_text(outline, at, items[i].start, qualified);
        if (argument->shown || is_visible(&items[i]))
            put_argument(outline, i);
        if (!argument->shown)
            put_gap(outline);
        at = items[i].end;
    }
    if (argument->shown)
        put_text(outline, at, argument->end, qualified);
}

static void erase_all(struct buffer *text, const char *part)
{
    size_t length = strlen(part);
    for (size_t at; (at = str_find(buffer_str(text), part)) != STR_NOT_FOUND;
         text->length -= length)
        memmove(text->data + at, text->data + at + length, text->length - at - length);
}

static bool draw(struct outline *outline)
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
    struct argument *items = outline->arguments.items;
    if (items[index].shown)
        return true;
    uint32_t known = items[index].parent;
    for (; !is_visible(&items[known]); known = items[known].parent)
        items[known].leads_to_shown = true;
    items[index].shown = true;
    if (draw(outline))
        return true;
    items[index].shown = false;
    for (uint32_t i = items[index].parent; i != known; i = items[i].parent)
        items[i].leads_to_shown = false;
    return false;
}

// The innermost argument that holds the offset. A number that is a prefix of another ends there.
static uint32_t argument_at(const struct outline *outline, size_t offset)
{
    const struct argument *items = outline->arguments.items;
    uint32_t found = 0;
    for (uint32_t i = items[0].first_child; i != NONE && items[i].start <= offset;) {
        bool holds = offset <= items[i].end;
        found = holds ? i : found;
        i = holds ? items[i].first_child : items[i].next_sibling;
    }
    return found;
}

static void reveal_differences(struct outline *outline, const size_t *differences, size_t count)
{
    // The last difference is the one from the name that is most like this one.
    for (size_t i = count; i-- > 0;)
        try_revealing(outline, argument_at(outline, differences[i]));
    // "64" says more inside the Sequence that holds it.
    for (size_t i = count; i-- > 0;) {
        const struct argument *argument =
            &outline->arguments.items[argument_at(outline, differences[i])];
        if (argument->shown && argument->parent != NONE)
            try_revealing(outline, argument->parent);
        // So does "(Layout)1" with its type.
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
        const struct argument *items = outline->arguments.items;
        bool fits = items[queue.items[next]].shown;
        for (uint32_t i = items[queue.items[next]].first_child; i != NONE;
             i = items[i].next_sibling) {
            // Within one list, nothing is revealed past the first argument that does not fit.
            bool starts_list = outline->name.data[items[i].start - 1] == '<' ||
                               outline->name.data[items[i].start - 1] == '(';
            fits = starts_list ? items[queue.items[next]].shown : fits;
            fits = fits && try_revealing(outline, i);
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

// The name without its inline namespaces, which may then be short enough.
static const char *fit_whole(str name, size_t width, struct arena *arena)
{
    struct buffer text = {0};
    for (str rest = name; rest.length && text.length <= width * 4;) {
        size_t end = MIN(str_find(rest, "::"), rest.length);
        buffer_append(&text, str_take(rest, end + strlen("::")));
        rest = str_drop(rest, end + strlen("::"));
        rest = str_drop(rest, inline_namespace_length(rest));
    }
    bool fits = text.length <= width * 4 && width_of(buffer_str(&text)) <= width;
    const char *whole = fits ? arena_copy(arena, buffer_str(&text)) : NULL;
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
        fits = draw(&outline);
        if (fits)
            reveal_differences(&outline, differences, count);
        if (outline.detail == DETAIL_BARE ||
            (fits && shows_last_difference(&outline, differences, count)))
            break;
    }
    if (fits)
        reveal_by_level(&outline);
    // The root is drawn whole even if it does not fit, so that both its ends can be kept.
    outline.width = fits ? width : name.length;
    draw(&outline);
    const char *result = shorten_middle(buffer_str(&outline.text), width, arena);
    VEC_FREE(&outline.arguments);
    buffer_free(&outline.text);
    return result;
}
