// A fast path for long arrays of records that differ only in their numbers. A pattern is the
// literal text of one record, with a hole for each number. It is learnt from a record that was
// parsed member by member, and matches records of the same layout several times as fast.
#pragma once

#include "common/json_stream/cursor.h"

// Literal text, followed by a whole number.
struct pattern_part {
    size_t length; // of the text
    size_t value;  // the number's index in the caller's values, or SIZE_MAX to discard it
};

// A zeroed pattern matches nothing.
struct pattern {
    struct buffer text;
    VEC(struct pattern_part) parts; // the last has no number
};

// Learns the record that the cursor has just passed. The record began at the offset `start`.
// `offsets` has the offset of each of the caller's `count` values, or 0 if the record lacked it.
void pattern_learn(struct pattern *pattern, const struct cursor *cursor, uint64_t start,
                   const uint64_t *offsets, size_t count);

// Consumes the next value if it matches. If not, the cursor stays, but `values` may have changed.
bool pattern_match(const struct pattern *pattern, struct cursor *cursor, int64_t *values);

void pattern_free(struct pattern *pattern);
