// The passes that clang will run, read from the output of -###.
#pragma once

#include "shim/run.h"

struct clang_jobs {
    bool by_arch; // -Xarch_ARCH can address each pass on its own
    // The device passes stop at bitcode, and the same command runs lld to generate the code.
    bool links_devices;
    bool links_are_untraceable;
    // The text of a response file that keeps the tracing flags out of the object, or "".
    const char *recording_flags;
};

// Sets the run's jobs from its probe output. It changes no file.
struct clang_jobs clang_jobs_list(struct run *run);
