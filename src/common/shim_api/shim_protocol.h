// The interface between kernkit and kernkit-shim, its compiler launcher.
// docs/build-time/profile.md describes the files.
#pragma once

#include "common/base/str.h"

#define SHIM_PROGRAM "kernkit-shim"

// As a container's first process: USER SETUP follow. See shim/server.h.
#define SHIM_SERVE_OPTION "--serve"
// The same for a container that ends with kernkit, which is at the other end of standard input.
#define SHIM_SERVE_STDIN_OPTION "--serve-stdin"
// Under an engine's own `exec`. See shim/tunnel_end.h.
#define SHIM_TUNNEL_OPTION "--tunnel"
// Runs a build with the shim in front of the compilers that it runs. The profile's FOLDER, the
// SOURCES to protect or "", and the COMMAND... follow.
#define SHIM_INTERPOSE_OPTION "--interpose"
// Runs the jobs in the FILE that follows. See batch.h.
#define SHIM_BATCH_OPTION "--batch"
// See shim/sources.h.
#define SHIM_SAVE_OPTION "--save-source"        // FOLDER PATH MOVED
#define SHIM_NEW_OPTION "--new-source"          // FOLDER PATH
#define SHIM_RESTORE_OPTION "--restore-sources" // FOLDER

// The shim records only while this names a folder.
#define SHIM_TRACES_VARIABLE "KERNKIT_TRACE_DIR"
#define SHIM_GRANULARITY_VARIABLE "KERNKIT_GRANULARITY"

// The library that sends a build's compilers to the shim. It is in the shim's folder.
#define PRELOAD_LIBRARY "libkernkit-preload.so"
// For the library: the shim's path, its own, the sources to protect, and the profile's folder.
#define PRELOAD_SHIM_VARIABLE "KERNKIT_PRELOAD_SHIM"
#define PRELOAD_LIBRARY_VARIABLE "KERNKIT_PRELOAD_LIBRARY"
#define PRELOAD_SOURCES_VARIABLE "KERNKIT_PRELOAD_SOURCES"
#define PRELOAD_PROFILE_VARIABLE "KERNKIT_PRELOAD_PROFILE"
// For a job of a batch: the overlay, the project, the folder that may be written even if it is in
// the project, and the list of the files that were read. See preload/overlay.h.
#define PRELOAD_OVERLAY_VARIABLE "KERNKIT_PRELOAD_OVERLAY"
#define PRELOAD_ROOT_VARIABLE "KERNKIT_PRELOAD_ROOT"
#define PRELOAD_SCRATCH_VARIABLE "KERNKIT_PRELOAD_SCRATCH"
#define PRELOAD_READS_VARIABLE "KERNKIT_PRELOAD_READS"
// While this is set, `times` gives only the wall time. See preload/times.c.
#define PRELOAD_WALL_TIMES_VARIABLE "KERNKIT_PRELOAD_WALL_TIMES"
// While this names a folder, gcc leaves a file of samples there. See preload/gcc_sampler.c.
#define PRELOAD_SAMPLES_VARIABLE "KERNKIT_PRELOAD_SAMPLES"
#define PRELOAD_SAMPLES_SUFFIX ".gcc-samples"
#define PRELOAD_SAMPLES_END "end\n"
#define PRELOAD_ASAN_OPTION "verify_asan_link_order=0"

// Each command gets a folder, whose name has this suffix until the command has ended.
#define SHIM_UNFINISHED_SUFFIX ".kernkit-partial"
// Among the traces while the build runs: see cpu_log.h.
#define SHIM_CPU_LOG "cpu" SHIM_UNFINISHED_SUFFIX
#define SHIM_RECORD_FILE "command.json"
#define SHIM_RECORD_KEY "kernkit_command"

// Beside a record: the includes of each pass, and what each header cost in each step.
#define HEADER_LOG_FILE "headers.txt"
#define HEADER_LOG_FIRST_LINE "kernkit headers 1"
#define HEADER_LOG_LAST_LINE "end"
#define HEADER_LOG_STEP_PREPROCESS "preprocess"
#define HEADER_LOG_STEP_CUDAFE "cudafe++"
#define HEADER_LOG_STEP_CICC "cicc"
#define HEADER_LOG_STEP_GCC "gcc"

// Build folders that kernkit 0.1.0 profiled may name links to the shim as their compilers.
// A link called X runs the link X.target if there is one, else the next X on PATH.
#define SHIM_TARGET_SUFFIX ".target"

// Marks a folder of such links that is on PATH.
#define SHIM_LINKS_MARKER ".kernkit-launchers"

// Marks the folder of `kernkit profile`, which has the traces and CMake's build folder.
#define PROFILE_FOLDER_MARKER ".kernkit-profile"
#define PROFILE_BUILD_FOLDER "build"
#define PROFILE_BUILD_RECORD "build.json"
// A folder with this in its name is set aside: it is read only if the user names it.
#define PROFILE_ASIDE_INFIX ".kernkit-"
// A copy of ninja's files, among the traces.
#define PROFILE_NINJA_FOLDER "ninja.kernkit-copy"
// The traces of an incremental build, which did not replace a whole profile.
#define PROFILE_INCREMENTAL_FOLDER "traces.kernkit-incremental"
// The traces of an earlier profile, until a new build has succeeded.
#define PROFILE_PREVIOUS_FOLDER "traces.kernkit-previous"
// The plan and the results of the last profile's shards, if it had any.
#define PROFILE_SHARDS_FOLDER "shards.kernkit-run"
// The user's files from before the build changed them, and then the build's versions of them.
#define PROFILE_SAVED_FOLDER "saved-sources"
#define PROFILE_REPLACED_FOLDER "written-sources"

#define SHIM_RECORD_SCHEMA 1

// docs/dev/benchmarks.md has the measurement behind it.
#define SHIM_DEFAULT_GRANULARITY_US 50

// Whether a path is in a folder where CMake tests the compiler.
static inline bool shim_is_cmake_probe(str path)
{
    str below = str_drop(path, str_find_last(path, "CMakeFiles/"));
    return str_starts(below, "CMakeFiles/CMakeTmp") ||
           str_starts(below, "CMakeFiles/CMakeScratch") ||
           str_contains(path, "CMakeFiles/CMakeScratch/") || str_contains(below, "/CompilerId");
}
