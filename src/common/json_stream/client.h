// The callbacks that a user of the trace reader provides.
//
// Events are processed in two stages. `convert` runs on many threads at once, on any part of any
// file, and reduces an event to a small record. The records of one file then arrive in file order,
// one call at a time, though not always on the same thread.
#pragma once

#include "common/json_stream/event.h"

enum trace_status {
    TRACE_READ,       // every document in the file was complete
    TRACE_UNRELATED,  // the file is not a trace
    TRACE_DAMAGED,    // a truncated or corrupt trace: discard the records already delivered
    TRACE_UNREADABLE, // the file could not be opened or decompressed
};

struct trace_outcome {
    enum trace_status status;
    const char *reason; // for any status but TRACE_READ; has the position where there is one
    str head;           // the first bytes of the content, for recognising other formats
};

struct trace_client {
    void *context;
    size_t record_size;

    // State for one thread's calls of `convert`.
    void *(*worker_begin)(void *context);
    void (*worker_end)(void *worker);
    // Fills `record`, or returns false to drop the event. A record may be discarded and its
    // event converted again, so any side effect must be idempotent.
    bool (*convert)(void *worker, const struct trace_event *event, void *record);

    // State for one file, by its index in the list given to trace_read.
    void *(*file_begin)(void *context, size_t index);
    void (*records)(void *file, const void *records, size_t count);
    // A member of the outermost object other than "traceEvents", as JSON text.
    void (*member)(void *file, str key, str value);
    // A file may hold several documents, one after the other.
    void (*document_end)(void *file);
    void (*file_end)(void *file, const struct trace_outcome *outcome);
};
