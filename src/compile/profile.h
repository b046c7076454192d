// What is known about one build: the model that readers fill in and reports are made from.
// It is plain data, owned by the profile and released by profile_free.
#pragma once

#include "base/map.h"
#include "base/names.h"
#include "base/walk.h"
#include "report/finding.h"

#define NO_INDEX MAP_ABSENT

// Each moment of a compile belongs to exactly one phase.
enum phase {
    PHASE_PREPROCESS,
    PHASE_HEADERS,
    PHASE_PARSE,
    PHASE_TEMPLATES,
    PHASE_IR,
    PHASE_OPTIMIZE,
    PHASE_CODEGEN,
    PHASE_GCC_PARSE,
    PHASE_GCC_TEMPLATES,
    PHASE_GCC_BACKEND,
    PHASE_CUDAFE,
    PHASE_CICC,
    PHASE_PTXAS,
    PHASE_HOST_COMPILER,
    PHASE_OTHER,
    PHASE_COUNT,
};

#define PHASE_ALL PHASE_COUNT

const char *phase_key(enum phase phase);   // as JSON has it
const char *phase_title(enum phase phase); // as people read it

// The figures that add up, from a pass to a unit, an architecture and the build.
struct times {
    int64_t total_ns, frontend_ns, backend_ns;
    int64_t phase_ns[PHASE_COUNT];
    int64_t events, instantiations, instantiation_ns;
    // Time that the compiler's own totals have and its spans do not.
    int64_t unseen_instantiation_ns, unseen_header_ns;
};

static inline int64_t times_of(const struct times *times, enum phase phase)
{
    return phase == PHASE_ALL ? times->total_ns : times->phase_ns[phase];
}

void times_add(struct times *sum, const struct times *more);

// Gives `phase` as much of `duration_ns` as no other phase has taken from total_ns.
void times_assign(struct times *times, enum phase phase, int64_t duration_ns);

enum tool {
    TOOL_CLANG,
    TOOL_LLD,
    TOOL_NVCC,     // from the JSON trace
    TOOL_NVCC_CSV, // from the --time table
    TOOL_LAUNCHER, // only kernkit-shim saw it
};

// What the names of the LLVM passes say about the target.
enum target {
    TARGET_CPU = 1,
    TARGET_AMDGPU = 2,
    TARGET_NVPTX = 4,
};

// The architecture of a device pass when nothing says more than its vendor.
#define ARCH_SOME_AMD "amdgpu"
#define ARCH_SOME_NVIDIA "nvptx"

static inline bool arch_is_vague(str arch)
{
    return STR_IS_ANY(arch, ARCH_SOME_AMD, ARCH_SOME_NVIDIA);
}

// One run of a compiler for one architecture; for nvcc, one step of such a run.
struct pass {
    enum tool tool;
    uint32_t file, ordinal; // the index in `inputs`, and the place among that file's passes
    uint32_t unit;          // NO_INDEX for a link
    name_id source, arch;
    struct times times;
    int64_t shortest_span_ns; // 0 if there was none

    unsigned targets; // of enum target
    bool offloads;    // it compiled HIP or CUDA

    // nvcc only
    enum phase step;
    name_id invocation, object;
};

static inline uint64_t pass_key(const struct pass *pass)
{
    return map_pair(pass->file, pass->ordinal);
}

struct arch_times {
    name_id arch;
    struct times times;
};

typedef VEC(struct arch_times) arch_list;

// One source file compiled into one object, with its host and device passes.
struct unit {
    const char *name;               // unique in the profile
    name_id source;                 // NAME_NONE if nothing named it
    const char *directory, *object; // where it was compiled, and into what; null if unknown
    uint32_t command;               // in `commands`, or NO_INDEX
    struct times times;
    arch_list archs;
    VEC(uint32_t) files;      // in `inputs`
    string_list wanted_archs; // what its command line asked for, where that is known
    unsigned tools;           // a bit for each enum tool that reported on it
    bool offloads;

