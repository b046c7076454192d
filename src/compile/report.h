// A profile as people and as programs read it.
#pragma once

#include "compile/profile.h"
#include "report/document.h"

// For `top`: each list has its usual length.
#define REPORT_USUAL_TOP SIZE_MAX

struct report_options {
    size_t top;        // rows in each list; 0 for all
    bool summary_only; // documents only
    bool is_long;      // a document to keep and share, rather than one to glance at
};

// Appends the report to `document`, whose texts then point into the profile.
void report_document(const struct profile *profile, const struct report_options *options,
                     struct document *document);

// docs/schemas/analyze.json describes the result, which the caller owns.
json_t *report_json(const struct profile *profile, const struct report_options *options);

static inline size_t report_top(const struct report_options *options, size_t usual)
{
    return options->top == REPORT_USUAL_TOP ? usual : options->top;
}

// How many of `count` items a limit lets through.
static inline size_t report_shown(size_t count, size_t limit)
{
    return limit && limit < count ? limit : count;
}
