#include "build_time/model/rows.h"

uint32_t rows_find(struct rows *rows, name_id name)
{
    uint32_t index = map_get_or_put(&rows->by_name, name, rows->count);
    if (index == rows->count)
        VEC_PUSH(rows, (struct row){.name = name, .family = NO_INDEX, .worst_ns = -1});
    return index;
}

bool row_offer_worst(struct row *row, const struct row *other)
{
    if (other->worst_ns < row->worst_ns ||
        (other->worst_ns == row->worst_ns && other->worst_pass >= row->worst_pass))
        return false;
    row->worst_ns = other->worst_ns;
    row->worst_pass = other->worst_pass;
    row->worst_parent = other->worst_parent;
    row->is_class = other->is_class;
    return true;
}

void row_offer_place(struct row *row, name_id place, const struct names *names)
{
    if (place && (!row->place || names_compare(names, place, row->place) < 0))
        row->place = place;
}

const struct cost *costs_find(const struct costs *costs, uint32_t row)
{
    VEC_EACH (cost, costs)
        if (cost->row == row)
            return cost;
    return NULL;
}

uint32_t branches_add(struct branches *branches, struct branch branch)
{
    uint32_t index =
        map_get_or_put(&branches->index, map_pair(branch.row, branch.parent), branches->count);
    if (index == branches->count) {
        VEC_PUSH(branches, branch);
    } else {
        branches->items[index].count += branch.count;
        branches->items[index].total_ns += branch.total_ns;
    }
    return index;
}
