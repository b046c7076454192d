#include "kernel_docs/extract/docstring.h"

#include "common/base/utf8.h"
#include "kernel_docs/extract/docstring_lines.h"

enum {
    MAX_SUMMARY_LENGTH = 160, // bytes
    DEEPEST = 3,
};

static const char *prose_of(struct article *article, struct lines lines, str start)
{
    return docstring_prose(article, lines_join(lines, start, &article->arena));
}

static bool is_entry(const struct line *line)
{
    str name, rest;
    return line_split_entry(line->text, &name, &rest);
}

static void write_code(struct article *article, const char *language, struct lines lines)
{
    size_t least = lines_least_indent(lines);
    if (least == SIZE_MAX)
        return;
    lines_skip_blanks(&lines);
    while (line_is_blank(lines.end - 1))
        lines.end--;
    struct buffer code = {0};
    for (const struct line *line = lines.first; line != lines.end; line++)
        buffer_printf(&code, "%*s%.*s\n", line_is_blank(line) ? 0 : (int)(line->indent - least), "",
                      STR_ARG(line->text));
    article_code_block(article, language, buffer_finish(&code, &article->arena));
}

// Takes the lines up to the next that begins something else.
static struct lines take_run(struct lines *rest, bool has_entries)
{
    struct lines run = {rest->first, NULL};
    do
        run.end = ++rest->first;
    while (run.end != rest->end && !line_is_blank(run.end) && !line_is_listed(run.end->text) &&
           !(has_entries && run.end->indent <= run.first->indent && is_entry(run.end)));
    return run;
}

static const char *entry_prose(struct article *article, struct lines item, str name, str after)
{
    return arena_printf(&article->arena, "%s%s%s",
                        article_code(article, arena_copy(&article->arena, name)),
                        str_starts(after, ":") ? "" : " ", prose_of(article, item, after));
}

// "@param name text", ":param type name: text", or "@return text".
static const char *tagged_prose(struct article *article, struct lines item, str tag, str text)
{
    if (!STR_IS_ANY(tag, "param", "tparam", "type"))
        return arena_printf(&article->arena, "%c%.*s: %s", tag.data[0] - 'a' + 'A',
                            STR_ARG(str_drop(tag, 1)), prose_of(article, item, text));
    str name = str_next(&text, item.first->text.data[0] == ':' ? ':' : ' ');
    size_t space = str_find_last(name, " ");
    const char *type = space == STR_NOT_FOUND
                           ? ""
                           : arena_printf(&article->arena, "(%.*s)", (int)space, name.data);
    return entry_prose(
        article, item, str_drop(name, space + 1),
        str_from(arena_printf(&article->arena, "%s: %.*s", type, STR_ARG(str_trim(text)))));
}

static const char *item_prose(struct article *article, struct lines item, bool has_entries)
{
    str start = item.first->text, name, after;
    if (line_cut_tag(&start, &name))
        return tagged_prose(article, item, name, start);
    (void)(line_cut_bullet(&start) || line_cut_number(&start));
    // MkDocs' "!!! note".
    if (str_cut_prefix(&start, "!!! "))
        return prose_of(article, item,
                        str_from(arena_printf(&article->arena, "%.*s:", STR_ARG(start))));
    if (!has_entries || !line_split_entry(start, &name, &after))
        return prose_of(article, item, start);
    // NumPy's first line has the type alone.
    if (str_starts(str_drop(start, name.length), " : ") && item.end - item.first > 1)
        after = str_from(
            arena_printf(&article->arena, "(%.*s):", STR_ARG(str_trim(str_drop(after, 1)))));
    return entry_prose(article, item, name, after);
}

static void write_item(struct article *article, struct lines *rest, bool has_entries)
{
    struct lines item = lines_take_indented(rest, rest->first->indent),
                 first = take_run(&item, false);
    // An item that is no entry may have entries below it.
    for (const struct line *line = first.end - 1;
         line > first.first && has_entries && !is_entry(first.first); line--)
        if (is_entry(line))
            item.first = first.end = line;
    str start = first.first->text;
    if (line_cut_number(&start))
        article_numbered_item(article, (int)strtol(first.first->text.data, NULL, 10),
                              item_prose(article, first, has_entries));
    else
        article_item(article, "%s", item_prose(article, first, has_entries));
    for (lines_skip_blanks(&item); item.first != item.end; lines_skip_blanks(&item))
        article_inner_item(article, item_prose(article, take_run(&item, has_entries), has_entries));
}

