// Reads a command line of clang, hipcc, gcc or nvcc as a sequence of options and operands:
//
//     struct flag_reader reader = {.args = &args};
//     struct flag flag;
//     while (flag_next(&reader, &flag))
//         if (flag.kind == FLAG_OUTPUT) // -o a.o, -oa.o, --output=a.o, ...
//             output = flag.value;
//
// One table covers all four compilers, since a wrapper may hide which one runs. Expand response
// files first: see response_file.h.
#pragma once

#include "common/base/str.h"
#include "common/base/vec.h"

enum flag_kind {
    FLAG_OPERAND,        // an input file, or "-"
    FLAG_OTHER,          // an option of none of the kinds below
    FLAG_END_OF_OPTIONS, // --

    // What the command produces
    FLAG_OUTPUT,          // -o
    FLAG_COMPILE_ONLY,    // -c
    FLAG_NO_OBJECT,       // -S, -fsyntax-only
    FLAG_PREPROCESS_ONLY, // -E, -M
    FLAG_QUERY,           // --version, -###, -print-...
    FLAG_DEPENDENCY_FILE, // -MD, -MF
    FLAG_SAVE_TEMPS,

    // The front end
    FLAG_LANGUAGE,       // -x
    FLAG_STANDARD,       // -std
    FLAG_MACRO,          // -D, -U
    FLAG_INCLUDE_FOLDER, // -I, -isystem
    FLAG_FORCED_INCLUDE, // -include, -include-pch
    FLAG_TO_COMPILER,    // -Xclang, -Xarch_...: the value goes to the compiler proper

    // Code generation
    FLAG_OPTIMIZATION,    // -O
    FLAG_DEBUG,           // -g...
    FLAG_INSTRUMENTATION, // sanitizers, profiling and coverage
    FLAG_LTO,
    FLAG_TO_LLVM, // -mllvm

    // GPUs
    FLAG_GPU_ARCH,     // --offload-arch: a list with commas
    FLAG_HOST_ONLY,    // --offload-host-only
    FLAG_DEVICE_ONLY,  // --offload-device-only, --genco
    FLAG_OFFLOAD,      // any other option for how device code is built or linked
    FLAG_HIP_LOCATION, // --rocm-path, --hip-path, --hip-version

    // The linker
    FLAG_LIBRARY, // -l
    FLAG_LINKER,  // -L, -Wl, -shared

    // The compiler's own timing and parallelism. All but the first are nvcc's.
    FLAG_TIME_TRACE,        // -ftime-trace...
    FLAG_DEVICE_TIME_TRACE, // --fdevice-time-trace
    FLAG_TIME_TABLE,        // --time
    FLAG_THREADS,           // --threads
    FLAG_SPLIT_COMPILE,     // --split-compile
};

// It points into the arguments, and is valid as long as they are.
struct flag {
    enum flag_kind kind;
    str name;            // as written, without the value: "-I", "--offload-arch". "" for an operand
    const char *value;   // the end of the last argument, or all of it. "" if there is none
    bool lacks_value;    // it needs a value, but the command line ends here
    size_t index, count; // its arguments: the first, and whether there are 1 or 2
};

struct flag_reader {
    const string_list *args;
    size_t next;        // set it to 1 to skip the compiler's name
    bool only_operands; // after "--"
};

// False at the end. An unknown option is taken to have no value, or one that follows "=".
bool flag_next(struct flag_reader *reader, struct flag *flag);

// Finds the last flag of a kind. `flag` is unchanged if there is none.
bool flag_find_last(const string_list *args, enum flag_kind kind, struct flag *flag);

// Appends a flag that was read from `args` to `command`, as it was written.
void flag_append(const struct flag *flag, const string_list *args, string_list *command);

// Whether the compilers take an operand for a source or a header, going by its extension.
bool flag_operand_is_source(str path);
