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
    return order ? order : names_compare(names, first->function, second->function);
}

// Compilers write this order but for ties, so an insertion sort seldom has anything to move.
// If it has much, a general sort takes over.
void spans_sort_children_first(span_list *spans, const struct names *names)
{
    struct span *items = spans->items;
    size_t moves_left = spans->count + 8;
    for (size_t i = 1; i < spans->count; i++) {
        for (size_t j = i; j && compare_children_first(&items[j - 1], &items[j], (void *)names) > 0;
             j--) {
            if (!moves_left--) {
                VEC_SORT_WITH(spans, compare_children_first, names);
                return;
            }
            struct span moved = items[j];
            items[j] = items[j - 1];
            items[j - 1] = moved;
        }
    }
}
