// Spans of one kind arranged by what encloses what.
#pragma once

#include "build_time/import/span.h"

struct tree_node {
    int64_t start_ns, end_ns;
    int64_t self_ns; // less its children
    name_id name, place;
    uint32_t parent; // UINT32_MAX for a root
    bool is_class;
};

// Parents come before their children, and later siblings before earlier ones. Siblings never
// overlap, so the self times add up to the time of the roots.
typedef VEC(struct tree_node) tree;

// Empties `spans` into `nodes`.
void tree_build(tree *nodes, span_list *spans, const struct names *names);

// Empties `marks`, the begin and end events of headers in file order, into whole spans.
void tree_pair_marks(span_list *spans, span_list *marks, const struct names *names);

// The time inside at least one node of the trees.
int64_t tree_covered_ns(const tree *const *trees, size_t count);

// The time inside at least one class template, or inside at least one function template.
int64_t tree_kind_ns(const tree *nodes, bool is_class);
