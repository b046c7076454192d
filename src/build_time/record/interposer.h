// Runs a build's commands under `kernkit-shim --interpose`, which preloads kernkit's library.
#pragma once

#include "build_time/record/capture.h"

struct interposer {
    struct runner runner; // where the build runs
    const char *shim;     // as it is seen from there
    const char *folder;   // the profile's
    const char *sources;  // the folder that is to be left as it is, or null
    struct arena *arena;
};

bool interposer_open(struct interposer *interposer, const struct capture_options *options,
                     const char *folder, struct arena *arena, struct error *error);

// From now on, the files that the commands change below `sources` are saved first.
bool interposer_protect(struct interposer *interposer, const char *sources,
                        const struct progress *progress, struct error *error);

struct runner interposer_runner(struct interposer *interposer);

// Puts those files back, and says so.
void interposer_close(const struct interposer *interposer, const struct progress *progress);
