// What a user of the trace reader provides.
//
// Events reach it in two stages. `convert` runs on many threads at once, on any part of any file,
// and boils an event down to a small record. The records of one file then arrive in file order,
// one call at a time, though not always on the same thread.
#pragma once

#include "common/json_stream/event.h"

enum trace_status {
    TRACE_READ,       // every document in the file was whole
    TRACE_UNRELATED,  // nothing in it says that it is a trace
    TRACE_DAMAGED,    // a trace that is torn or corrupt: what was delivered must be dropped
    TRACE_UNREADABLE, // it could not be opened or unpacked far enough to tell
};

struct trace_outcome {
    enum trace_status status;
    const char *reason; // for any status but TRACE_READ; has the position where there is one
    str head;           // the first bytes of the content, to tell other formats by
};

struct trace_client {
    void *context;
    size_t record_size;

    // State for one thread's calls of `convert`.
    void *(*worker_begin)(void *context);
    void (*worker_end)(void *worker);
    // Fills `record`, or returns false to drop the event. A record may yet be thrown away and its
    // event converted again, so this must do nothing that matters if it is done twice.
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
