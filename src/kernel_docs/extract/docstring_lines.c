#include "kernel_docs/extract/docstring_lines.h"

#include "common/base/utf8.h"

enum {
    NO_BREAK_SPACE = 0xA0,
    TAB_WIDTH = 4,
    MAX_TITLE_LENGTH = 30,
};

static struct line line_of(str raw, struct arena *arena)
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
    return (struct line){str_trim(str_from(spaced)), strspn(spaced, " ")};
}

// A docstring's first line follows its quotes, so its indentation says nothing.
struct lines lines_of(const char *text, struct arena *arena)
{
    VEC(struct line) lines = {0};
    for (str rest = str_from(text); rest.length;)
        ARENA_PUSH(arena, &lines, line_of(str_next(&rest, '\n'), arena));
    if (!lines.count)
        return (struct lines){0};
    size_t least = lines_least_indent((struct lines){lines.items + 1, lines.items + lines.count});
    if (!lines.items[0].indent && least != SIZE_MAX)
        lines.items[0].indent = least;
    return (struct lines){lines.items, lines.items + lines.count};
}

void lines_skip_blanks(struct lines *rest)
{
    while (rest->first != rest->end && line_is_blank(rest->first))
        rest->first++;
}

size_t lines_least_indent(struct lines lines)
{
    size_t least = SIZE_MAX;
    for (const struct line *line = lines.first; line != lines.end; line++)
        least = line_is_blank(line) ? least : MIN(least, line->indent);
    return least;
}

struct lines lines_take_indented(struct lines *rest, size_t indent)
{
    struct lines block = {rest->first, rest->first + 1};
    for (const struct line *line = block.end;
         line != rest->end && (line_is_blank(line) || line->indent > indent); line++)
        block.end = line_is_blank(line) ? block.end : line + 1;
    rest->first = block.end;
    return block;
}

str lines_join(struct lines lines, str start, struct arena *arena)
{
    struct buffer text = {0};
    buffer_append(&text, start);
    for (const struct line *line = lines.first + 1; line < lines.end; line++)
        buffer_printf(&text, "%s%.*s", line_is_blank(line) ? "" : " ", STR_ARG(line->text));
    return str_trim(str_from(buffer_finish(&text, arena)));
}

// Most of its words are plain ones, once what is marked as code is left out.
bool lines_are_prose(struct lines lines)
{
    size_t words = 0, plain = 0;
    bool in_code = false;
    for (const struct line *line = lines.first; line != lines.end; line++) {
        if (line_is_laid_out(line) || str_starts(line->text, "#") ||
            str_starts(line->text, "def ") || str_starts(line->text, "import ") ||
            (str_starts(line->text, "from ") && str_contains(line->text, " import ")))
            return false;
        for (str rest = line->text; rest.length;) {
            str word = str_next(&rest, ' ');
            bool was_in_code = in_code;
            for (size_t i = 0; i < word.length; i++)
                in_code ^= word.data[i] == '`' && word.data[i + 1] != '`';
            if (was_in_code || str_contains(word, "`"))
                continue;
            size_t letters =
                strspn(word.data, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ'-");
            words++;
            plain +=
                letters > 1 && (letters >= word.length ||
                                (letters + 1 == word.length && strchr(".,;:", word.data[letters])));
        }
    }
    return plain >= 3 && 10 * plain >= 6 * words;
}

bool lines_begin_section(struct lines lines)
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

bool line_is_rule(const struct line *line)
{
    return line->text.length >= 3 && strspn(line->text.data, "-=~") >= line->text.length;
}

bool line_is_laid_out(const struct line *line)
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
    *text = str_drop(*text, is_numbered ? digits + 2 : 0);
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
    *text = str_trim(str_drop(rest, str_starts(rest, ":")));
    return true;
}

bool line_is_listed(str text)
{
    str tag;
    return line_cut_number(&text) || line_cut_tag(&text, &tag) || line_cut_bullet(&text);
}

bool line_split_entry(str text, str *name, str *rest)
{
    size_t length = 0;
    // Several names may share one: "a, b" or "a / b".
    while (length < text.length) {
        str left = str_drop(text, length);
        if (length && (str_starts(left, ", ") || str_starts(left, " / ")))
            length += left.data[0] == ',' ? strlen(", ") : strlen(" / ");
        else if (char_is_word(left.data[0]) || strchr(length ? "*.,/" : "*.,", left.data[0]))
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
