// The model of one build: the importers fill it in, and reports are made from it.
// It is plain data, owned by the profile and released by profile_free.
#pragma once

#include "build_time/model/build_record.h"
#include "build_time/model/includes.h"
#include "build_time/model/rows.h"
#include "build_time/ninja/schedule.h"
#include "common/base/walk.h"
#include "common/report/finding.h"
#include "common/report/shorten.h"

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
    PHASE_FATBINARY,
    PHASE_HOST_COMPILER,
    PHASE_OTHER,
    PHASE_COUNT,
};

#define PHASE_ALL PHASE_COUNT

extern const char *const phase_keys[];     // for JSON; ends with null
const char *phase_title(enum phase phase); // for display

// Figures that are summed from passes to units, architectures and the build.
struct times {
    int64_t total_ns, frontend_ns, backend_ns;
    int64_t phase_ns[PHASE_COUNT];
    int64_t events, instantiations, instantiation_ns;
    // Time in the compiler's own totals that no span covers, because of the granularity.
    int64_t unseen_instantiation_ns, unseen_header_ns;
};

static inline int64_t times_of(const struct times *times, enum phase phase)
{
    return phase == PHASE_ALL ? times->total_ns : times->phase_ns[phase];
}

void times_add(struct times *sum, const struct times *more);

// Adds `duration_ns` to a phase, capped so that the phases never exceed total_ns.
void times_assign(struct times *times, enum phase phase, int64_t duration_ns);

// What reported a pass.
enum pass_tool {
    TOOL_CLANG,
    TOOL_LLD,
    TOOL_NVCC,     // from the JSON trace
    TOOL_NVCC_CSV, // from the --time table
    TOOL_LAUNCHER, // from kernkit-shim's record alone
};

// Bit flags for the targets that the names of LLVM passes mention.
enum llvm_target {
    TARGET_CPU = 1,
    TARGET_AMDGPU = 2,
    TARGET_NVPTX = 4,
};

// The architecture of a device pass of which only the vendor is known.
#define ARCH_GENERIC_AMD "amdgpu"
#define ARCH_GENERIC_NVIDIA "nvptx"

static inline bool arch_is_generic(str arch)
{
    return STR_IS_ANY(arch, ARCH_GENERIC_AMD, ARCH_GENERIC_NVIDIA);
}

// A header or template span that took at least 2% of its pass. `--timeline` shows these.
struct long_span {
    name_id name;
    bool is_header;
    int64_t start_ns, duration_ns; // from the pass's start
};

// The parts of a pass that its trace, if it has one, does not itemise. See attribution.h.
struct charges {
    int64_t header_ns;      // it is in the pass's header costs too
    int64_t template_ns;    // it is in no family's costs
    int64_t startup_ns;     // to start and end the compiler's processes
    int64_t stub_ns;        // the host compiler's, in the files that nvcc generates
    int64_t apportioned_ns; // the part of the first two that was shared out, not measured
};

// One run of a compiler for one architecture; for nvcc, one step of such a run.
struct compiler_pass {
    enum pass_tool tool;
    uint32_t file, ordinal; // the index in `inputs`, and the position among that file's passes
    uint32_t unit;          // NO_INDEX for a link
    name_id source, arch;
    struct times times;
    int64_t shortest_span_ns; // 0 if there was none
    // Event counts from clang's own totals, which depend on neither the granularity nor the
    // machine's speed. 0 if unknown.
    int64_t template_work, other_work;

    // By row kind. Templates have only their major costs, unless the profile keeps detail.
    struct costs costs[ROW_LLVM_PASS];
    struct {
        struct long_span *items;
        size_t count;
    } long_spans;
    struct pass_includes includes;
    bool has_all_includes; // with those that include guards skipped
    struct charges charges;

    unsigned targets; // of enum llvm_target
    bool offloads;    // it compiled HIP or CUDA

    // nvcc only
    enum phase step;
    name_id invocation, object;
    int64_t table_ns;   // the --time table's figure, before the traced time is subtracted
    int64_t wrap_up_ns; // cicc's front end, after parsing and instantiating; not in snapshots
};

static inline uint64_t pass_key(const struct compiler_pass *pass)
{
    return map_pair(pass->file, pass->ordinal);
}

// Whether the cost is at least a thousandth of the pass.
static inline bool cost_is_major(const struct compiler_pass *pass, const struct cost *cost)
{
    return cost->total_ns >= pass->times.total_ns / 1000;
}

struct arch_times {
    name_id arch;
    struct times times;
};

typedef VEC(struct arch_times) arch_list;

// One source file compiled into one object, with its host and device passes.
struct unit {
    const char *name; // for display, and unique in the profile: "PATH" or "PATH [VARIANT]"
    name_id source;   // NAME_NONE if unknown
    const char *path; // the source, or failing that the object or the trace's stem
    // The CMake target or the object, if other units have the same path. Otherwise null.
    const char *variant;
    const char *directory, *object; // where it was compiled, and into what; null if unknown
    uint32_t command;               // in `commands`, or NO_INDEX
    struct times times;
    arch_list archs;
    index_list files, passes; // in `inputs` and `passes`
    string_list wanted_archs; // what its command line asked for, where that is known
    unsigned tools;           // a bit for each enum pass_tool that reported on it
    bool offloads;

    uint32_t schedule, step; // that compiled it, or NO_INDEX
    int64_t step_ns;         // the time of all units of that step
    int64_t wall_share_ns;   // its share of the first schedule's wall time

    // Set by missing_data_find
    string_list missing_archs;
    bool lacks_device, is_stale;
};

// One compiler pass that a command ran, and the trace that it left.
struct command_job {
    const char *source, *arch, *trace; // "" where they do not apply
    int64_t offset_ns;                 // when the trace's clock started; not in snapshots
};

