// Reads what the runtime wrote, one file for each process. docs/graph-internals.md has the records.
#pragma once

#include "common/base/error.h"
#include "graph_run/report/outcome.h"

// A line that a crash cut short is passed over. Without `wants_nodes`, the nodes get no source
// lines.
bool journal_read(const char *folder, bool wants_nodes, struct outcome *outcome,
                  struct error *error);
