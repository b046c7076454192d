// For -###, clang prints each command that it would run on a line that begins with a space. Those
// whose first argument is -cc1 are the passes:
//
//      "/usr/bin/clang" "-cc1" "-triple" "amdgcn-amd-amdhsa" "-target-cpu" "gfx90a" ... "k.hip"
#include "shim/clang_jobs.h"

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "shim/tracer.h"

// The -cc1 options that carry a command line to record, and the driver flags that turn them off.
static const struct {
    const char *option, *off;
} recordings[] = {
    {"-dwarf-debug-flags", "-gno-record-command-line"},
    {"-record-command-line", "-fno-record-command-line"},
};

// The command line as clang would write it into the object, if it does, for each of those.
struct recorded_lines {
    const char *lines[COUNT_OF(recordings)];
    bool differ; // from one pass to another
};

// After clang 23 the triple names the processor: amdgpu9.0a is gfx90a, and amdgpu9.4 is
// gfx9-4-generic.
static const char *processor_in(str triple, struct arena *arena)
{
    str version = str_next(&triple, '-');
    if (str_starts(version, "nvptx"))
        return "nvptx";
    if (!str_cut_prefix(&version, "amdgpu") || !version.length)
        return "amdgpu";
    str major = str_next(&version, '.');
    str minor = version;
    if (minor.length == 0)
        return arena_printf(arena, "gfx%.*s-generic", STR_ARG(major));
    if (minor.length == 1)
        return arena_printf(arena, "gfx%.*s-%.*s-generic", STR_ARG(major), STR_ARG(minor));
    return arena_printf(arena, "gfx%.*s%.*s", STR_ARG(major), STR_ARG(minor));
}

// As -Xarch_ takes it: "gfx908:sramecc+:xnack-".
static const char *arch_of(const string_list *args, struct arena *arena)
{
    static const char *const features[] = {"sramecc", "xnack"};
    str triple = str_from(text_or(argv_after(args, "-triple"), ""));
    if (str_starts(triple, "spirv64-amd"))
        return "amdgcnspirv";
    if (!str_starts(triple, "amdg") && !str_starts(triple, "nvptx"))
        return "host";
    const char *arch = argv_after(args, "-target-cpu");
    if (!arch)
        arch = processor_in(triple, arena);
    str output = path_name(str_from(text_or(argv_after(args, "-o"), "")));
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        for (const char *sign = "+-"; *sign; sign++) {
            const char *suffix = arena_printf(arena, ":%s%c", features[i], *sign);
            if (argv_contains(args, arena_printf(arena, "%c%s", *sign, features[i])) ||
                str_contains(output, suffix))
                arch = arena_printf(arena, "%s%s", arch, suffix);
        }
    }
    return arch;
}

// A pass that reads another's output has only the source's file name.
static const char *source_of(const struct run *run, const string_list *args)
{
    const string_list *sources = &run->invocation->sources;
    const char *input = path_absolute(run->arena, *VEC_LAST(args));
    const char *name = argv_after(args, "-main-file-name");
    if (argv_contains(sources, input))
        return input;
    VEC_EACH (source, sources)
        if (name && str_is(path_name(str_from(*source)), name))
            return *source;
    return sources->items[0];
}

static struct shim_job describe_job(const struct run *run, const string_list *args)
{
    struct shim_job job = {.source = source_of(run, args), .arch = arch_of(args, run->arena)};
    const char *output = argv_after(args, "-o");
    job.default_path = argv_suffix(args, "-ftime-trace=");
    job.user_wants_trace = job.default_path || argv_contains(args, "-ftime-trace");
    if (job.default_path && file_is_folder(job.default_path) && output)
        output = path_join(run->arena, job.default_path, path_name(str_from(output)).data);
    if ((!job.default_path || file_is_folder(job.default_path)) && output)
        job.default_path =
            arena_printf(run->arena, "%.*s.json", STR_ARG(path_stem(str_from(output))));
    // The names of temporary files will differ in the real run.
    if (job.default_path && run->scratch && str_starts(str_from(job.default_path), run->scratch))
        job.default_path = NULL;
    return job;
}

static void note_recording(const struct run *run, struct recorded_lines *recorded,
                           const string_list *args)
{
    for (size_t i = 0; i < COUNT_OF(recordings); i++) {
        const char *value = argv_after(args, recordings[i].option);
        if (!value)
            continue;
        // The line is that of the probe, so its -### has to go.
        str line = str_from(value);
        size_t probe = str_find_last(line, " -###");
        str before = str_take(line, probe);
        str after = str_drop(str_drop(line, probe), strlen(" -###"));
        const char *original = arena_printf(run->arena, "%.*s%s", STR_ARG(before), after.data);
        if (recorded->lines[i] && strcmp(recorded->lines[i], original) != 0)
            recorded->differ = true;
        recorded->lines[i] = original;
    }
}

// With -grecord-command-line our flags would end up in the object, so clang is told what to record.
static const char *keep_recorded_line(struct run *run, const struct recorded_lines *recorded)
{
    if (recorded->differ) {
        run->problem = "clang records its command line in the object, which therefore contains "
                       "kernkit's tracing flags";
        return "";
    }
    struct buffer flags = {0};
    for (size_t i = 0; i < COUNT_OF(recordings); i++) {
        if (!recorded->lines[i])
            continue;
        buffer_printf(&flags, "%s -Xclang %s -Xclang \"", recordings[i].off, recordings[i].option);
        for (const char *c = recorded->lines[i]; *c; c++) {
            if (*c == '"' || *c == '\\')
                buffer_putc(&flags, '\\');
            buffer_putc(&flags, *c);
        }
        buffer_puts(&flags, "\"\n");
    }
    return buffer_finish(&flags, run->arena);
}

// lld writes its trace beside its output, which is in $TMPDIR unless that is to be kept.
static void note_device_link(struct clang_jobs *found, const string_list *args)
{
    if (!str_starts(path_name(str_from(args->items[0])), "clang-linker-wrapper") ||
        !argv_contains(args, "--emit-fatbin-only"))
        return;
    found->links_devices = true;
    VEC_EACH (item, args) {
        str arg = str_from(*item);
        if (str_ends(arg, "-save-temps") || str_contains(arg, "=--time-trace") ||
            str_contains(arg, "spirv"))
            found->links_are_untraceable = true;
    }
}

struct clang_jobs clang_jobs_list(struct run *run)
{
    string_list args = {0}, archs = {0};
    struct recorded_lines recorded = {0};
    struct clang_jobs found = {.by_arch = true};
    str output = str_from(run->probe_output);
    while (tracer_next_command(&output, run->arena, &args)) {
        note_device_link(&found, &args);
        if (args.count < 2 || strcmp(args.items[1], "-cc1") != 0)
            continue;
        note_recording(run, &recorded, &args);
        struct shim_job job = describe_job(run, &args);
        job.trace = arena_printf(run->arena, "%s.json", job.arch);
        if (argv_contains(&archs, job.arch)) {
            job.trace = arena_printf(run->arena, "%zu-%s", run->jobs.count, job.trace);
            found.by_arch = false;
        }
        // -Xarch_ applies to offloading only, and not to a plain compile for a GPU target.
        if (strcmp(job.arch, "host") != 0 && !argv_contains(&args, "-fcuda-is-device"))
            found.by_arch = false;
        VEC_PUSH(&archs, job.arch);
        VEC_PUSH(&run->jobs, job);
    }
    found.recording_flags = keep_recorded_line(run, &recorded);
    VEC_FREE(&args);
    VEC_FREE(&archs);
    return found;
}
