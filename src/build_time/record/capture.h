// Runs a build with kernkit-shim in front of every compiler, and keeps what it records.
#pragma once

#include "build_time/model/build_record.h"
#include "build_time/record/store.h"
#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/process.h"
#include "common/base/progress.h"
#include "common/base/vec.h"
#include "common/shim_api/cpu_log.h"

struct capture_options {
    const char *root;   // the project's
    const char *folder; // where the traces, and CMake's build, are kept
    int64_t granularity_us;
    struct progress progress;
    struct runner runner;
    struct runner query_runner; // leaves the secrets in what it captures
    bool in_container;
    string_list secrets; // as common/base/secret.h has them; borrowed

    // The user's own build command. If it is empty, the members below describe a CMake build.
    string_list command;
    string_list shown_command; // the same, without secrets

    const char *source;        // the folder of the CMakeLists.txt
    const char *preset, *from; // may be null
    string_list targets, definitions;
    string_list defaults;           // for a new configuration; `definitions` override them
    string_list changes;            // NAME=VALUE, for a configuration that is kept
    string_list preset_environment; // NAME=VALUE, for the build
    int jobs;
    bool keep_configuration;
};

struct capture {
    const char *results;  // the folder to analyse
    const char *previous; // an earlier profile, if it is kept because this one is incomplete
    const char *command;  // what was run, as a shell would take it
    int status;           // the build's; 128 + N if signal N interrupted it
    bool interrupted;     // the compiles that finished are still reported
    bool saw_compile;     // if not, the folder still has the previous profile
    int64_t trace_bytes, stored_bytes;
};

// Fails only if the build could not be started. The build's own output goes to standard error.
bool capture_build(const struct capture_options *options, struct capture *capture,
                   struct arena *arena, struct error *error);

// The steps that a sharded build has too.

// Runs a command through a runner that interposes, and compresses its traces in the store.
bool capture_record(const struct capture_options *options, const string_list *command,
                    struct store *store, struct process_result *result, struct cpu_log *cpu,
                    struct arena *arena, struct error *error);
int64_t capture_cpu_ns(struct cpu_log cpu);
void capture_save_build(const struct build *build, const struct store *store, struct arena *arena);
