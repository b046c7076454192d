#include "kernel_docs/page/docstring.h"

#include "common/base/utf8.h"
#include "kernel_docs/page/docstring_lines.h"

enum {
    MAX_SUMMARY_LENGTH = 160, // bytes
    MAX_DEPTH = 3,            // of nested sections
};

// Drops a reStructuredText role, such as ":func:", from the end of `text`.
static str without_role(str text)
{
    str rest = text;
    if (!str_cut_suffix(&rest, ":"))
        return text;
    size_t colon = str_find_last(rest, ":");
    if (colon == STR_NOT_FOUND || str_contains(str_drop(rest, colon), " ") ||
        (colon && char_is_word(rest.data[colon - 1])))
        return text;
    return str_take(text, colon);
}

// `x`, ``x`` and :role:`x` are all code.
static void mark_code(struct article *article, struct buffer *out, str text)
{
    while (text.length) {
        str plain = str_take(text, str_find(text, "`"));
        str rest = str_drop(text, plain.length);
        const char *fence = str_starts(rest, "``") ? "``" : "`";
        rest = str_drop(rest, strlen(fence));
        size_t length = str_find(rest, fence);
        if (length == STR_NOT_FOUND)
            break;
        buffer_append(out, without_role(plain));
        buffer_puts(out,
                    article_code(article, arena_copy(&article->arena, str_take(rest, length))));
        text = str_drop(rest, length + strlen(fence));
    }
    buffer_append(out, text);
}

// "[label](address)". A link to one of the project's own Markdown pages keeps only its label.
static void mark_links(struct article *article, struct buffer *out, str text)
{
    for (size_t middle = str_find(text, "]("); middle != STR_NOT_FOUND;
         middle = str_find(text, "](")) {
        size_t start = str_find_last(str_take(text, middle), "[");
        str rest = str_drop(text, middle + 2);
        str address = str_take(rest, strcspn(rest.data, ") "));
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
        if (is_web)
            buffer_puts(out,
                        article_web_link(article, label, arena_copy(&article->arena, address)));
        else
            buffer_puts(out, label);
        text = str_drop(rest, address.length + 1);
    }
    buffer_append(out, text);
}

// "**text**". The stars in "**kwargs" and "a ** b" stay as they are.
static void mark_bold(struct article *article, struct buffer *out, str text)
{
    for (size_t start = str_find(text, "**"); start != STR_NOT_FOUND;
         start = str_find(text, "**")) {
        str rest = str_drop(text, start + 2);
        str inside = str_take(rest, str_find(rest, "**"));
        bool is_bold = (!start || text.data[start - 1] == ' ') && inside.length &&
                       inside.length < rest.length && char_is_word(inside.data[0]) &&
                       !strchr(" (,", inside.data[inside.length - 1]);
        if (is_bold) {
            buffer_append(out, str_take(text, start));
            buffer_puts(out, article_strong(article, arena_copy(&article->arena, inside)));
            text = str_drop(rest, inside.length + 2);
        } else {
            buffer_append(out, str_take(text, start + 2));
            text = rest;
        }
    }
    buffer_append(out, text);
}

// Turns inline code, links and bold text into the article's spans.
static const char *docstring_prose(struct article *article, str text)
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

static const char *prose_of(struct article *article, struct docstring_lines lines, str start)
{
    return docstring_prose(article, lines_join(lines, start, &article->arena));
}

static bool is_entry(const struct docstring_line *line)
{
    str name, rest;
    return line_split_entry(line->text, &name, &rest);
}

static void write_code(struct article *article, const char *language, struct docstring_lines lines)
{
    size_t min_indent = lines_min_indent(lines);
    if (min_indent == SIZE_MAX)
        return;
    lines_skip_blanks(&lines);
    while (line_is_blank(lines.end - 1))
        lines.end--;
    struct buffer code = {0};
    for (const struct docstring_line *line = lines.first; line != lines.end; line++) {
        if (!line_is_blank(line))
            buffer_repeat(&code, " ", line->indent - min_indent);
        buffer_printf(&code, "%.*s\n", STR_ARG(line->text));
    }
    article_code_block(article, language, buffer_finish(&code, &article->arena));
}

// Takes the first line and its continuation lines. With `has_entries`, "name: text" starts a new
// item.
static struct docstring_lines take_run(struct docstring_lines *rest, bool has_entries)
{
    struct docstring_lines run = {rest->first, rest->first + 1};
    for (; run.end != rest->end; run.end++) {
        if (line_is_blank(run.end) || line_is_list_item(run.end->text))
            break;
        if (has_entries && run.end->indent <= run.first->indent && is_entry(run.end))
            break;
    }
    rest->first = run.end;
    return run;
}

static const char *entry_prose(struct article *article, struct docstring_lines item, str name,
                               str after)
{
    return arena_printf(&article->arena, "%s%s%s",
                        article_code(article, arena_copy(&article->arena, name)),
                        str_starts(after, ":") ? "" : " ", prose_of(article, item, after));
}

