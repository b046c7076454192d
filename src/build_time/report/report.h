// A profile as people and as programs read it.
#pragma once

#include "build_time/model/profile.h"
#include "common/report/document.h"

struct report_options {
    size_t top;          // rows in each list, as top.h has it
    bool summary_only;   // documents only
    bool is_long;        // a document to keep and share, rather than one to glance at
    bool is_interactive; // it can have pictures, and tables that the reader sorts
};

// Appends the report to `document`, whose texts then point into the profile.
void report_document(const struct profile *profile, const struct report_options *options,
                     struct document *document);

// docs/schemas/analyze.json describes the result, which the caller owns.
json_t *report_json(const struct profile *profile, const struct report_options *options);
