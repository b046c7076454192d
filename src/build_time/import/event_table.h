// Turns the events of clang, lld and nvcc into spans, by a table of their names.
// An event_table holds caches, and belongs to one thread.
#pragma once

#include "build_time/import/span.h"
#include "common/json_stream/event.h"

struct event_table *event_table_create(struct names *names);
void event_table_destroy(struct event_table *table);

// False for an event that is no span at all, such as an instant.
bool event_table_convert(struct event_table *table, const struct trace_event *event,
                         struct span *span);
