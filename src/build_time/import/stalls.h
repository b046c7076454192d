// Takes the time in which the machine kept a compiler waiting out of the times that it reported.
// kernkit-shim records when that was: see shim/monitor.h.
#pragma once

#include "build_time/import/span.h"
#include "build_time/model/profile.h"

// How much of the first `time_ns` of a command was not a stall. It never decreases, and whole
// microseconds stay whole, so spans keep their nesting and their sums.
int64_t stalls_corrected_ns(const struct compile_command *command, int64_t time_ns);

// Corrects the spans of one trace, in the order of the file. Set the first two members.
struct stall_corrector {
    const struct compile_command *command;
    int64_t offset_ns; // when the trace's clock started, after the command
    // The sums of the spans so far, by kind. They wrap around while a header has not ended.
    uint64_t measured_ns[SPAN_KIND_COUNT], corrected_ns[SPAN_KIND_COUNT];
};

void stalls_correct_span(struct stall_corrector *corrector, struct span *span);

void stalls_correct_gcc_tables(struct compile_command *command);

// The rows of nvcc's table, in the order in which they ran.
void stalls_correct_nvcc_steps(const struct compile_command *command, struct compiler_pass *steps,
                               size_t count);