// Entries with no title above them are known by coming in twos, with names in lower case.
static bool begins_entries(struct lines rest)
{
    const struct line *first = rest.first;
    if (!is_entry(first) ||
        (first->text.data[0] >= 'A' && first->text.data[0] <= 'Z' && first->text.data[1] >= 'a'))
        return false;
    lines_take_indented(&rest, first->indent);
    return rest.first != rest.end && rest.first->indent == first->indent && is_entry(rest.first);
}

// A line with no full stop that was ended early, and is followed by a capital, stands alone.
static bool is_cut_short(const struct line *line, const struct line *end)
{
    enum {
        LEEWAY = 8
    };
    size_t widest = 0;
    for (const struct line *later = line + 1;
         later != end && later - line < LEEWAY && !line_is_blank(later); later++)
        widest = MAX(widest, later->text.length);
    str next = line[1].text, word = str_next(&next, ' ');
    return char_is_word(line->text.data[line->text.length - 1]) && word.data[0] >= 'A' &&
           word.data[0] <= 'Z' && line->text.length + word.length + LEEWAY < widest;
}

static bool is_fence(const struct line *line)
{
    return str_starts(line->text, "```");
}

static bool goes_on(struct lines paragraph, struct lines rest, bool has_entries)
{
    const struct line *line = rest.first;
    if (line == rest.end || line_is_blank(line) || line->indent < paragraph.first->indent)
        return false;
    // A hanging indent, unless a colon announced a display.
    if (line->indent > line[-1].indent &&
        (str_ends(line[-1].text, ":") || str_ends(line[-1].text, ".") || line_is_laid_out(line)))
        return false;
    return line->indent >= line[-1].indent && !line_is_listed(line->text) &&
           !lines_begin_section(rest) && !is_cut_short(line - 1, rest.end) && !is_fence(line) &&
           !str_starts(line->text, ">>>") && !str_starts(line->text, ".. ") &&
           !(has_entries ? is_entry(line) : begins_entries(rest));
}

static void write_paragraph(struct article *article, struct lines *rest, bool has_entries)
{
    struct lines paragraph = {rest->first, rest->first};
    bool keeps_layout = false;
    do {
        keeps_layout |= line_is_laid_out(paragraph.end++);
        rest->first = paragraph.end;
    } while (goes_on(paragraph, *rest, has_entries));
    str start = paragraph.first->text, tag;
    line_cut_tag(&start, &tag);
    str text = lines_join(paragraph, start, &article->arena);
    if (keeps_layout)
        write_code(article, "text", paragraph);
    else if (text.length)
        article_paragraph(
            article, "%s",
            docstring_prose(article, str_take(text, text.length - str_ends(text, "::"))));
}

// A fenced block, or a session of ">>>" lines.
static void write_marked_code(struct article *article, struct lines *rest)
{
    bool is_fenced = is_fence(rest->first),
         is_python = !is_fenced || str_starts(rest->first->text, "```py");
    struct lines code = {rest->first += is_fenced, NULL};
    while (rest->first != rest->end && !(is_fenced ? is_fence : line_is_blank)(rest->first))
        rest->first++;
    code.end = rest->first;
    rest->first += rest->first != rest->end;
    write_code(article, is_python ? "python" : "text", code);
}

static void write_blocks(struct article *article, struct lines rest, bool has_entries, int depth);

// reStructuredText's ".. note:: text", with more indented below it.
static void write_directive(struct article *article, struct lines *rest, int depth)
{
    struct lines body = lines_take_indented(rest, rest->first->indent);
    str text = str_drop(body.first->text, strlen(".. ")), name = str_next(&text, ':');
    text = str_trim(str_drop(text, 1));
    if (STR_IS_ANY(name, "math", "code", "code-block")) {
        if (str_is(name, "math") && text.length)
            article_code_block(article, "text", arena_copy(&article->arena, text));
        write_code(article, str_is(text, "python") ? "python" : "text",
                   (struct lines){body.first + 1, body.end});
        return;
    }
    article_paragraph(article, "%s: %s", article_strong(article, docstring_prose(article, name)),
                      prose_of(article, take_run(&body, false), text));
    write_blocks(article, body, false, depth + 1);
}

