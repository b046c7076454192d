// How each tool's trace becomes passes. A new tool is a file that defines a dialect, a row of the
// table in dialect.c, and its event names in vocabulary.c.
#pragma once

#include "build_time/import/timeline.h"
#include "build_time/model/profile.h"

struct dialect {
    // Whether this tool wrote the process. The timeline may not be finished yet.
    bool (*recognizes)(const struct timeline *timeline, const struct timeline_process *process);

    // Fills in the tool, source, times and, if the trace says, the architecture.
    void (*describe)(const struct timeline *timeline, const struct timeline_process *process,
                     struct names *names, struct compiler_pass *pass);
};

extern const struct dialect dialect_clang, dialect_lld, dialect_nvcc;

// Null if the process is no compiler's.
const struct dialect *dialect_of(const struct timeline *timeline,
                                 const struct timeline_process *process);

// For `describe`: divides times->total_ns, which must be set, among the phases of a compiler that
// is built on LLVM. What is left over goes to `rest`.
void dialect_divide(const struct timeline_process *process, enum phase rest, struct times *times);
