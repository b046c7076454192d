// Finds the source lines of addresses in programs and libraries, from their DWARF.
#pragma once

#include "common/base/map.h"
#include "graph_run/report/outcome.h"

struct stack_frame {
    const char *object; // the path of the program or library
    uint64_t address;   // as linked, without the load offset
    // The two innermost lines of the user's code, through all inlining. Unknown ones come last.
    struct source_location locations[2];
};

// A zeroed one is empty.
struct source_lines {
    VEC(struct stack_frame) frames;
    struct map frame_ids;
};

// The index of the frame, which is added if it is new.
uint32_t source_lines_add(struct source_lines *lines, const char *object, uint64_t address);

// Sets the locations of all frames. They stay unknown where the object has no line table, or has
// only lines of HIP's or C++'s headers.
void source_lines_resolve(struct source_lines *lines, struct arena *arena);

void source_lines_free(struct source_lines *lines);
