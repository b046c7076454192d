// A long list of records is mostly one text with other numbers in it. A pattern learns that text
// from a record that was read member by member, and then reads its like several times as fast.
#pragma once

#include "common/json_stream/cursor.h"

// Some text, and then a whole number for one of the caller's values, or for none.
struct pattern_part {
    size_t length;
    size_t value;
};

// A zeroed pattern matches nothing.
struct pattern {
    struct buffer text;
    VEC(struct pattern_part) parts; // the last has no number
};

// Learns the record that the cursor has just passed. It began at the offset `start`, and the
// caller's `count` values at `offsets`, where 0 is one that it did not have.
void pattern_learn(struct pattern *pattern, const struct cursor *cursor, uint64_t start,
                   const uint64_t *offsets, size_t count);

// Takes the next value if it fits. If not, the cursor stays, but `values` may have changed.
bool pattern_match(const struct pattern *pattern, struct cursor *cursor, int64_t *values);

void pattern_free(struct pattern *pattern);
