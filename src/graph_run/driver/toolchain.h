// The user's clang and HIP headers, and kernkit's runtime.
#pragma once

#include "common/base/map.h"
#include "graph_run/driver/cache.h"

struct toolchain {
    struct arena *arena;
    struct cache cache;
    const char *clang;
    string_list flags;    // those that find the headers: ours, and then HIP's
    const char *standard; // the -std that hipcc gives, or null
    const char *runtime_folder, *runtime_library;
    struct map runtime_symbols;
    const char *identity; // changes when kernkit, the compiler or those flags do
    int failed_status;    // of the tool that failed, having said why itself
};

// `compiler` is hipcc or a clang, or null for the hipcc that is installed. `hip_flags` are the
// user's own --rocm-path and the like. Call toolchain_close whether or not it succeeds.
bool toolchain_open(struct toolchain *toolchain, const char *compiler, const string_list *hip_flags,
                    struct arena *arena, struct error *error);
void toolchain_close(struct toolchain *toolchain);

// Takes the clang and its flags from the command that hipcc says it would run.
void toolchain_take_answer(struct toolchain *toolchain, str answer);

// Starts a command that compiles against HIP's headers.
void toolchain_begin_compile(const struct toolchain *toolchain, string_list *command);

// Starts one that links.
void toolchain_begin_link(const struct toolchain *toolchain, string_list *command);

// Whether the runtime was built with ThreadSanitizer, which must then see the kernels too.
bool toolchain_sanitizes_threads(void);

// Runs the command and frees it. `what` says what failed, if it does.
bool toolchain_run(struct toolchain *toolchain, string_list *command, const char *what,
                   struct error *error);

// Joins two objects into one.
bool toolchain_join(struct toolchain *toolchain, const char *first, const char *second,
                    const char *output, struct error *error);
