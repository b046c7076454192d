// The revisions of the Model Context Protocol, named for what each changed for this server.
#pragma once

#include <string.h>

enum revision {
    REVISION_FIRST,
    REVISION_HINTS,     // tool annotations; also the only revision with batches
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

// REVISION_NONE if the name is unknown.
static inline enum revision revision_find(const char *name)
{
    enum revision revision = REVISION_FIRST;
    while (revision < REVISION_NONE && strcmp(name, revision_name(revision)) != 0)
        revision++;
    return revision;
}
