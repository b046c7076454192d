// Matches a name that a user typed against the names of a profile.
#pragma once

#include "common/base/arena.h"
#include "common/base/vec.h"

// From worst to best.
enum match {
    MATCH_NONE,
    MATCH_PART,
    MATCH_TAIL, // all that follows a "::" or a "/", or all of a name as a report shortens it
    MATCH_WHOLE,
};

// Either a tag, or a text in which "…" and "..." are wildcards and namespaces may be left out, as
// in the shortened names that reports print.
struct query {
    const char *text;
    const char *mark;   // the digits of the " #3fa2" that tells shortened names apart, or null
    string_list pieces; // the parts between wildcards
    bool is_tag;
};

// Texts live in the arena.
struct query query_parse(const char *typed, struct arena *arena);

enum match query_match(const struct query *query, str name);

// "@5f0c2a9e": a short way to ask for a long name. It is the same in every build.
const char *query_tag(str name, struct arena *arena);
