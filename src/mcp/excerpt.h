// Truncates a result to a size limit, and stores the whole so that the client can page through it.
//
// Arrays lose their ends, where the reports sort the smallest rows, and long strings lose their
// middles. The excerpt still matches the result's schema. It gains the member `more`, which
// docs/schemas/more.json describes.
#pragma once

#include "common/base/error.h"
#include "common/formats/json.h"

#define EXCERPT_TOOL "more"

enum {
    EXCERPT_DEFAULT_BYTES = 32 << 10,
    EXCERPT_MIN_BYTES = 8 << 10,
    EXCERPT_MAX_BYTES = 16 << 20,
    EXCERPT_RESULTS_STORED = 8,
};

struct excerpts {
    size_t max_bytes;
    uint64_t last_id; // of the newest stored result
    // A ring, indexed by id. Results are stored as text, which takes a tenth of the memory.
    struct buffer results[EXCERPT_RESULTS_STORED];
};

// Takes ownership of the object `result`. Returns it if it fits, and otherwise an excerpt.
json_t *excerpt_fit(struct excerpts *excerpts, json_t *result);

// Handles a call of EXCERPT_TOOL. Null if its arguments are wrong.
json_t *excerpt_next_page(const struct excerpts *excerpts, const json_t *arguments,
                          struct error *error);

void excerpts_free(struct excerpts *excerpts);
