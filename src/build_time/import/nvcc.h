// nvcc's steps, which both its JSON trace and its --time table list.
#pragma once

#include "build_time/model/profile.h"

// PHASE_OTHER for a step with no phase of its own.
enum phase nvcc_step_phase(str step);

// The part of a temporary file's name that one run of nvcc shares, or "".
str nvcc_invocation(str text);

// Sets the step, source and architecture of `pass`.
void nvcc_describe_step(struct compiler_pass *pass, struct names *names, str step, str source,
                        str arch);

// Sets the times of a step that is not itemised.
void nvcc_set_duration(struct compiler_pass *pass, int64_t duration_ns);

// Reconciles the nvcc passes of one unit, given by their indexes. compute_80 is merged into sm_80.
// A step that both the trace and the table report counts once, at the table's time, because the
// trace leaves out much of ptxas.
void nvcc_reconcile(struct profile *profile, const uint32_t *passes, size_t count);
