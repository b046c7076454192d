// Finds the source lines of addresses in programs and libraries, with addr2line.
#pragma once

#include "common/base/map.h"
#include "graph_run/report/outcome.h"

struct frame {
    const char *object;
    int64_t address;
    struct location locations[2]; // the innermost of the program's own, through all inlining
};

// A zeroed one is empty.
struct source_lines {
    VEC(struct frame) frames;
    struct map frame_ids;
};

// The place of the frame, which is added if it is new.
uint32_t source_lines_want(struct source_lines *lines, const char *object, int64_t address);

// A frame's locations stay unknown if it has no line, or only lines of HIP's or C++'s headers.
void source_lines_find(struct source_lines *lines, struct arena *arena);

// Takes what `addr2line -a -i` said of these frames: each address, and a line for each inlining.
void source_lines_take_answer(struct source_lines *lines, const index_list *ids, str answer,
                              struct arena *arena);

void source_lines_free(struct source_lines *lines);
