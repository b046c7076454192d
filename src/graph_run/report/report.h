// The report of `graph run`. docs/schemas/graph-run.json describes its JSON.
#pragma once

#include "common/report/document.h"
#include "graph_run/report/outcome.h"

json_t *outcome_json(const struct run_outcome *outcome);
void outcome_document(const struct run_outcome *outcome, struct document *document);

// The findings alone, for the terminal.
void outcome_add_findings(const struct run_outcome *outcome, struct document *document);

// "2 graphs, 200 launches: 1 error".
const char *outcome_summary(const struct run_outcome *outcome, struct arena *arena);
