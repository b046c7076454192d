// Splits a docstring into lines and classifies them, for docstring.c.
#pragma once

#include "common/base/arena.h"

struct docstring_line {
    str text; // trimmed
    size_t indent;
};

struct docstring_lines {
    const struct docstring_line *first, *end;
};

struct docstring_lines lines_of(const char *text, struct arena *arena);
void lines_skip_blanks(struct docstring_lines *rest);
size_t lines_min_indent(struct docstring_lines lines); // SIZE_MAX if all are blank

// Takes the first line, and those after it that are indented more than `indent`.
struct docstring_lines lines_take_indented(struct docstring_lines *rest, size_t indent);

// Joins the lines with spaces, using `start` instead of the first line.
str lines_join(struct docstring_lines lines, str start, struct arena *arena);

// Whether they are sentences, rather than a formula, a table or code.
bool lines_are_prose(struct docstring_lines lines);

// Whether the first is a section's title, such as "Args:" or one that is underlined.
bool lines_begin_section(struct docstring_lines lines);

static inline bool line_is_blank(const struct docstring_line *line)
{
    return !line->text.length;
}

bool line_is_rule(const struct docstring_line *line);
bool line_is_preformatted(
    const struct docstring_line *line); // aligned with spaces, or part of a table

// Each removes the marker, if it is there.
bool line_cut_bullet(str *text);
bool line_cut_number(str *text);
// ":param", "@return", "\brief" and the like. `tag` gets the word.
bool line_cut_tag(str *text, str *tag);

// Whether the text starts with a bullet, a number or a tag.
bool line_is_list_item(str text);

// "name: text", "name (type): text" or "name : type". `rest` gets all after the name.
bool line_split_entry(str text, str *name, str *rest);
