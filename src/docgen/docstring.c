#include "docgen/docstring.h"

enum {
    TAB_WIDTH = 4,
    LONGEST_SUMMARY = 160, // bytes
    LONGEST_TITLE = 30,
    DEEPEST = 3,
};

struct line {
    str text; // trimmed
    size_t indent;
};

struct lines {
    const struct line *first, *end;
};

static struct line line_of(str raw, struct arena *arena)
{
    struct buffer text = {0};
    for (size_t i = 0; i < raw.length; i++) {
        if (raw.data[i] == '\t')
            buffer_repeat(&text, " ", TAB_WIDTH - text.length % TAB_WIDTH);
        else
            buffer_putc(&text, raw.data[i]);
    }
    const char *spaced = buffer_finish(&text, arena);
    return (struct line){str_trim(str_from(spaced)), strspn(spaced, " ")};
}

// A docstring's first line follows its quotes, so its indentation says nothing.
static struct lines lines_of(const char *text, struct arena *arena)
{
    VEC(struct line) lines = {0};
    size_t least = SIZE_MAX;
    for (str rest = str_from(text); rest.length;) {
        ARENA_PUSH(arena, &lines, line_of(str_next(&rest, '\n'), arena));
        least = lines.count > 1 && VEC_LAST(&lines)->text.length
                    ? MIN(least, VEC_LAST(&lines)->indent)
                    : least;
    }
    if (!lines.count)
        return (struct lines){0};
    if (!lines.items[0].indent && least != SIZE_MAX)
        lines.items[0].indent = least;
    return (struct lines){lines.items, lines.items + lines.count};
}

static bool is_blank(const struct line *line)
{
    return !line->text.length;
}

static void skip_blanks(struct lines *rest)
{
    while (rest->first != rest->end && is_blank(rest->first))
        rest->first++;
}