static bool is_one_paragraph(struct lines lines)
{
    if (lines.first == lines.end || line_is_listed(lines.first->text) || is_entry(lines.first))
        return false;
    if (lines.end - lines.first == 1)
        return true;
    struct lines rest = {lines.first + 1, lines.end};
    while (goes_on(lines, rest, true) && !line_is_laid_out(rest.first))
        rest.first++;
    return rest.first == rest.end && !line_is_laid_out(lines.first) && !is_fence(lines.first) &&
           !str_starts(lines.first->text, ">>>") && !str_starts(lines.first->text, ".. ");
}

// Returns whether the lines that follow at the same indentation are the section's entries.
static bool write_section(struct article *article, struct lines *rest, int depth)
{
    str title = rest->first->text;
    size_t indent = rest->first->indent;
    while (str_cut_suffix(&title, ":"))
        continue;
    rest->first += rest->first + 1 != rest->end && line_is_rule(rest->first + 1);
    struct lines body = lines_take_indented(rest, indent);
    bool is_example = str_starts(title, "Example") || str_is(title, "Usage");
    bool has_entries = !is_example && !str_starts(title, "Note") && !str_starts(title, "Warning");
    body.first++;
    lines_skip_blanks(&body);
    const char *label = article_strong(article, docstring_prose(article, title));
    if (!is_example && is_one_paragraph(body)) {
        article_paragraph(article, "%s: %s", label, prose_of(article, body, body.first->text));
        return false;
    }
    article_paragraph(article, "%s", label);
    if (body.first == body.end)
        return has_entries;
    if (is_example && !is_fence(body.first))
        write_code(article, "python", body);
    else
        write_blocks(article, body, has_entries, depth + 1);
    return false;
}

static void write_indented(struct article *article, struct lines block, int depth)
{
    if (depth < DEEPEST &&
        (lines_are_prose(block) || (begins_entries(block) && !line_is_laid_out(block.first))))
        write_blocks(article, block, false, depth + 1);
    else
        write_code(article, "text", block);
}

static void write_blocks(struct article *article, struct lines rest, bool has_entries, int depth)
{
    size_t base = lines_least_indent(rest);
    for (lines_skip_blanks(&rest); rest.first != rest.end; lines_skip_blanks(&rest)) {
        str text = rest.first->text, after = text, tag;
        bool is_plain_tag = line_cut_tag(&after, &tag) && STR_IS_ANY(tag, "brief", "details");
        has_entries |= rest.first->indent == base && begins_entries(rest);
        if (is_fence(rest.first) || str_starts(text, ">>>"))
            write_marked_code(article, &rest);
        else if (str_starts(text, ".. ") && str_contains(text, "::") && depth < DEEPEST)
            write_directive(article, &rest, depth);
        else if (lines_begin_section(rest) && depth < DEEPEST)
            has_entries = write_section(article, &rest, depth);
        else if (!is_plain_tag && (line_is_listed(text) || (has_entries && is_entry(rest.first))))
            write_item(article, &rest, has_entries);
        else if (rest.first->indent > base)
            write_indented(article, lines_take_indented(&rest, base), depth);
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
    lines_skip_blanks(&lines);
    if (lines.first == lines.end || lines_begin_section(lines))
        return "";
    struct lines paragraph = take_run(&lines, false);
    str whole = lines_join(paragraph, paragraph.first->text, &article->arena);
    size_t stop = str_find(whole, ". ");
    bool is_abbreviation = stop != STR_NOT_FOUND && stop >= 2 && whole.data[stop - 2] == '.';
    whole = stop == STR_NOT_FOUND || is_abbreviation ? whole : str_take(whole, stop + 1);
    if (whole.length <= MAX_SUMMARY_LENGTH)
        return docstring_prose(article, whole);
    whole = utf8_take(whole, MAX_SUMMARY_LENGTH);
    return arena_printf(&article->arena, "%s …",
                        docstring_prose(article, str_take(whole, str_find_last(whole, " "))));
}
