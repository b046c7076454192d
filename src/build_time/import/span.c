#include "build_time/import/span.h"

static int compare_children_first(const void *a, const void *b, void *names)
{
    const struct span *first = a, *second = b;
    if (first->end_ns != second->end_ns)
        return COMPARE(first->end_ns, second->end_ns);
    if (first->start_ns != second->start_ns)
        return COMPARE(second->start_ns, first->start_ns);
    if (first->kind != second->kind)
        return COMPARE(first->kind, second->kind);
    int order = names_compare(names, first->name, second->name);
    if (order)
        return order;
    return names_compare(names, first->function, second->function);
}

// Compilers write this order except for ties, so an insertion sort seldom has anything to move.
// If it makes too many moves, qsort takes over.
void spans_sort_children_first(span_list *spans, const struct names *names)
{
    struct span *items = spans->items;
    size_t moves_left = spans->count + 8;
    for (size_t i = 1; i < spans->count; i++) {
        for (size_t j = i; j && compare_children_first(&items[j - 1], &items[j], (void *)names) > 0;
             j--) {
            if (moves_left == 0) {
                VEC_SORT_WITH(spans, compare_children_first, names);
                return;
            }
            moves_left--;
            struct span moved = items[j];
            items[j] = items[j - 1];
            items[j - 1] = moved;
        }
    }
}

struct open_node {
    uint32_t index;
    int64_t start_ns;
    int64_t free_until_ns; // where its earliest child so far starts
};

void tree_build(span_tree *nodes, span_list *spans, const struct names *names)
{
    VEC(struct open_node) open = {0};
    VEC_PUSH(&open, (struct open_node){UINT32_MAX, INT64_MIN, INT64_MAX});
    spans_sort_children_first(spans, names);
    VEC_RESERVE(nodes, spans->count);

    for (size_t i = spans->count; i-- > 0;) {
        const struct span *span = &spans->items[i];
        while (open.count > 1 && VEC_LAST(&open)->start_ns > span->start_ns)
            open.count--;
        struct open_node *parent = VEC_LAST(&open);
        // Rounding can make neighbours overlap. The later one keeps the shared time.
        int64_t end_ns = MIN(span->end_ns, parent->free_until_ns);
        int64_t start_ns = MIN(span->start_ns, end_ns);
        parent->free_until_ns = start_ns;
        if (parent->index != UINT32_MAX)
            nodes->items[parent->index].self_ns -= end_ns - start_ns;
        VEC_PUSH(nodes,
                 (struct tree_node){start_ns, end_ns, end_ns - start_ns, span->name, span->location,
                                    parent->index, span->kind == SPAN_CLASS_TEMPLATE});
        VEC_PUSH(&open, (struct open_node){(uint32_t)nodes->count - 1, start_ns, end_ns});
    }
    VEC_FREE(&open);
    VEC_FREE(spans);
}

static void add_pair(span_list *spans, const struct span *begin, const struct span *end)
{
    VEC_PUSH(spans, (struct span){.start_ns = begin->start_ns,
                                  .end_ns = end->start_ns,
                                  .name = begin->name,
                                  .kind = SPAN_HEADER});
}

// clang writes each end right after its begin, and the pairs in order of their ends.
static bool are_written_in_pairs(const span_list *marks)
{
    for (size_t i = 0; i + 1 < marks->count; i += 2) {
        const struct span *begin = &marks->items[i];
        const struct span *end = begin + 1;
        if (begin->kind != SPAN_HEADER_BEGIN || end->kind != SPAN_HEADER_END ||
            end->start_ns < begin->start_ns || (i && end->start_ns < begin[-1].start_ns))
            return false;
    }
    return marks->count % 2 == 0;
}

// At one moment a header ends before the next begins.
static int compare_marks(const void *a, const void *b, void *names)
{
    const struct span *first = a, *second = b;
    if (first->start_ns != second->start_ns)
        return COMPARE(first->start_ns, second->start_ns);
    if (first->kind != second->kind)
        return first->kind == SPAN_HEADER_END ? -1 : 1;
    return names_compare(names, first->name, second->name);
}

// All pairs have the same "id", so once they are out of order only nesting can match them.
static void pair_by_time(span_list *spans, span_list *marks, const struct names *names)
{
    span_list open = {0};
    VEC_SORT_WITH(marks, compare_marks, names);
    VEC_EACH (mark, marks) {
        if (mark->kind == SPAN_HEADER_BEGIN) {
            VEC_PUSH(&open, *mark);
        } else if (open.count) {
            add_pair(spans, VEC_LAST(&open), mark);
            open.count--;
        }
    }
    VEC_FREE(&open);
}

void tree_pair_marks(span_list *spans, span_list *marks, const struct names *names)
{
    if (are_written_in_pairs(marks))
        for (size_t i = 0; i < marks->count; i += 2)
            add_pair(spans, &marks->items[i], &marks->items[i + 1]);
    else
        pair_by_time(spans, marks, names);
    VEC_FREE(marks);
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const struct tree_node *)a)->start_ns,
                   ((const struct tree_node *)b)->start_ns);
}

int64_t tree_covered_ns(const span_tree *const *trees, size_t count)
{
    span_tree roots = {0};
    for (size_t i = 0; i < count; i++)
        VEC_EACH (node, trees[i])
            if (node->parent == UINT32_MAX)
                VEC_PUSH(&roots, *node);
    VEC_SORT(&roots, compare_starts);

    int64_t covered_ns = 0, reached_ns = INT64_MIN;
    VEC_EACH (root, &roots) {
        if (root->end_ns > reached_ns) {
            covered_ns += root->end_ns - MAX(root->start_ns, reached_ns);
            reached_ns = root->end_ns;
        }
    }
    VEC_FREE(&roots);
    return covered_ns;
}

int64_t tree_kind_ns(const span_tree *nodes, bool is_class)
{
    int64_t covered_ns = 0, counted_from_ns = INT64_MAX;
    VEC_EACH (node, nodes) {
        if (node->is_class == is_class && node->start_ns < counted_from_ns) {
            covered_ns += node->end_ns - node->start_ns;
            counted_from_ns = node->start_ns;
        }
    }
    return covered_ns;
}