// `x`, ``x`` and :role:`x` are all code.
static void put_inline(struct article *article, struct buffer *out, str text)
{
    while (text.length) {
        str plain = str_take(text, str_find(text, "`")), rest = str_drop(text, plain.length);
        const char *fence = str_starts(rest, "``") ? "``" : "`";
        size_t length = str_find(str_drop(rest, strlen(fence)), fence);
        if (length == STR_NOT_FOUND) {
            buffer_append(out, text);
            return;
        }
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
}

// `start` takes the place of the first line.
static str joined(struct article *article, str start, struct lines lines)
{
    struct buffer text = {0};
    buffer_append(&text, start);
    for (const struct line *line = lines.first + 1; line < lines.end; line++)
        buffer_printf(&text, "%s%.*s", is_blank(line) ? "" : " ", STR_ARG(line->text));
    return str_trim(str_from(buffer_finish(&text, &article->arena)));
}

// Two stars around words make them bold. Those of "**kwargs" or "a ** b" have no such partner.
static const char *prose_of(struct article *article, str source)
{
    struct buffer prose = {0};
    put_inline(article, &prose, source);
    str text = str_from(buffer_finish(&prose, &article->arena));
    prose = (struct buffer){0};
    for (size_t start; (start = str_find(text, "**")) != STR_NOT_FOUND;) {
        str rest = str_drop(text, start + 2), inside = str_take(rest, str_find(rest, "**"));
        bool is_bold = (!start || text.data[start - 1] == ' ') && inside.length &&
                       inside.length < rest.length && char_is_word(inside.data[0]) &&
                       !strchr(" (,", inside.data[inside.length - 1]);
        buffer_append(&prose, str_take(text, is_bold ? start : start + 2));
        buffer_puts(&prose,
                    is_bold ? article_strong(article, arena_copy(&article->arena, inside)) : "");
        text = is_bold ? str_drop(rest, inside.length + 2) : rest;
    }
    buffer_append(&prose, text);
    return buffer_finish(&prose, &article->arena);
}

static void write_code(struct article *article, const char *language, struct lines lines)
{
    size_t least = SIZE_MAX;
    skip_blanks(&lines);
    while (lines.end != lines.first && is_blank(lines.end - 1))
        lines.end--;
    for (const struct line *line = lines.first; line != lines.end; line++)
        least = is_blank(line) ? least : MIN(least, line->indent);
    struct buffer code = {0};
    for (const struct line *line = lines.first; line != lines.end; line++)
        buffer_printf(&code, "%*s%.*s\n", is_blank(line) ? 0 : (int)(line->indent - least), "",
                      STR_ARG(line->text));
    if (least != SIZE_MAX)
        article_code_block(article, language, arena_copy(&article->arena, buffer_str(&code)));
    buffer_free(&code);
}

// Takes the first line, and those after it that are indented more than `indent`.
static struct lines take_indented(struct lines *rest, size_t indent)
{
    struct lines block = {rest->first, rest->first + 1};
    for (const struct line *line = block.end;
         line != rest->end && (is_blank(line) || line->indent > indent); line++)
        block.end = is_blank(line) ? block.end : line + 1;
    rest->first = block.end;
    return block;
}

static bool is_rule(const struct line *line)
{
    return line->text.length >= 3 && strspn(line->text.data, "-=~") >= line->text.length;
}

static bool cut_bullet(str *text)
{
    return str_cut_prefix(text, "- ") || str_cut_prefix(text, "* ") || str_cut_prefix(text, "• ");
}

static bool is_numbered(str text)
{
    size_t digits = strspn(text.data, "0123456789");
    return digits && digits <= 2 && STR_IS_ANY(str_take(str_drop(text, digits), 2), ". ", ") ");
}

// "name: text", "name (type): text", "name : type", ":param name: text" or "@param name text".
static bool split_entry(str line, str *name, str *rest)
{
    bool is_tag = str_cut_prefix(&line, "@param ") || str_cut_prefix(&line, "\\param ");
    str_cut_prefix(&line, ":param ");
    size_t length = 0;
    while (length < line.length &&
           (char_is_word(line.data[length]) || strchr("*.,", line.data[length]) ||
            (line.data[length] == ' ' && length && line.data[length - 1] == ',')))
        length++;
    *name = str_take(line, length);
    *rest = str_trim(str_drop(line, length));
    return length && (is_tag || str_starts(*rest, ":") ||
                      (str_starts(*rest, "(") && str_contains(*rest, "):")) ||
                      (str_starts(*rest, "[") && str_contains(*rest, "]:")));
}

static bool is_field(str line)
{
    return str_starts(line, ":param ") || str_starts(line, ":return") ||
           str_starts(line, ":raises") || str_starts(line, ":rtype") ||
           str_starts(line, ":type ") || str_starts(line, "@param ") ||
           str_starts(line, "\\param ") || str_starts(line, "@return");
}

static bool is_title(struct lines rest)
{
    str text = rest.first->text;
    if (rest.first + 1 != rest.end && is_rule(rest.first + 1) && text.length <= LONGEST_TITLE)
        return true;
    return str_cut_suffix(&text, ":") &&
           STR_IS_ANY(text, "Args", "Arguments", "Parameters", "Params", "Inputs", "Input",
                      "Keyword Args", "Other Parameters", "Attributes", "Return", "Returns",
                      "Outputs", "Output", "Yields", "Raises", "Note", "Notes", "Example",
                      "Examples", "Example:", "Examples:", "Usage", "Shape", "Shapes");
}

static bool is_listed(str line)
{
    return is_numbered(line) || is_field(line) || cut_bullet(&line);
}

// Takes the lines up to the next that begins something else.
static struct lines take_run(struct lines *rest, bool has_entries)
{
    struct lines run = {rest->first, NULL};
    str name, after;
    do
        run.end = ++rest->first;
    while (run.end != rest->end && !is_blank(run.end) && !is_listed(run.end->text) &&
           !(has_entries && run.end->indent <= run.first->indent &&
             split_entry(run.end->text, &name, &after)));
    return run;
}

static const char *item_prose(struct article *article, struct lines item, bool has_entries)
{
    str start = item.first->text, name, after;
    bool is_tagged = !cut_bullet(&start) && is_field(start);
    if (!(has_entries || is_tagged) || !split_entry(start, &name, &after)) {
        // MkDocs' "!!! note".
        if (str_cut_prefix(&start, "!!! "))
            start = str_from(arena_printf(&article->arena, "%.*s:", STR_ARG(start)));
        return prose_of(article, joined(article, str_drop(start, is_tagged), item));
    }
    // NumPy's first line has the type alone.
    if (str_starts(str_drop(start, name.length), " : ") && item.end - item.first > 1)
        after = str_from(
            arena_printf(&article->arena, "(%.*s):", STR_ARG(str_trim(str_drop(after, 1)))));
    return arena_printf(
        &article->arena, "%s%s%s", article_code(article, arena_copy(&article->arena, name)),
        str_starts(after, ":") ? "" : " ", prose_of(article, joined(article, after, item)));
}

static void write_item(struct article *article, struct lines *rest, bool has_entries)
{
    struct lines item = take_indented(rest, rest->first->indent), first = take_run(&item, false);
    str name, after;
    // An item that is no entry may have entries below it.
    for (const struct line *line = first.end - 1;
         line > first.first && has_entries && !split_entry(first.first->text, &name, &after);
         line--)
        if (split_entry(line->text, &name, &after))
            item.first = first.end = line;
    article_item(article, "%s", item_prose(article, first, has_entries));
    for (skip_blanks(&item); item.first != item.end; skip_blanks(&item))
        article_inner_item(article, item_prose(article, take_run(&item, has_entries), has_entries));
}

// Lines that are padded, or have no words, are a table or a drawing.
static bool is_laid_out(const struct line *line)
{
    return str_contains(line->text, "   ") || str_starts(line->text, "|") ||
           str_starts(line->text, "+-") || is_rule(line);
}

// A line with no full stop that was ended early, and is followed by a capital, stands alone.
static bool is_cut_short(const struct line *line, const struct line *end)
{
    enum {
        LEEWAY = 8
    };
    size_t widest = 0;
    for (const struct line *later = line + 1;
         later != end && later - line < LEEWAY && !is_blank(later); later++)
        widest = MAX(widest, later->text.length);
    str next = line[1].text, word = str_next(&next, ' ');
    return char_is_word(line->text.data[line->text.length - 1]) && word.data[0] >= 'A' &&
           word.data[0] <= 'Z' && line->text.length + word.length + LEEWAY < widest;
}

static void write_paragraph(struct article *article, struct lines *rest, bool has_entries)
{
    struct lines paragraph = {rest->first, rest->first};
    bool keeps_layout = false;
    str name, after;
    do {
        keeps_layout |= is_laid_out(paragraph.end++);
        rest->first = paragraph.end;
    } while (rest->first != rest->end && !is_blank(rest->first) &&
             rest->first->indent == paragraph.first->indent && !is_listed(rest->first->text) &&
             !is_title(*rest) && !is_cut_short(rest->first - 1, rest->end) &&
             !str_starts(rest->first->text, "```") && !str_starts(rest->first->text, ">>>") &&
             !(has_entries && split_entry(rest->first->text, &name, &after)));
    str text = joined(article, paragraph.first->text, paragraph);
    str_cut_prefix(&text, "@brief ");
    if (keeps_layout)
        write_code(article, "text", paragraph);
    else
        article_paragraph(article, "%s",
                          prose_of(article, str_take(text, text.length - str_ends(text, "::"))));
}

static void write_fenced(struct article *article, struct lines *rest)
{
    bool is_python = str_starts(rest->first->text, "```py");
    struct lines code = {++rest->first, NULL};
    while (rest->first != rest->end && !str_starts(rest->first->text, "```"))
        rest->first++;
    code.end = rest->first;
    rest->first += rest->first != rest->end;
    write_code(article, is_python ? "python" : "text", code);
}

static void write_session(struct article *article, struct lines *rest)
{
    struct lines session = {rest->first, NULL};
    while (rest->first != rest->end && !is_blank(rest->first))
        rest->first++;
    session.end = rest->first;
    write_code(article, "python", session);
}

static void write_blocks(struct article *article, struct lines rest, bool has_entries, int depth);

static bool is_one_sentence(struct lines body)
{
    str name, after;
    return body.end - body.first == 1 && !is_listed(body.first->text) &&
           !split_entry(body.first->text, &name, &after);
}

// Returns whether the lines that follow at the same indentation are the section's entries.
static bool write_section(struct article *article, struct lines *rest, int depth)
{
    str title = rest->first->text;
    size_t indent = rest->first->indent;
    while (str_cut_suffix(&title, ":"))
        continue;

    rest->first += rest->first + 1 != rest->end && is_rule(rest->first + 1);
    struct lines body = take_indented(rest, indent);
    bool is_example = str_starts(title, "Example") || str_is(title, "Usage");
    bool has_entries = !is_example && !str_starts(title, "Note");
    body.first++;
    skip_blanks(&body);
    const char *label = article_strong(article, prose_of(article, title));
    if (has_entries && is_one_sentence(body)) {
        article_paragraph(article, "%s: %s", label,
                          prose_of(article, joined(article, body.first->text, body)));
        return false;
    }
    article_paragraph(article, "%s", label);
    if (body.first == body.end)
        return has_entries;
    if (is_example && !str_starts(body.first->text, "```"))
        write_code(article, "python", body);
    else
        write_blocks(article, body, has_entries, depth + 1);
    return false;
}

static void write_blocks(struct article *article, struct lines rest, bool has_entries, int depth)
{
    size_t base = SIZE_MAX;
    for (const struct line *line = rest.first; line != rest.end; line++)
        base = is_blank(line) ? base : MIN(base, line->indent);
    for (skip_blanks(&rest); rest.first != rest.end; skip_blanks(&rest)) {
        str text = rest.first->text, name, after;
        if (str_starts(text, "```"))
            write_fenced(article, &rest);
        else if (str_starts(text, ">>>"))
            write_session(article, &rest);
        else if (is_title(rest) && depth < DEEPEST)
            has_entries = write_section(article, &rest, depth);
        else if (is_listed(text) || (has_entries && split_entry(text, &name, &after)))
            write_item(article, &rest, has_entries);
        else if (rest.first->indent > base)
            write_code(article, "text", take_indented(&rest, base));
        else
            write_paragraph(article, &rest, has_entries);
    }
}

void docstring_write(struct article *article, const char *text)
{
    if (text)
        write_blocks(article, lines_of(text, &article->arena), false, 0);
}

const char *docstring_summary(struct article *article, const char *text)
{
    struct lines lines = lines_of(text ? text : "", &article->arena);
    skip_blanks(&lines);
    if (lines.first == lines.end || is_title(lines))
        return "";
    struct lines paragraph = {lines.first, lines.first};
    do
        lines.first = ++paragraph.end;
    while (lines.first != lines.end && !is_blank(lines.first) && !is_title(lines) &&
           !is_listed(lines.first->text));
    str whole = joined(article, paragraph.first->text, paragraph);
    size_t stop = str_find(whole, ". ");
    bool is_abbreviation = stop != STR_NOT_FOUND && stop >= 2 && whole.data[stop - 2] == '.';
    whole = stop == STR_NOT_FOUND || is_abbreviation ? whole : str_take(whole, stop + 1);
    if (whole.length <= LONGEST_SUMMARY)
        return prose_of(article, whole);
    whole = str_take(whole, LONGEST_SUMMARY);
    return arena_printf(&article->arena, "%s …",
                        prose_of(article, str_take(whole, str_find_last(whole, " "))));
}