// "@param name text", ":param type name: text", or "@return text".
static const char *tagged_prose(struct article *article, struct docstring_lines item, str tag,
                                str text)
{
    if (!STR_IS_ANY(tag, "param", "tparam", "type"))
        return arena_printf(&article->arena, "%c%.*s: %s", tag.data[0] - 'a' + 'A',
                            STR_ARG(str_drop(tag, 1)), prose_of(article, item, text));
    str name = str_next(&text, item.first->text.data[0] == ':' ? ':' : ' ');
    size_t space = str_find_last(name, " ");
    const char *type = "";
    if (space != STR_NOT_FOUND) {
        type = arena_printf(&article->arena, "(%.*s)", (int)space, name.data);
        name = str_drop(name, space + 1);
    }
    const char *after = arena_printf(&article->arena, "%s: %.*s", type, STR_ARG(str_trim(text)));
    return entry_prose(article, item, name, str_from(after));
}

static const char *item_prose(struct article *article, struct docstring_lines item,
                              bool has_entries)
{
    str start = item.first->text, name, after;
    if (line_cut_tag(&start, &name))
        return tagged_prose(article, item, name, start);
    if (!line_cut_bullet(&start))
        line_cut_number(&start);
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

static void write_item(struct article *article, struct docstring_lines *rest, bool has_entries)
{
    struct docstring_lines item = lines_take_indented(rest, rest->first->indent);
    struct docstring_lines first = take_run(&item, false);
    // An item that is not an entry may have entries below it.
    if (has_entries && !is_entry(first.first)) {
        const struct docstring_line *line = first.first + 1;
        while (line != first.end && !is_entry(line))
            line++;
        first.end = line;
        item.first = line;
    }
    str start = first.first->text;
    if (line_cut_number(&start))
        article_numbered_item(article, (int)strtol(first.first->text.data, NULL, 10),
                              item_prose(article, first, has_entries));
    else
        article_item(article, "%s", item_prose(article, first, has_entries));
    for (lines_skip_blanks(&item); item.first != item.end; lines_skip_blanks(&item))
        article_inner_item(article, item_prose(article, take_run(&item, has_entries), has_entries));
}

// Entries without a section title are recognized by two in a row, the first not capitalized.
static bool begins_entries(struct docstring_lines rest)
{
    const struct docstring_line *first = rest.first;
    if (!is_entry(first) ||
        (first->text.data[0] >= 'A' && first->text.data[0] <= 'Z' && first->text.data[1] >= 'a'))
        return false;
    lines_take_indented(&rest, first->indent);
    return rest.first != rest.end && rest.first->indent == first->indent && is_entry(rest.first);
}

// Whether a line ends its paragraph without a full stop: it is much shorter than the lines after
// it, and the next line starts with a capital.
static bool is_cut_short(const struct docstring_line *line, const struct docstring_line *end)
{
    enum {
        LEEWAY = 8
    };
    size_t widest = 0;
    for (const struct docstring_line *later = line + 1;
         later != end && later - line < LEEWAY && !line_is_blank(later); later++)
        widest = MAX(widest, later->text.length);
    str next = line[1].text;
    str word = str_next(&next, ' ');
    return char_is_word(line->text.data[line->text.length - 1]) && word.data[0] >= 'A' &&
           word.data[0] <= 'Z' && line->text.length + word.length + LEEWAY < widest;
}

static bool is_fence(const struct docstring_line *line)
{
    return str_starts(line->text, "```");
}

static bool starts_code_or_directive(const struct docstring_line *line)
{
    return is_fence(line) || str_starts(line->text, ">>>") || str_starts(line->text, ".. ");
}

// Whether the first line of `rest` belongs to `paragraph`.
static bool continues_paragraph(struct docstring_lines paragraph, struct docstring_lines rest,
                                bool has_entries)
{
    const struct docstring_line *line = rest.first;
    if (line == rest.end || line_is_blank(line) || line->indent < paragraph.first->indent)
        return false;
    // More indentation is a hanging indent, unless it follows a colon or a full stop, or is a
    // table.
    if (line->indent > line[-1].indent &&
        (str_ends(line[-1].text, ":") || str_ends(line[-1].text, ".") ||
         line_is_preformatted(line)))
        return false;
    if (line->indent < line[-1].indent || line_is_list_item(line->text) ||
        lines_begin_section(rest) || is_cut_short(line - 1, rest.end) ||
        starts_code_or_directive(line))
        return false;
    if (has_entries)
        return !is_entry(line);
    return !begins_entries(rest);
}

static void write_paragraph(struct article *article, struct docstring_lines *rest, bool has_entries)
{
    struct docstring_lines paragraph = {rest->first, rest->first};
    bool keeps_layout = false;
    do {
        keeps_layout |= line_is_preformatted(paragraph.end);
        paragraph.end++;
        rest->first = paragraph.end;
    } while (continues_paragraph(paragraph, *rest, has_entries));
    str start = paragraph.first->text, tag;
    line_cut_tag(&start, &tag);
    str text = lines_join(paragraph, start, &article->arena);
    // reStructuredText's "::" shows as one colon.
    if (str_ends(text, "::"))
        text.length--;
    if (keeps_layout)
        write_code(article, "text", paragraph);
    else if (text.length)
        article_paragraph(article, "%s", docstring_prose(article, text));
}

// Takes the lines before the first one for which `is_end` is true, and drops that one.
static struct docstring_lines take_until(struct docstring_lines *rest,
                                         bool (*is_end)(const struct docstring_line *))
{
    struct docstring_lines taken = {rest->first, rest->first};
    while (taken.end != rest->end && !is_end(taken.end))
        taken.end++;
    rest->first = taken.end;
    if (rest->first != rest->end)
        rest->first++;
    return taken;
}

static void write_fenced_code(struct article *article, struct docstring_lines *rest)
{
    const char *language = str_starts(rest->first->text, "```py") ? "python" : "text";
    rest->first++;
    write_code(article, language, take_until(rest, is_fence));
}

static void write_blocks(struct article *article, struct docstring_lines rest, bool has_entries,
                         int depth);

// reStructuredText's ".. note:: text", with more indented below it.
static void write_directive(struct article *article, struct docstring_lines *rest, int depth)
{
    struct docstring_lines body = lines_take_indented(rest, rest->first->indent);
    str text = str_drop(body.first->text, strlen(".. "));
    str name = str_next(&text, ':');
    text = str_trim(str_drop(text, 1));
    if (STR_IS_ANY(name, "math", "code", "code-block")) {
        if (str_is(name, "math") && text.length)
            article_code_block(article, "text", arena_copy(&article->arena, text));
        write_code(article, str_is(text, "python") ? "python" : "text",
                   (struct docstring_lines){body.first + 1, body.end});
        return;
    }
    article_paragraph(article, "%s: %s", article_strong(article, docstring_prose(article, name)),
                      prose_of(article, take_run(&body, false), text));
    write_blocks(article, body, false, depth + 1);
}

static bool is_one_paragraph(struct docstring_lines lines)
{
    if (lines.first == lines.end || line_is_list_item(lines.first->text) || is_entry(lines.first))
        return false;
    if (lines.end - lines.first == 1)
        return true;
    struct docstring_lines rest = {lines.first + 1, lines.end};
    while (continues_paragraph(lines, rest, true) && !line_is_preformatted(rest.first))
        rest.first++;
    return rest.first == rest.end && !line_is_preformatted(lines.first) &&
           !starts_code_or_directive(lines.first);
}

// Returns whether the lines that follow at the same indentation are the section's entries.
static bool write_section(struct article *article, struct docstring_lines *rest, int depth)
{
    str title = rest->first->text;
    size_t indent = rest->first->indent;
    while (str_cut_suffix(&title, ":"))
        continue;
    if (rest->first + 1 != rest->end && line_is_rule(rest->first + 1))
        rest->first++;
    struct docstring_lines body = lines_take_indented(rest, indent);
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

static void write_indented(struct article *article, struct docstring_lines block, int depth)
{
    if (depth < MAX_DEPTH &&
        (lines_are_prose(block) || (begins_entries(block) && !line_is_preformatted(block.first))))
        write_blocks(article, block, false, depth + 1);
    else
        write_code(article, "text", block);
}

static void write_blocks(struct article *article, struct docstring_lines rest, bool has_entries,
                         int depth)
{
    size_t base = lines_min_indent(rest);
    for (lines_skip_blanks(&rest); rest.first != rest.end; lines_skip_blanks(&rest)) {
        str text = rest.first->text, after = text, tag;
        bool is_plain_tag = line_cut_tag(&after, &tag) && STR_IS_ANY(tag, "brief", "details");
        has_entries |= rest.first->indent == base && begins_entries(rest);
        if (is_fence(rest.first))
            write_fenced_code(article, &rest);
        else if (str_starts(text, ">>>"))
            write_code(article, "python", take_until(&rest, line_is_blank));
        else if (str_starts(text, ".. ") && str_contains(text, "::") && depth < MAX_DEPTH)
            write_directive(article, &rest, depth);
        else if (lines_begin_section(rest) && depth < MAX_DEPTH)
            has_entries = write_section(article, &rest, depth);
        else if (!is_plain_tag &&
                 (line_is_list_item(text) || (has_entries && is_entry(rest.first))))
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
    struct docstring_lines lines = lines_of(text_or(text, ""), &article->arena);
    lines_skip_blanks(&lines);
    if (lines.first == lines.end || lines_begin_section(lines))
        return "";
    struct docstring_lines paragraph = take_run(&lines, false);
    str summary = lines_join(paragraph, paragraph.first->text, &article->arena);
    size_t stop = str_find(summary, ". ");
    bool is_abbreviation = stop != STR_NOT_FOUND && stop >= 2 && summary.data[stop - 2] == '.';
    if (stop != STR_NOT_FOUND && !is_abbreviation)
        summary = str_take(summary, stop + 1);
    if (summary.length <= MAX_SUMMARY_LENGTH)
        return docstring_prose(article, summary);
    summary = utf8_take(summary, MAX_SUMMARY_LENGTH);
    return arena_printf(&article->arena, "%s …",
                        docstring_prose(article, str_take(summary, str_find_last(summary, " "))));
}
