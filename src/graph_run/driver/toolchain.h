// The user's clang and HIP headers, and kernkit's runtime.
#pragma once

#include "common/base/map.h"
#include "graph_run/driver/cache.h"

struct toolchain {
    struct arena *arena;
    struct cache cache;
    const char *clang;
    string_list flags;    // the header search path: kernkit's, and then HIP's
    const char *standard; // the -std that hipcc gives, or null
    const char *runtime_folder, *runtime_library;
    struct map runtime_symbols;
    bool has_hip;     // its headers are installed
    bool lacks_hipcc; // none was found, and the clang is one from PATH
    bool is_for_cuda;
    const char *identity; // changes when kernkit, the compiler or those flags do
    int exit_status;      // of the tool that caused an ERROR_COMMAND_FAILED
};

// `compiler` is hipcc or a clang, or null for the hipcc, or else a clang, that is installed.
// `hip_flags` are the user's own --rocm-path and the like. Call toolchain_close whether or not it
// succeeds.
bool toolchain_open(struct toolchain *toolchain, const char *compiler, const string_list *hip_flags,
                    struct arena *arena, struct error *error);
void toolchain_close(struct toolchain *toolchain);

// Call one of these before compiling. The second replaces HIP's headers with kernkit's for CUDA.
bool toolchain_require_hip(struct toolchain *toolchain, struct error *error);
void toolchain_use_cuda(struct toolchain *toolchain);

// Sets the clang and its flags from the command that hipcc would run.
void toolchain_read_clang_command(struct toolchain *toolchain, str command);

// Starts a command that compiles against those headers.
void toolchain_begin_compile(const struct toolchain *toolchain, string_list *command);

// Starts a command that links.
void toolchain_begin_link(const struct toolchain *toolchain, string_list *command);

// Whether the runtime was built with ThreadSanitizer, which the kernels then need too.
bool toolchain_sanitizes_threads(void);

// Runs the command and frees it. Its output goes to ours. If it fails, `failure` is the message.
bool toolchain_run(struct toolchain *toolchain, string_list *command, const char *failure,
                   struct error *error);

// Like toolchain_run, but only preprocesses, and appends the files that the compile would read.
// Nothing less finds a new header that hides an old one, or that a __has_include asks for.
bool toolchain_list_inputs(struct toolchain *toolchain, string_list *command, const char *failure,
                           string_list *inputs, struct error *error);

// Merges two objects into one, as `ld -r` does.
bool toolchain_merge_objects(struct toolchain *toolchain, const char *first, const char *second,
                             const char *output, struct error *error);
