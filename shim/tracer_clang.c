// Plain -ftime-trace gives only the host's pass. What gets them all depends on the command:
//
//  - One pass: name its file with -Xclang.
//  - One pass for each architecture: name each file with -Xarch_ARCH -Wp,...
//  - More (several sources, -save-temps): send all to one pipe, and split what comes out of it.
//  - clang 14 and older cannot name a file. They leave each trace beside the pass's own output,
//    which for a device is in $TMPDIR.
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/words.h"
#include "shim/splitter.h"
#include "shim/tracer.h"

enum {
    FIRST_VERSION_WITH_TRACES = 9,
    FIRST_VERSION_THAT_NAMES_THEM = 15,
    FIRST_VERSION_WITH_LINES = 19,
};

// How the driver hands a pass the command line to record, and what stops it from doing so.
static const struct {
    const char *option, *off;
} recordings[] = {
    {"-dwarf-debug-flags", "-gno-record-command-line"},
    {"-record-command-line", "-fno-record-command-line"},
};

struct plan {
    int64_t version;
    bool by_arch; // each pass can be reached through its architecture
    struct splitter *splitter;
    // The command line as clang would write it into the object, if it does, by where it goes.
    const char *recorded[COUNT_OF(recordings)];
    bool records_several;
};

static int64_t version_in(str answer)
{
    str rest = str_drop(answer, str_find(answer, "clang version "));
    int64_t major = 0;
    return str_cut_prefix(&rest, "clang version ") && str_to_count(str_next(&rest, '.'), &major)
               ? major
               : 0;
}

static bool recognizes(str answer)
{
    return version_in(answer) >= FIRST_VERSION_WITH_TRACES;
}

// As -Xarch_ wants it: "gfx908:sramecc+:xnack-".
static const char *arch_of(const string_list *words, struct arena *arena)
{
    static const char *const features[] = {"sramecc", "xnack"};
    const char *triple = words_after(words, "-triple"),
               *processor = words_after(words, "-target-cpu");
    str target = str_from(triple ? triple : "");
    if (str_starts(target, "spirv64-amd"))
        return "amdgcnspirv";
    if (!str_starts(target, "amdgcn") && !str_starts(target, "nvptx"))
        return "host";
    const char *arch = processor ? processor : str_starts(target, "amdgcn") ? "amdgpu" : "nvptx";
    for (size_t i = 0; i < COUNT_OF(features); i++)
        for (const char *sign = "+-"; *sign; sign++)
            if (words_contain(words, arena_printf(arena, "%c%s", *sign, features[i])))
                arch = arena_printf(arena, "%s:%s%c", arch, features[i], *sign);
    return arch;
}

// A pass that reads another's output knows only the name of the source.
static const char *source_of(const struct run *run, const string_list *words)
{
    const string_list *sources = &run->invocation->sources;
    const char *input = path_absolute(run->arena, *VEC_LAST(words)),
               *name = words_after(words, "-main-file-name");
    if (words_contain(sources, input))
        return input;
    VEC_EACH (source, sources)
        if (name && str_is(path_name(str_from(*source)), name))
            return *source;
    return sources->items[0];
}

