// The prose that the findings and the reports share. Results live in the arena.
#pragma once

#include "graph_advise/analysis/assessment.h"

// Prose without its marks, for where there is no code: a table's cell or a tooltip.
const char *wording_plain(const char *prose, struct arena *arena);

// An operation's name, demangled. This one is plain text.
const char *wording_whole_op(const struct assessment *device, name_id name, struct arena *arena);

// As code, and shortened: an operation's name, and any other.
const char *wording_op(const struct assessment *device, name_id name, struct arena *arena);
const char *wording_name(const struct assessment *device, name_id name, struct arena *arena);

// Takes "train.py(12): step" apart, or is false.
bool wording_split_frame(str frame, str *file, int64_t *line, str *function);

// "`aten::item` in `step` at `train.py:12`", or null.
const char *wording_site(const struct assessment *device, const struct site *site,
                         struct arena *arena);

// What the host does in a pause, or null.
const char *wording_pause(const struct assessment *device, const struct pause *pause,
                          struct arena *arena);

// "train.json, rank 0, GPU 1 (NVIDIA H100)".
const char *wording_device(const struct assessment *device, struct arena *arena);

// "867 µs to 1.01 ms".
const char *wording_estimate(struct estimate estimate, struct arena *arena);

struct blocker_wording {
    enum rule rule;
    const char *title, *fix;
    const char *subject, *count, *cost;
};

struct blocker_wording wording_blocker(const struct assessment *device,
                                       const struct blocker *blocker, struct arena *arena);
