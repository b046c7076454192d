// Fits a result into a number of bytes, and keeps the whole so that the rest can be asked for.
//
// Arrays lose their ends, which the reports have sorted last, and long strings their middles. The
// excerpt still fits the result's schema. It gains the member `more`, which more.json describes.
#pragma once

#include "common/base/error.h"
#include "common/formats/json.h"

#define EXCERPT_TOOL "more"

enum {
    EXCERPT_USUAL_BYTES = 32 << 10,
    EXCERPT_LEAST_BYTES = 8 << 10,
    EXCERPT_RESULTS_KEPT = 8,
};

struct excerpts {
    size_t most_bytes;
    uint64_t
        count; // of the results that were ever kept, from a number that another run will not use
    // As text, which takes a tenth of the memory.
    struct buffer kept[EXCERPT_RESULTS_KEPT];
};

// Takes the object `result`, and gives it or its excerpt.
json_t *excerpt_of(struct excerpts *excerpts, json_t *result);

// Answers a call of the tool; null if its arguments are wrong.
json_t *excerpt_more(const struct excerpts *excerpts, const json_t *arguments, struct error *error);

void excerpts_free(struct excerpts *excerpts);