    // What is missing
    string_list missing_archs;
    bool lacks_device, is_stale;
};

// A template, family, header, function or LLVM pass. docs/analyze.md defines the two times.
struct row {
    name_id name;
    uint32_t passes; // those in which it occurs
    int64_t count, total_ns, self_ns;
    int64_t device_ns; // the part of self_ns spent in device passes

    // Functions and their families: the part of self_ns that is not optimisation.
    int64_t codegen_ns;

    // Templates and functions
    uint32_t family;
    // Templates: the costliest occurrence, the pass_key that had it and the row that enclosed it.
    uint32_t worst_parent;
    int64_t worst_ns;
    uint64_t worst_pass;
    bool is_class;

    // Where the tally is: see tally.c.
    uint32_t last_tree;
    int64_t counted_from_ns;
};

struct rows {
    struct row *items;
    size_t count, capacity;
    struct map by_name;
};

// The index of the row called `name`, which is added if it is new.
uint32_t rows_find(struct rows *rows, name_id name);

// One way in which a header is reached: a node of the tree of all includes.
struct inclusion {
    uint32_t header; // in `headers`
    uint32_t parent; // NO_INDEX if a source file includes it
    int64_t count, total_ns;
};

// One compiler pass that a command ran, and the trace that it left.
struct launch_job {
    const char *source, *arch, *trace; // "" where they do not apply
};

struct gcc_table {
    int64_t total_ns, parse_ns, template_ns, backend_ns;
};

// What kernkit-shim recorded about one command: see docs/profile.md.
struct launch {
    uint32_t file;
    bool is_link;
    const char *compiler, *directory, *output, *problem;
    string_list sources;
    VEC(struct launch_job) jobs;
    int64_t status, start_us, wall_ns, cpu_ns, peak_memory_bytes;
    VEC(struct gcc_table) gcc_tables; // one for each source, or none
};

// What `kernkit profile` recorded about the build as a whole.
struct build {
    bool known, interrupted;
    const char *command, *root;
    int64_t status, wall_ns, granularity_us;
    int64_t jobs, cores; // 0 if unknown
};

struct link {
    const char *name;
    int64_t total_ns;
};

struct skipped {
    const char *path, *reason;
};

struct profile {
    struct arena arena;
    struct names *names;
    name_id host; // the architecture

    struct walk inputs;
    VEC(struct skipped) skipped;
    size_t trace_count, build_count;
    struct build build;
    VEC(struct launch) commands;
    VEC(struct pass) passes; // in order of pass_key

    struct rows templates, families, headers, functions, function_families, llvm_passes;
    VEC(struct inclusion) inclusions;
    struct map inclusion_index;
    uint32_t tree_count;

    VEC(struct unit) units;
    VEC(struct link) links; // costliest first
    arch_list archs;        // the host, then by name
    struct times times;

    // What is missing
    string_list untraced_objects;
    finding_list findings;
};

struct profile *profile_create(void);
void profile_free(struct profile *profile);

static inline str profile_text(const struct profile *profile, name_id name)
{
    return names_text(profile->names, name);
}

static inline const char *profile_path(const struct profile *profile, uint32_t file)
{
    return profile->inputs.files.items[file].path;
}

// A path as reports show it: relative to the project, if `kernkit profile` named one.
str profile_short_path(const struct profile *profile, str path);

void profile_sort_passes(struct profile *profile);

// The pass with that pass_key, which must exist.
const struct pass *profile_pass(const struct profile *profile, uint64_t key);

// The entry for `arch`, or null.
struct arch_times *arch_list_find(const arch_list *archs, name_id arch);

// The time of all architectures but the host.
int64_t profile_device_ns(const struct profile *profile, const arch_list *archs);

// The granularity of the traces: as recorded, or else the shortest span seen. 0 if unknown.
int64_t profile_granularity_ns(const struct profile *profile);
