// Knows what the events of clang, lld and nvcc mean, and turns each into a span.
// A vocabulary belongs to one thread.
#pragma once

#include "build_time/import/span.h"
#include "common/json_stream/event.h"

struct vocabulary *vocabulary_create(struct names *names);
void vocabulary_destroy(struct vocabulary *vocabulary);

// False for an event that is no span at all, such as an instant.
bool vocabulary_convert(struct vocabulary *vocabulary, const struct trace_event *event,
                        struct span *span);
