// The answer of `graph advise`, as a document or as JSON. `top` is as report/top.h has it.
#pragma once

#include "common/report/document.h"
#include "graph_advise/analysis/assessment.h"

// With `is_page` the document gets a drawing of each step, and a tab for each device.
void graph_advice_document(const struct graph_advice *advice, size_t top, bool is_page,
                           struct document *document);
json_t *graph_advice_json(const struct graph_advice *advice, size_t top);

// The shown step as SVG: the host, the GPU's streams, the gaps, and the predicted replay.
// The axis spans at least `least_ns`, so that two figures can share a scale.
const char *figure_of_step(const struct assessment *device, int64_t least_ns, struct arena *arena);

extern const char *const idle_titles[IDLE_COUNT];

// Microseconds, with decimals for the short times that a GPU has.
json_t *graph_json_us(int64_t duration_ns);