static struct job describe_job(const struct run *run, const string_list *words)
{
    struct job job = {.source = source_of(run, words), .arch = arch_of(words, run->arena)};
    const char *output = words_after(words, "-o");
    job.usual_path = words_suffix(words, "-ftime-trace=");
    job.user_wants_it = job.usual_path || words_contain(words, "-ftime-trace");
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

static void note_recording(const struct run *run, struct plan *plan, const string_list *words)
{
    for (size_t i = 0; i < COUNT_OF(recordings); i++) {
        const char *asked = words_after(words, recordings[i].option);
        if (!asked)
            continue;
        str line = str_from(asked);
        size_t question = str_find_last(line, " -###");
        const char *plain = arena_printf(run->arena, "%.*s%s", STR_ARG(str_take(line, question)),
                                         str_drop(str_drop(line, question), strlen(" -###")).data);
        plan->records_several |= plan->recorded[i] && strcmp(plan->recorded[i], plain) != 0;
        plan->recorded[i] = plain;
    }
}

// With -grecord-command-line our flags would end up in the object, so clang is told what to record.
static void keep_recorded_line(struct run *run, const struct plan *plan)
{
    if (plan->records_several)
        run->problem =
            "clang records its command line in the object, so that has the tracing flags in it";
    for (size_t i = 0; i < COUNT_OF(recordings) && !plan->records_several; i++)
        if (plan->recorded[i])
            WORDS_ADD(&run->flags, recordings[i].off, "-Xclang", recordings[i].option, "-Xclang",
                      plan->recorded[i]);
}

// An old clang writes over whatever has the name that it picks for the trace.
static void move_users_files(const struct run *run, bool aside)
{
    VEC_EACH (job, &run->jobs) {
        if (!job->usual_path || job->user_wants_it)
            continue;
        const char *spare = arena_printf(run->arena, "%s.kernkit-saved", job->usual_path);
        if (!aside)
            rename(spare, job->usual_path);
        else if (!file_exists(spare))
            rename(job->usual_path, spare);
    }
}

static void list_jobs(struct run *run, struct plan *plan)
{
    string_list words = {0}, archs = {0};
    plan->by_arch = true;
    for (str answer = str_from(run->answer); tracer_next_command(&answer, run->arena, &words);) {
        if (words.count < 2 || strcmp(words.items[1], "-cc1") != 0)
            continue;
        note_recording(run, plan, &words);
        struct job job = describe_job(run, &words);
        bool repeats = words_contain(&archs, job.arch);
        plan->by_arch &= !repeats && (strcmp(job.arch, "host") == 0 ||
                                      words_contain(&words, "-fcuda-is-device"));
        job.trace = repeats ? arena_printf(run->arena, "%zu-%s.json", run->jobs.count, job.arch)
                            : arena_printf(run->arena, "%s.json", job.arch);
        VEC_PUSH(&archs, job.arch);
        VEC_PUSH(&run->jobs, job);
    }
    VEC_FREE(&words);
    VEC_FREE(&archs);
}

static const char *trace_flag(const struct run *run, const char *name)
{
    return arena_printf(run->arena, "-ftime-trace=%s/%s", run->plain_folder, name);
}

static void trace_by_arch(struct run *run)
{
    // Should clang spell an architecture otherwise, -Werror must not fail the build for it.
    WORDS_ADD(&run->flags, "--start-no-unused-arguments");
    VEC_EACH (job, &run->jobs)
        WORDS_ADD(&run->flags, arena_printf(run->arena, "-Xarch_%s", job->arch),
                  arena_printf(run->arena, "-Wp,%s", trace_flag(run, job->trace)));
    WORDS_ADD(&run->flags, "--end-no-unused-arguments");
}

static void trace_through_pipe(struct run *run, struct plan *plan)
{
    string_list paths = {0};
    VEC_EACH (job, &run->jobs)
        VEC_PUSH(&paths, path_join(run->arena, run->folder, job->trace));
    plan->splitter = splitter_start(path_join(run->arena, run->folder, "pipe"), &paths, run->arena);
    if (plan->splitter)
        WORDS_ADD(&run->flags, "-Xclang", trace_flag(run, "pipe"));
    VEC_FREE(&paths);
}

// The flag came late in the work on 19, so a "19.0.0git", as ROCm has, may lack it.
static bool can_give_lines(const struct run *run, const struct plan *plan)
{
    return plan->version >= FIRST_VERSION_WITH_LINES &&
           !str_contains(str_from(run->answer), "clang version 19.0.");
}

static void prepare(struct run *run)
{
    struct plan *plan = run->state = ARENA_NEW(run->arena, struct plan);
    plan->version = version_in(str_from(run->answer));
    list_jobs(run, plan);
    if (!run->jobs.count)
        return;
    keep_recorded_line(run, plan);
    if (plan->version < FIRST_VERSION_THAT_NAMES_THEM) {
        move_users_files(run, true);
        WORDS_ADD(&run->flags, "-Xclang", "-ftime-trace");
        if (run->scratch)
            WORDS_ADD(&run->environment, arena_printf(run->arena, "TMPDIR=%s", run->scratch));
    } else if (run->jobs.count == 1) {
        WORDS_ADD(&run->flags, "-Xclang", trace_flag(run, run->jobs.items[0].trace));
    } else if (plan->by_arch) {
        trace_by_arch(run);
    } else {
        trace_through_pipe(run, plan);
    }
    WORDS_ADD(&run->flags, "-Xclang",
              arena_printf(run->arena, "-ftime-trace-granularity=%" PRId64, run->granularity_us));
    if (can_give_lines(run, plan))
        WORDS_ADD(&run->flags, "-Xclang", "-ftime-trace-verbose");
}

// "m-1f2e3d.json" for the host and "m-1f2e3d/m-gfx90a.json" for a device.
static const char *find_temporary_trace(const struct run *run, const struct job *job,
                                        const char *folder)
{
    const char *stem =
        arena_printf(run->arena, "%.*s-", STR_ARG(path_stem(path_name(str_from(job->source)))));
    bool on_host = strcmp(job->arch, "host") == 0;
    const char *found = NULL;
    string_list names = {0};
    struct error ignored;
    folder_list(folder, run->arena, &names, &ignored);
    for (size_t i = 0; !found && i < names.count; i++) {
        const char *path = path_join(run->arena, folder, names.items[i]);
        str rest = str_from(names.items[i]);
        if (file_is_folder(path))
            found = find_temporary_trace(run, job, path);
        else if (str_cut_prefix(&rest, stem) && str_cut_suffix(&rest, ".json") &&
                 (on_host ? rest.length == 6 && folder == run->scratch
                          : str_is(rest, job->arch) || str_is(str_next(&rest, '-'), job->arch)))
            found = path;
    }
    VEC_FREE(&names);
    return found;
}

static void fetch_unnamed_trace(const struct run *run, const struct job *job)
{
    const char *path = job->usual_path;
    struct error ignored;
    if (!path && run->scratch)
        path = find_temporary_trace(run, job, run->scratch);
    if (!path)
        return;
    file_copy(path, path_join(run->arena, run->folder, job->trace), &ignored);
    if (!job->user_wants_it || !job->usual_path)
        unlink(path);
}

static void collect(struct run *run)
{
    const struct plan *plan = run->state;
    if (plan->splitter)
        splitter_finish(plan->splitter);
    size_t found = 0;
    VEC_EACH (job, &run->jobs) {
        if (plan->version < FIRST_VERSION_THAT_NAMES_THEM)
            fetch_unnamed_trace(run, job);
        else
            run_share_trace(run, job);
        found += file_exists(path_join(run->arena, run->folder, job->trace));
    }
    if (plan->version < FIRST_VERSION_THAT_NAMES_THEM)
        move_users_files(run, false);
    if (run->jobs.count && !found) {
        run->jobs.count = 0;
        run->problem = "only the whole time is known, because the compiler wrote no trace; if a "
                       "compiler cache is hidden in a wrapper, even that is false";
    }
}

const struct tracer tracer_clang = {recognizes, prepare, collect};
