// Handles for streams, events, graphs and the like. A handle is a number, not an address, so a
// destroyed or invalid one is detected instead of dereferenced. The API lock must be held.
#pragma once

enum handle_kind {
    HANDLE_STREAM = 1,
    HANDLE_EVENT,
    HANDLE_GRAPH,
    HANDLE_NODE,
    HANDLE_EXEC,
    HANDLE_USER_OBJECT,
    HANDLE_CONTEXT,
    HANDLE_MEMORY_POOL,
};

void *handle_create(enum handle_kind kind, void *object);
void handle_destroy(const void *handle);

// Returns null unless the handle is live and of that kind.
void *handle_find(const void *handle, enum handle_kind kind);
