// Reads the stem and the architecture from a trace's file name. clang's traces record neither.
// Also matches traces to object files.
#pragma once

#include "common/base/arena.h"

// "o/m.hip.json.zst" -> "o/m.hip.json"
str trace_name_uncompressed(str path);

// "o/m.hip.json.zst" -> "o/m.hip"
str trace_name_stem(str path);

// Whether it ends in .json or .time-trace, apart from any compression.
bool trace_name_is_usual(str path);

// Takes the architecture off the end of a stem and returns it, or returns "".
// "o/m-hip-amdgcn-amd-amdhsa-gfx90a" and "o/m-gfx90a" both leave "o/m".
str trace_name_take_arch(str *stem);

// "sm_90a" has the number 90 and the suffix "a". "compute_90" is virtual.
struct cuda_arch {
    int64_t number;
    str suffix;
    bool is_virtual;
};

// False for the name of any other architecture.
bool cuda_arch_parse(str name, struct cuda_arch *arch);

// A path that a build recorded, normalized and joined to its `directory` unless it is absolute, as
// C:/a.h from a build on Windows is.
const char *recorded_path(struct arena *arena, const char *directory, const char *path);

// Whether a path has the extension of an object file.
bool is_object_file(str path);

// One key for an object and for the stem of its trace, which clang and nvcc derive differently.
uint64_t object_file_key(str object_or_stem);
