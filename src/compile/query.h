// A name as a user asks for it.
#pragma once

#include "base/arena.h"
#include "base/vec.h"

// The better match is the greater.
enum match {
    MATCH_NONE,
    MATCH_PART,
    MATCH_TAIL, // all that follows a "::" or a "/"
    MATCH_WHOLE,
};

// A text in which "…" and "..." stand for anything, as in a shortened name; or a tag.
struct query {
    const char *text;
    string_list pieces;
    bool is_tag;
};

// Texts live in the arena.
struct query query_parse(const char *text, struct arena *arena);

enum match query_match(const struct query *query, str name);

// "@5f0c2a9e": a short way to ask for a long name. It is the same in every build.
const char *query_tag(str name, struct arena *arena);
