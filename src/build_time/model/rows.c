#include "build_time/model/rows.h"

uint32_t rows_find(struct profile_rows *rows, name_id name)
{
    uint32_t index = map_get_or_put(&rows->by_name, name, rows->count);
    if (index == rows->count)
        VEC_PUSH(rows, (struct profile_row){.name = name, .family = NO_INDEX, .longest_ns = -1});
    return index;
}

bool row_offer_longest(struct profile_row *row, const struct profile_row *other)
{
    if (other->longest_ns < row->longest_ns ||
        (other->longest_ns == row->longest_ns && other->longest_pass >= row->longest_pass))
        return false;
    row->longest_ns = other->longest_ns;
    row->longest_pass = other->longest_pass;
    row->longest_parent = other->longest_parent;
    row->is_class = other->is_class;
    return true;
}

void row_offer_location(struct profile_row *row, name_id location, const struct names *names)
{
    if (location && (!row->location || names_compare(names, location, row->location) < 0))
        row->location = location;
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