// The phase times that gcc's -ftime-report gives for one source.
struct gcc_table {
    int64_t total_ns, parse_ns, template_ns, backend_ns;
};

// A time since the start of a command, with and without the stalls until then.
struct moment {
    int64_t measured_ns, corrected_ns;
};

// What kernkit-shim recorded about one command: see docs/build-time/profile.md.
struct compile_command {
    uint32_t file;
    bool is_link;
    bool has_threads, splits_compile; // nvcc was given --threads, or --split-compile
    const char *compiler, *directory, *output, *problem;
    string_list sources;
    VEC(struct command_job) jobs;
    int64_t status, start_us, wall_ns, cpu_ns, peak_memory_bytes;
    VEC(struct gcc_table) gcc_tables; // one for each source, or none

    // The part of wall_ns in which the machine kept it waiting. Its passes leave that out.
    int64_t stalled_ns;
    VEC(struct moment) moments;   // in order of time; not in snapshots
    int64_t calibration_ns;       // the CPU time of a fixed task while it ran; 0 if unknown
    int64_t calibration_id;       // of that task
    int64_t input_digest;         // of the files that it read; 0 if unknown
    const char *compiler_version; // "" if unknown
    string_list flags;            // without paths, or values that could be secret
    int64_t flags_digest; // of the macros and include paths, in too few bits to give one away
};

// It stands for the value in such a flag.
#define HIDDEN_VALUE "…"

// What the command would have taken on a quiet machine.
static inline int64_t command_time_ns(const struct compile_command *command)
{
    return MAX(command->wall_ns - command->stalled_ns, 0);
}

struct link {
    const char *name;
    int64_t total_ns;
};

struct skipped {
    const char *path, *reason;
};

// An input file, read from the disk or recorded in a snapshot.
struct input_file {
    const char *path, *absolute;
    int64_t size, modified_ns;
    uint32_t origin;      // 0 for the disk; each analysis that went into a snapshot has its own
    bool stream;          // a pipe, which can be read only once
    bool is_stale;        // a trace that is older than its source
    const char *left_out; // why a trace is not part of this build, or null
    int64_t digest;       // of the start of a trace, by which its copies are known; or 0

    // What compile_commands.json has for a trace, or null
    const char *directory, *source, *object;
    string_list archs;
};

struct profile {
    struct arena arena;
    struct arena input_arena; // has the paths of the inputs
    struct names *names;
    name_id host; // the name of the host architecture

    bool keeps_detail; // keep every template cost, and `template_pairs`

    VEC(struct input_file) inputs; // in order of their paths
    VEC(struct skipped) skipped;
    size_t trace_count;
    VEC(struct build) builds;
    struct build build; // known if there is exactly one; has a root if all share it
    VEC(struct compile_command) commands;
    VEC(struct compiler_pass) passes; // in order of pass_key
    VEC(struct schedule) schedules;   // longest first

    union {
        struct profile_rows rows[ROW_KIND_COUNT];
        struct {
            struct profile_rows families, templates, headers, function_families, functions,
                llvm_passes;
        };
    };
    struct branches include_tree, family_tree, template_pairs;
    struct includes includes;
    const char *header_copies; // a folder with headers of another machine at their paths, or null
    struct kernels *kernels;   // see profile_kernels

    VEC(struct unit) units;
    VEC(struct link) links; // costliest first
    arch_list archs;        // the host, then by name
    struct times times;
    struct map system_prefixes; // see system_headers.h

    // Set by missing_data_find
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
    return profile->inputs.items[file].path;
}

// The longest schedule, which is the one that reports show. Null if there is none.
static inline const struct schedule *profile_schedule(const struct profile *profile)
{
    return profile->schedules.count ? profile->schedules.items : NULL;
}

// For each step of a schedule, the units that it compiled.
index_list *profile_units_by_step(const struct profile *profile, uint32_t schedule);
void profile_free_units_by_step(const struct profile *profile, uint32_t schedule,
                                index_list *units);

// Lists a file as skipped. The path must live as long as the profile.
void profile_skip(struct profile *profile, const char *path, const char *reason);

// A path as reports show it: relative to the project, if `kernkit profile` named one.
str profile_short_path(const struct profile *profile, str path);

// Sorts the passes and records into an order that depends only on the paths, and sets `build`.
void profile_sort(struct profile *profile);
void profile_sort_passes(struct profile *profile);

// The pass with that pass_key, which must exist.
const struct compiler_pass *profile_pass(const struct profile *profile, uint64_t key);

// The unit's name and its parts, with the path as profile_short_path gives it.
struct path_label unit_label(const struct profile *profile, const struct unit *unit);

// What the passes of a unit spent on one row.
struct cost unit_cost(const struct profile *profile, const struct unit *unit, enum row_kind kind,
                      uint32_t row);

// A unit's architectures in the order in which compilers take them: the host last.
const struct arch_times *unit_arch_in_order(const struct profile *profile, const struct unit *unit,
                                            size_t position);

// For each family, where its member with the most self time is defined, or NAME_NONE.
// The caller frees the result.
name_id *profile_family_locations(const struct profile *profile);

// The entry for `arch`, or null.
struct arch_times *arch_list_find(const arch_list *archs, name_id arch);

// The time of all architectures but the host.
int64_t profile_device_ns(const struct profile *profile, const arch_list *archs);

static inline bool unit_has_device_code(const struct profile *profile, const struct unit *unit)
{
    return unit->offloads || profile_device_ns(profile, &unit->archs);
}

// The granularity of the traces: as recorded, or else the shortest span seen. 0 if unknown.
int64_t profile_granularity_ns(const struct profile *profile);
