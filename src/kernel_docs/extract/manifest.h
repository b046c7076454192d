// Reads build.toml, in any of its six editions. A string that the file does not give is null.
#pragma once

#include "common/report/finding.h"
#include "kernel_docs/extract/backend.h"
#include "kernel_docs/extract/files.h"

#define MANIFEST_NAME "build.toml"

enum framework {
    FRAMEWORK_TORCH,
    FRAMEWORK_TORCH_NOARCH, // only Python
    FRAMEWORK_TVM_FFI,
    FRAMEWORK_MLX_NOARCH,
    FRAMEWORK_COUNT,
};

struct listed_file {
    const char *path; // normalized
    uint32_t line;
    bool is_generated;
};

// A [kernel.NAME], or the framework's table, which lists the binding's sources.
struct kernel {
    const char *name;
    uint32_t line;
    backend_set backend; // one bit; none if it is unknown; all for the framework's table
    VEC(struct listed_file) sources;
    string_list includes, depends, cuda_capabilities, rocm_archs;
    string_list cxx_flags, device_flags;
    const char *cuda_minver;
};

struct python_file {
    const char *path, *module; // "python/a/b.py", "a.b"
};

struct manifest {
    const char *name, *package, *version, *license, *repo_id, *branch, *source;
    string_list upstreams;
    int edition;
    backend_set backends;
    enum framework framework;
    const char *cuda_minver, *cuda_maxver, *torch_minver, *torch_maxver;
    string_list stable_abi, python_depends, kernel_depends; // "2.9 (CUDA)" if for one backend
    string_list python_extensions;
    struct kernel binding;
    VEC(struct kernel) kernels; // in the file's order

    // A project with no build.toml; see extension.h. Its kernels are nameless groups of sources.
    bool is_extension;
    const char *database; // the compile_commands.json that gave its units, or null
    str build_scripts; // the text of its setup.py and the like, which name what the build creates
    VEC(struct python_file) python_files;
    string_list other_packages; // top-level ones that are installed beside `package`
};

struct read_options {
    // An extension's compile_commands.json is then ignored, since only one version may have it.
    bool is_for_diff;
    const char *package; // to take for an extension's main one, if it has it; may be null
};

bool source_path_is_unit(str path); // rather than a header

const char *framework_name(enum framework framework); // also the name of its table
const char *framework_folder(enum framework framework);

// Fails only if the file cannot be read, is not TOML, or has no usable name.
// The findings grow in the arena of `files`.
bool manifest_read(struct manifest *manifest, struct project_files *files, finding_list *findings,
                   struct error *error);

// Only the name, quickly. Null if it cannot be read, which manifest_read then reports.
const char *manifest_read_name(const char *root, struct arena *arena);
