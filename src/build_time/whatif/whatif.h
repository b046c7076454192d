// The build replayed with other jobs, cores, memory or architectures.
#pragma once

#include "build_time/model/profile.h"
#include "common/base/error.h"
#include "common/report/document.h"

// 0 leaves a figure as it was.
struct whatif_options {
    int64_t jobs, cores, memory_bytes;
    string_list dropped_archs;
    bool clean;
};

struct outcome {
    int64_t jobs, cores; // no limit of cores if 0
    int64_t wall_ns, peak_memory_bytes;
};

struct whatif {
    const struct profile *profile;
    const struct whatif_options *options;
    struct outcome unchanged, predicted;
    int64_t saved_ns;            // of compile time
    int64_t safe_jobs;           // within the memory asked for; INT64_MAX if any number is
    VEC(struct outcome) by_jobs; // with a core for each
    finding_list findings;
    struct arena arena;
};

// Fails if the profile lacks what the question needs. Call whatif_free in any case.
bool whatif_run(struct whatif *whatif, const struct profile *profile,
                const struct whatif_options *options, struct error *error);
void whatif_free(struct whatif *whatif);

void whatif_document(const struct whatif *whatif, struct document *document);

// docs/schemas/whatif.json describes the result, which the caller owns.
json_t *whatif_json(const struct whatif *whatif);
