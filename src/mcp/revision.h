// The revisions of the Model Context Protocol, each named for what it brought that matters here.
#pragma once

#include "common/formats/json.h"

enum revision {
    REVISION_FIRST,
    REVISION_HINTS,     // and batches, which the next took away
    REVISION_STRUCTURE, // titles, output schemas and structured results
    REVISION_LAST_HANDSHAKE,
    REVISION_STATELESS, // each request names its revision, and there is no `initialize`
    REVISION_NONE,
};

static inline const char *revision_name(enum revision revision)
{
    static const char *const names[] = {"2024-11-05", "2025-03-26", "2025-06-18",
                                        "2025-11-25", "2026-07-28", ""};
    return names[revision];
}

static inline enum revision revision_named(const char *name)
{
    enum revision revision = REVISION_FIRST;
    while (revision < REVISION_NONE && strcmp(name, revision_name(revision)) != 0)
        revision++;
    return revision;
}
