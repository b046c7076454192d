// Reads the journal that the runtime wrote: one file of JSON lines for each process.
// docs/dev/graph-internals.md describes the records.
#pragma once

#include "common/base/error.h"
#include "graph_run/report/outcome.h"

// A line that a crash truncated is skipped. Source lines are looked up only if there are findings
// or `wants_nodes` is set.
bool journal_read(const char *folder, bool wants_nodes, struct run_outcome *outcome,
                  struct error *error);
