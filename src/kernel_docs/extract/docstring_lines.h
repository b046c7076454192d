// For docstring.c: a docstring's lines, and what each looks like.
#pragma once

#include "common/report/article.h"

struct line {
    str text; // trimmed
    size_t indent;
};

struct lines {
    const struct line *first, *end;
};

struct lines lines_of(const char *text, struct arena *arena);
void lines_skip_blanks(struct lines *rest);
size_t lines_least_indent(struct lines lines); // SIZE_MAX if all are blank

// Takes the first line, and those after it that are indented more than `indent`.
struct lines lines_take_indented(struct lines *rest, size_t indent);

// Joined into one, with `start` in the place of the first.
str lines_join(struct lines lines, str start, struct arena *arena);

// Whether they are sentences, rather than a formula, a table or code.
bool lines_are_prose(struct lines lines);

// Whether the first is a section's title, such as "Args:" or one that is underlined.
bool lines_begin_section(struct lines lines);

static inline bool line_is_blank(const struct line *line)
{
    return !line->text.length;
}

bool line_is_rule(const struct line *line);
bool line_is_laid_out(const struct line *line); // padded, or part of a drawing

// Each removes the marker, if it is there.
bool line_cut_bullet(str *text);
bool line_cut_number(str *text);
// ":param", "@return", "\brief" and the like. `tag` gets the word.
bool line_cut_tag(str *text, str *tag);

// Whether it has any of those.
bool line_is_listed(str text);

// "name: text", "name (type): text" or "name : type". `rest` gets all after the name.
bool line_split_entry(str text, str *name, str *rest);

// Code, links and bold, as an article's prose.
const char *docstring_prose(struct article *article, str text);
