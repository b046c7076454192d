// For steps.c: from the shortest thing that repeats to the step that holds several of it.
#pragma once

#include "graph_advise/analysis/stages.h"

bool op_follows_wait(const struct assessment *device, uint32_t op);

// The first launch in each of PyTorch's ProfilerStep ranges. The caller frees the list.
index_list marked_tokens(const struct assessment *device, const struct sequence *sequence);

// If it does, each anchor is a step's first token.
bool period_widen(const struct assessment *device, const struct sequence *sequence,
                  struct period *period);

// Where the steps' grids go round in a cycle, that cycle is the step.
void steps_join_by_shapes(struct assessment *device);
