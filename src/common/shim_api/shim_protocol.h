// The interface between kernkit and kernkit-shim, its compiler launcher.
// docs/build-time/profile.md describes the files.
#pragma once

#include "common/base/str.h"

#define SHIM_PROGRAM "kernkit-shim"

// As a container's first process: USER SETUP follow. See shim/server.h.
#define SHIM_SERVE_OPTION "--serve"
// Runs a build with the shim in front of the compilers that it finds: FOLDER COMMAND... follow.
#define SHIM_INTERPOSE_OPTION "--interpose"

// The shim records only while this names a folder.
#define SHIM_TRACES_VARIABLE "KERNKIT_TRACE_DIR"
#define SHIM_GRANULARITY_VARIABLE "KERNKIT_GRANULARITY"

// Each command gets a folder, whose name has this suffix until the command has ended.
#define SHIM_UNFINISHED_SUFFIX ".kernkit-partial"
#define SHIM_RECORD_FILE "command.json"
#define SHIM_RECORD_KEY "kernkit_command"

// A link to the shim called X runs the link X.target if there is one, else the next X on PATH.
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

#define SHIM_RECORD_SCHEMA 1

// docs/dev/benchmarks.md has the measurement behind it.
#define SHIM_DEFAULT_GRANULARITY_US 50

// Launchers that would serve a compile from a cache, or send it to another machine.
static inline bool shim_is_cache(str program_name)
{
    return STR_IS_ANY(program_name, "ccache", "sccache", "buildcache", "distcc", "icecc");
}

// Whether a path is in a folder where CMake tests the compiler.
static inline bool shim_is_cmake_probe(str path)
{
    str below = str_drop(path, str_find_last(path, "CMakeFiles/"));
    return str_starts(below, "CMakeFiles/CMakeTmp") ||
           str_starts(below, "CMakeFiles/CMakeScratch") ||
           str_contains(path, "CMakeFiles/CMakeScratch/") || str_contains(below, "/CompilerId");
}
