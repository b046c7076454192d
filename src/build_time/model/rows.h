// What the passes of a build spent their time on, by name.
#pragma once

#include "common/base/map.h"
#include "common/base/names.h"
#include "common/base/vec.h"

// Of a function's family, and of an LLVM pass, only the self time is known.
enum row_kind {
    ROW_FAMILY,
    ROW_TEMPLATE,
    ROW_HEADER,
    ROW_FUNCTION_FAMILY,
    ROW_FUNCTION,
    ROW_LLVM_PASS,
    ROW_KIND_COUNT,
};

// docs/analyze.md defines the two times.
struct profile_row {
    name_id name;
    uint32_t passes; // those in which it occurs
    int64_t count, total_ns, self_ns;
    int64_t device_ns; // the part of self_ns spent in device passes
    // What the wall time owes to its self time; for a header, to its total time.
    int64_t wall_share_ns;

    // Functions and their families: the part of self_ns that is not optimisation.
    int64_t codegen_ns;

    // Template families: how deep one's members nest, and the self time of the nested ones.
    int64_t recursive_ns;
    uint32_t depth;

    // Templates and functions
    uint32_t family;
    // Templates: "file:line" if the trace has it, and the costliest occurrence, with the pass_key
    // that had it and the row that enclosed it.
    name_id location;
    uint32_t longest_parent;
    int64_t longest_ns;
    uint64_t longest_pass;
    bool is_class;

    // Where the tally is: see tally.c.
    uint32_t last_tree, last_node, cost;
    int64_t counted_from_ns;
};

struct profile_rows {
    struct profile_row *items;
    size_t count, capacity;
    struct map by_name;
};

// The index of the row called `name`, which is added if it is new.
uint32_t rows_find(struct profile_rows *rows, name_id name);

// Makes a template's costliest occurrence that of `other`, if that is costlier or came first,
// and says whether it did.
bool row_offer_longest(struct profile_row *row, const struct profile_row *other);

// Of the places given for one template, the first in the alphabet holds.
void row_offer_location(struct profile_row *row, name_id place, const struct names *names);

// The file of a "file:line".
static inline str location_file(str place)
{
    return str_take(place, str_find_last(place, ":"));
}

// What one pass spent on one row.
struct cost {
    uint32_t row, count;
    int64_t total_ns, self_ns;
};

struct costs {
    struct cost *items;
    size_t count;
};

// The cost of that row, or null.
const struct cost *costs_find(const struct costs *costs, uint32_t row);

// One way in which a row is reached: a node of the tree of all includes, or of all families.
// It also serves for a pair of templates, and then `parent` is a row too.
struct branch {
    uint32_t row;
    uint32_t parent; // an earlier branch, or NO_INDEX if a source file asks for it
    int64_t count, total_ns;
};

struct branches {
    struct branch *items;
    size_t count, capacity;
    struct map index;
};

// Adds to the branch with the same row and parent, or makes one, and returns its index.
uint32_t branches_add(struct branches *branches, struct branch branch);
