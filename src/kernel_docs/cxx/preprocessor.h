// A preprocessor for reading, not for compiling. It differs from a real one in three ways:
// - Where a condition is unknown it takes every branch, and tells each token's region.
// - A macro that such branches define in several ways expands to each in turn, likewise.
// - It expands only what the caller asks for, so that the dispatch macros of a kernel, which
//   multiply their arguments by hundreds, cost nothing.
#pragma once

#include "common/base/map.h"
#include "kernel_docs/cxx/condition.h"

struct cxx_file {
    const char *path;
    str text;
};

// A branch of an #if.
struct cxx_region {
    const struct cxx_region *outer;
    const char *condition;          // null if it says nothing, as an include guard's
    const struct cxx_region *doubt; // the innermost whose condition is unknown: itself, or null
    uint32_t group;                 // regions of one group exclude each other
};

// The conditions of a region and of those around it as one expression, or null.
const char *cxx_region_condition(const struct cxx_region *region, struct arena *arena);

struct cxx_client {
    void *context;
    // The file that the #include on that line reads, or null to pass over it.
    const struct cxx_file *(*include)(void *context, const struct cxx_file *from, uint32_t line);
    // What is known of a name that no file defines.
    struct cxx_value (*ask)(void *context, str name);
    // A macro that leads to such a word is always expanded.
    bool (*is_wanted_word)(str word);
};

struct cxx_macro {
    const struct cxx_definition *newest;
    int expansions; // that are under way
    bool is_wanted; // as of `wanted_as_of`
    uint32_t wanted_as_of;
};

struct cxx_open_group {
    struct cxx_group group;
    const struct cxx_region *outer;
    const char *none_so_far; // the condition that no earlier branch was taken, or null
    uint32_t id;
};

struct cxx_open_file {
    const struct cxx_file *file;
    struct cxx_lexer lexer;
    size_t groups_before;
};

// Only `expands_all` and the last two members are the caller's business.
struct cxx_preprocessor {
    struct cxx_client client;
    struct arena *arena;
    VEC(struct cxx_open_file) files;
    VEC(struct cxx_open_group) groups;
    const struct cxx_region *region;
    cxx_token_list pending; // to be read before the file goes on; the next is last
    VEC(struct cxx_macro) macros;
    struct map macro_ids, files_read_once;
    uint32_t group_count, definition_count, depth;
    size_t work;

    bool expands_all;
    const char *fault; // the limit at which it gave up, or null
    struct cxx_token fault_place;
};

// `prelude` holds directives that come before the file. Tokens and regions live in `arena`.
void cxx_preprocessor_open(struct cxx_preprocessor *preprocessor, const struct cxx_file *file,
                           const struct cxx_file *prelude, struct cxx_client client,
                           struct arena *arena);
struct cxx_token cxx_preprocessor_next(struct cxx_preprocessor *preprocessor);
void cxx_preprocessor_close(struct cxx_preprocessor *preprocessor);
