// Runs a whole build with libkernkit-preload.so in it, and logs the CPU time that it takes.
#pragma once

#include "common/base/process.h"

struct interposed_build {
    const char *shim;    // this program, beside which the library is
    const char *folder;  // the profile's
    const char *sources; // the folder whose files are saved before they change, or ""
    string_list command;
};

// Sets the status and the signal of `result`. If the library cannot be loaded here, it warns and
// runs the build without.
void interpose_run(const struct interposed_build *build, struct process_result *result,
                   struct arena *arena);

// Preloads the library into one command, unless it inherits it. False if it cannot be loaded here.
bool interpose_add_library(string_list *environment, struct arena *arena);
