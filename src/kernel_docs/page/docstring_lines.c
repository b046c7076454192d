#include "kernel_docs/page/docstring_lines.h"

#include "common/base/buffer.h"
#include "common/base/utf8.h"
#include "common/base/vec.h"

enum {
    NO_BREAK_SPACE = 0xA0,
    TAB_WIDTH = 4,
    MAX_TITLE_LENGTH = 30,
};

static struct docstring_line line_of(str raw, struct arena *arena)
{
    struct buffer text = {0};
    while (raw.length) {
        uint32_t character = utf8_next(&raw);
        if (character == '\t')
            buffer_repeat(&text, " ", TAB_WIDTH - text.length % TAB_WIDTH);
        else
            utf8_append(&text, character == NO_BREAK_SPACE ? ' ' : character);
    }
    const char *spaced = buffer_finish(&text, arena);
    return (struct docstring_line){str_trim(str_from(spaced)), strspn(spaced, " ")};
}

// A docstring's first line follows the quotes, so it is given the indentation of the other lines.
struct docstring_lines lines_of(const char *text, struct arena *arena)
{
    VEC(struct docstring_line) lines = {0};
    for (str rest = str_from(text); rest.length;)
        ARENA_PUSH(arena, &lines, line_of(str_next(&rest, '\n'), arena));
    if (!lines.count)
        return (struct docstring_lines){0};
    size_t min_indent =
        lines_min_indent((struct docstring_lines){lines.items + 1, lines.items + lines.count});
    if (!lines.items[0].indent && min_indent != SIZE_MAX)
        lines.items[0].indent = min_indent;
    return (struct docstring_lines){lines.items, lines.items + lines.count};
}

void lines_skip_blanks(struct docstring_lines *rest)
{
    while (rest->first != rest->end && line_is_blank(rest->first))
        rest->first++;
}

size_t lines_min_indent(struct docstring_lines lines)
{
    size_t min_indent = SIZE_MAX;
    for (const struct docstring_line *line = lines.first; line != lines.end; line++)
        if (!line_is_blank(line))
            min_indent = MIN(min_indent, line->indent);
    return min_indent;
}

struct docstring_lines lines_take_indented(struct docstring_lines *rest, size_t indent)
{
    struct docstring_lines block = {rest->first, rest->first + 1};
    for (const struct docstring_line *line = block.end;
         line != rest->end && (line_is_blank(line) || line->indent > indent); line++)
        if (!line_is_blank(line))
            block.end = line + 1;
    rest->first = block.end;
    return block;
}

str lines_join(struct docstring_lines lines, str start, struct arena *arena)
{
    struct buffer text = {0};
    buffer_append(&text, start);
    for (const struct docstring_line *line = lines.first + 1; line < lines.end; line++)
        if (!line_is_blank(line))
            buffer_printf(&text, " %.*s", STR_ARG(line->text));
    return str_trim(str_from(buffer_finish(&text, arena)));
}

static bool looks_like_code(const struct docstring_line *line)
{
    return line_is_preformatted(line) || str_starts(line->text, "#") ||
           str_starts(line->text, "def ") || str_starts(line->text, "import ") ||
           (str_starts(line->text, "from ") && str_contains(line->text, " import "));
}

// Two or more letters, and at most one punctuation mark after them.
static bool is_plain_word(str word)
{
    size_t letters = strspn(word.data, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ'-");
    if (letters < 2)
        return false;
    return letters >= word.length ||
           (letters + 1 == word.length && strchr(".,;:", word.data[letters]));
}

// Prose has at least three plain words, and they are at least 60% of the words outside backticks.
bool lines_are_prose(struct docstring_lines lines)
{
    size_t words = 0, plain = 0;
    bool in_code = false;
    for (const struct docstring_line *line = lines.first; line != lines.end; line++) {
        if (looks_like_code(line))
            return false;
        for (str rest = line->text; rest.length;) {
            str word = str_next(&rest, ' ');
            bool was_in_code = in_code;
            for (size_t i = 0; i < word.length; i++)
                if (word.data[i] == '`' && word.data[i + 1] != '`')
                    in_code = !in_code;
            if (was_in_code || str_contains(word, "`"))
                continue;
            words++;
            if (is_plain_word(word))
                plain++;
        }
    }
    return plain >= 3 && 10 * plain >= 6 * words;
}

bool lines_begin_section(struct docstring_lines lines)
{
    str text = lines.first->text;
    if (lines.first + 1 != lines.end && line_is_rule(lines.first + 1) &&
        text.length <= MAX_TITLE_LENGTH)
        return true;
    if (!str_cut_suffix(&text, ":"))
        return false;
    str_cut_suffix(&text, ":");
    str_cut_suffix(&text, "s");
    return STR_IS_ANY(text, "Arg", "Argument", "Parameter", "Param", "Input", "Keyword Arg",
                      "Other Parameter", "Attribute", "Return", "Output", "Yield", "Raise", "Note",
                      "Warning", "Example", "Usage", "Shape");
}

bool line_is_rule(const struct docstring_line *line)
{
    return line->text.length >= 3 && strspn(line->text.data, "-=~") >= line->text.length;
}

bool line_is_preformatted(const struct docstring_line *line)
{
    return str_contains(line->text, "   ") || str_starts(line->text, "|") ||
           str_starts(line->text, "+-") || line_is_rule(line);
}

bool line_cut_bullet(str *text)
{
    return str_cut_prefix(text, "- ") || str_cut_prefix(text, "* ") || str_cut_prefix(text, "• ");
}

bool line_cut_number(str *text)
{
    size_t digits = strspn(text->data, "0123456789");
    bool is_numbered =
        digits && digits <= 2 && STR_IS_ANY(str_take(str_drop(*text, digits), 2), ". ", ") ");
    if (is_numbered)
        *text = str_drop(*text, digits + 2);
    return is_numbered;
}

bool line_cut_tag(str *text, str *tag)
{
    str rest = *text;
    if (!str_cut_prefix(&rest, ":") && !str_cut_prefix(&rest, "@") && !str_cut_prefix(&rest, "\\"))
        return false;
    *tag = str_take(rest, strspn(rest.data, "abcdefghijklmnopqrstuvwxyz"));
    if (!STR_IS_ANY(*tag, "param", "tparam", "type", "return", "returns", "rtype", "raises",
                    "throws", "note", "warning", "see", "brief", "details"))
        return false;
    rest = str_drop(rest, tag->length);
    // Doxygen's "[in]".
    if (str_starts(rest, "["))
        str_next(&rest, ']');
    str_cut_prefix(&rest, ":");
    *text = str_trim(rest);
    return true;
}

bool line_is_list_item(str text)
{
    str tag;
    return line_cut_number(&text) || line_cut_tag(&text, &tag) || line_cut_bullet(&text);
}

bool line_split_entry(str text, str *name, str *rest)
{
    size_t length = 0;
    // Several names may share an entry: "a, b" or "a / b".
    while (length < text.length) {
        str left = str_drop(text, length);
        char c = left.data[0];
        if (length && str_starts(left, ", "))
            length += strlen(", ");
        else if (length && str_starts(left, " / "))
            length += strlen(" / ");
        else if (char_is_word(c) || strchr("*.,", c) || (length && c == '/'))
            length++;
        else
            break;
    }
    *name = str_take(text, length);
    *rest = str_trim(str_drop(text, length));
    return length && (str_starts(*rest, ": ") || str_is(*rest, ":") ||
                      (str_starts(*rest, "(") && str_contains(*rest, "):")) ||
                      (str_starts(*rest, "[") && str_contains(*rest, "]:")));
}
