// For -###, clang prints each command that it would run on a line that begins with a space. Those
// whose first argument is -cc1 are the passes:
//
//      "/usr/bin/clang" "-cc1" "-triple" "amdgcn-amd-amdhsa" "-target-cpu" "gfx90a" ... "k.hip"
#include "shim/clang_jobs.h"

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "shim/tracer.h"

// How the driver hands a pass the command line to record, and what stops it from doing so.
static const struct {
    const char *option, *off;
} recordings[] = {
    {"-dwarf-debug-flags", "-gno-record-command-line"},
    {"-record-command-line", "-fno-record-command-line"},
};

// The command line as clang would write it into the object, if it does, by where it goes.
struct recorded {
    const char *lines[COUNT_OF(recordings)];
    bool differ; // from one pass to another
};

// After clang 23 the triple names the processor: amdgpu9.0a is gfx90a, and amdgpu9.4 is
// gfx9-4-generic.
static const char *processor_in(str triple, struct arena *arena)
{
    str minor = str_next(&triple, '-');
    if (!str_cut_prefix(&minor, "amdgpu") || !minor.length)
        return str_starts(minor, "nvptx") ? "nvptx" : "amdgpu";
    str major = str_next(&minor, '.');
    return arena_printf(arena, "gfx%.*s%s%.*s%s", STR_ARG(major), minor.length == 1 ? "-" : "",
                        STR_ARG(minor), minor.length < 2 ? "-generic" : "");
}

// As -Xarch_ wants it: "gfx908:sramecc+:xnack-".
static const char *arch_of(const string_list *words, struct arena *arena)
{
    static const char *const features[] = {"sramecc", "xnack"};
    const char *triple = argv_after(words, "-triple"), *output = argv_after(words, "-o"),
               *arch = argv_after(words, "-target-cpu");
    str target = str_from(triple ? triple : ""), file = path_name(str_from(output ? output : ""));
    if (str_starts(target, "spirv64-amd"))
        return "amdgcnspirv";
    if (!str_starts(target, "amdg") && !str_starts(target, "nvptx"))
        return "host";
    arch = arch ? arch : processor_in(target, arena);
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        for (const char *sign = "+-"; *sign; sign++) {
            const char *suffix = arena_printf(arena, ":%s%c", features[i], *sign);
            if (argv_contains(words, arena_printf(arena, "%c%s", *sign, features[i])) ||
                str_contains(file, suffix))
                arch = arena_printf(arena, "%s%s", arch, suffix);
        }
    }
    return arch;
}

// A pass that reads another's output knows only the name of the source.
static const char *source_of(const struct run *run, const string_list *words)
{
    const string_list *sources = &run->invocation->sources;
    const char *input = path_absolute(run->arena, *VEC_LAST(words)),
               *name = argv_after(words, "-main-file-name");
    if (argv_contains(sources, input))
        return input;
    VEC_EACH (source, sources)
        if (name && str_is(path_name(str_from(*source)), name))
            return *source;
    return sources->items[0];
}

static struct job describe_job(const struct run *run, const string_list *words)
{
    struct job job = {.source = source_of(run, words), .arch = arch_of(words, run->arena)};
    const char *output = argv_after(words, "-o");
    job.usual_path = argv_suffix(words, "-ftime-trace=");
    job.user_wants_it = job.usual_path || argv_contains(words, "-ftime-trace");
    if (job.usual_path && file_is_folder(job.usual_path) && output)
        output = path_join(run->arena, job.usual_path, path_name(str_from(output)).data);
    if ((!job.usual_path || file_is_folder(job.usual_path)) && output)
        job.usual_path =
            arena_printf(run->arena, "%.*s.json", STR_ARG(path_stem(str_from(output))));
    // The names of temporary files will be other ones in the real run.
    if (job.usual_path && run->scratch && str_starts(str_from(job.usual_path), run->scratch))
        job.usual_path = NULL;
    return job;
}

static void note_recording(const struct run *run, struct recorded *recorded,
                           const string_list *words)
{
    for (size_t i = 0; i < COUNT_OF(recordings); i++) {
        const char *asked = argv_after(words, recordings[i].option);
        if (!asked)
            continue;
        str line = str_from(asked);
        size_t question = str_find_last(line, " -###");
        const char *plain = arena_printf(run->arena, "%.*s%s", STR_ARG(str_take(line, question)),
                                         str_drop(str_drop(line, question), strlen(" -###")).data);
        recorded->differ |= recorded->lines[i] && strcmp(recorded->lines[i], plain) != 0;
        recorded->lines[i] = plain;
    }
}

// With -grecord-command-line our flags would end up in the object, so clang is told what to record.
static void keep_recorded_line(struct run *run, const struct recorded *recorded)
{
    if (recorded->differ)
        run->problem =
            "clang records its command line in the object, so that has the tracing flags in it";
    for (size_t i = 0; i < COUNT_OF(recordings) && !recorded->differ; i++)
        if (recorded->lines[i])
            ARGV_ADD(&run->flags, recordings[i].off, "-Xclang", recordings[i].option, "-Xclang",
                     recorded->lines[i]);
}

// lld writes its trace beside its output, which is in $TMPDIR unless that is to be kept.
static void note_device_link(struct clang_jobs *found, const string_list *words)
{
    if (!str_starts(path_name(str_from(words->items[0])), "clang-linker-wrapper") ||
        !argv_contains(words, "--emit-fatbin-only"))
        return;
    found->links_devices = true;
    VEC_EACH (word, words)
        found->links_are_out_of_reach |= str_ends(str_from(*word), "-save-temps") ||
                                         str_contains(str_from(*word), "=--time-trace") ||
                                         str_contains(str_from(*word), "spirv");
}

struct clang_jobs clang_jobs_list(struct run *run)
{
    string_list words = {0}, archs = {0};
    struct recorded recorded = {0};
    struct clang_jobs found = {.by_arch = true};
    for (str answer = str_from(run->answer); tracer_next_command(&answer, run->arena, &words);) {
        note_device_link(&found, &words);
        if (words.count < 2 || strcmp(words.items[1], "-cc1") != 0)
            continue;
        note_recording(run, &recorded, &words);
        struct job job = describe_job(run, &words);
        bool repeats = argv_contains(&archs, job.arch);
        found.by_arch &= !repeats && (strcmp(job.arch, "host") == 0 ||
                                      argv_contains(&words, "-fcuda-is-device"));
        job.trace = repeats ? arena_printf(run->arena, "%zu-%s.json", run->jobs.count, job.arch)
                            : arena_printf(run->arena, "%s.json", job.arch);
        VEC_PUSH(&archs, job.arch);
        VEC_PUSH(&run->jobs, job);
    }
    keep_recorded_line(run, &recorded);
    VEC_FREE(&words);
    VEC_FREE(&archs);
    return found;
}
