// The result of `kernkit diff` as a document and as JSON.
#pragma once

#include "build_time/diff/diff.h"
#include "common/report/document.h"

struct diff_report_options {
    size_t top; // changes of each kind; REPORT_DEFAULT_TOP, or 0 for all
    bool has_limit;
    double limit;          // the share by which the compile time may grow
    const char *builds[2]; // for a page: prose that names each side; else null
};

static inline bool diff_exceeds(const struct diff *diff, const struct diff_report_options *options)
{
    return options->has_limit && diff_share(diff) > options->limit;
}

// The measured change is over the limit, but the noise could account for that.
static inline bool diff_is_unsure(const struct diff *diff,
                                  const struct diff_report_options *options)
{
    if (diff->unexplained_ns <= NOISE_JITTER_NS)
        return false;
    return options->has_limit && !diff_exceeds(diff, options) &&
           diff_share_with_noise(diff) > options->limit;
}

static inline bool diff_fails(const struct diff *diff, const struct diff_report_options *options)
{
    return diff_exceeds(diff, options) || diff_is_unsure(diff, options) ||
           (options->has_limit && (diff->problem || diff->is_understated));
}

void diff_document(const struct diff *diff, const struct diff_report_options *options,
                   struct document *document);

// docs/schemas/diff.json describes the result, which the caller owns.
json_t *diff_json(const struct diff *diff, const struct diff_report_options *options);
