// The passes that clang says it will run.
#pragma once

#include "shim/run.h"

struct clang_jobs {
    bool by_arch; // each pass can be reached through its architecture
    // The device passes stop at bitcode, and the same command has lld make the code from that.
    bool links_devices, links_are_out_of_reach;
};

// Makes the run's jobs from its answer, and adds the flags that keep ours out of the object. It
// changes no file.
struct clang_jobs clang_jobs_list(struct run *run);
