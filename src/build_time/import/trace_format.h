// How each tool's trace becomes passes. To support a new tool, add its format to the table in
// trace_format.c, and its event names to event_table.c.
#pragma once

#include "build_time/import/parsed_trace.h"
#include "build_time/model/profile.h"

struct trace_format {
    // Whether this tool wrote the process. The trace may not be finished yet.
    bool (*recognizes)(const struct parsed_trace *trace, const struct trace_process *process);

    // Fills in the tool, source, times and, if the trace says, the architecture.
    void (*describe)(const struct parsed_trace *trace, const struct trace_process *process,
                     struct names *names, struct compiler_pass *pass);
};

// Null if no known tool wrote the process.
const struct trace_format *trace_format_of(const struct parsed_trace *trace,
                                           const struct trace_process *process);
