// nvcc writes one trace for all architectures, and a table of its steps that has the truer times.
#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "shim/tracer.h"

static bool recognizes(str answer)
{
    return str_contains(answer, "Cuda compiler driver");
}

// nvcc takes -name and --name, with the value after a space or an equals sign.
static const char *value_of(const string_list *words, const char *name, struct arena *arena)
{
    const char *value = NULL;
    for (const char *dashes = "--"; !value && *dashes; dashes++) {
        value = argv_after(words, arena_printf(arena, "%s%s", dashes, name));
        value = value ? value : argv_suffix(words, arena_printf(arena, "%s%s=", dashes, name));
    }
    return value;
}

// Where the number of threads starts in words[index], or null if it is not there.
static const char *thread_count_in(const string_list *words, size_t index)
{
    str word = str_from(words->items[index]);
    bool follows = index > 0 && STR_IS_ANY(str_from(words->items[index - 1]), "-t", "--threads");
    int64_t count = 0;
    bool named = follows || str_cut_prefix(&word, "--threads=") || str_cut_prefix(&word, "-t=") ||
                 str_cut_prefix(&word, "-t");
    return named && str_to_count(word, &count) && count != 1 ? word.data : NULL;
}

static size_t count_thread_options(const string_list *words)
{
    size_t found = 0;
    for (size_t i = 0; i < words->count; i++)
        found += thread_count_in(words, i) != NULL;
    return found;
}

// nvcc 13.0 often fails when it traces with several threads. They do not change the object, so the
// option is turned down to one. False if it is in a file or a variable, out of reach.
static bool keep_to_one_thread(struct run *run, const string_list *words)
{
    string_list *command = run->command;
    if (count_thread_options(words) > count_thread_options(command)) {
        run->problem =
            "nvcc was not asked for its trace, which it cannot write safely with `--threads`";
        return false;
    }
    for (size_t i = 0; i < command->count; i++) {
        const char *word = command->items[i], *count = thread_count_in(command, i);
        if (count) {
            command->items[i] = arena_printf(run->arena, "%.*s1", (int)(count - word), word);
            run->problem =
                "nvcc ran on one thread, because it cannot trace safely with `--threads`; "
                "the wall time is longer and the memory less than in your own build";
        }
    }
    return true;
}

static bool can_trace(const struct run *run)
{
    struct version version = tracer_version(str_from(run->answer), "tools, release ");
    return version.major > 12 || (version.major == 12 && version.minor >= 8);
}

static void add_trace(struct run *run, const string_list *words)
{
    const char *users_name = value_of(words, "fdevice-time-trace", run->arena);
    struct job job = {.source = "", .arch = "", .trace = "nvcc.json", .user_wants_it = users_name};
    if (users_name) {
        const char *stem = strcmp(users_name, "-") == 0 ? run->invocation->output : users_name;
        job.usual_path =
            str_ends(str_from(stem), ".json") ? stem : arena_printf(run->arena, "%s.json", stem);
    } else if (can_trace(run) && keep_to_one_thread(run, words)) {
        ARGV_ADD(&run->flags,
                 arena_printf(run->arena, "--fdevice-time-trace=%s/nvcc", run->plain_folder));
    }
    VEC_PUSH(&run->jobs, job);
}

// An option may be given only once, so one that the user gave stays theirs.
static void prepare(struct run *run)
{
    static const char *const variables[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"};
    string_list words = {0};
    argv_add_all(&words, &run->invocation->words);
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *flags = getenv(variables[i]);
        argv_split(str_from(flags ? flags : ""), run->arena, &words);
    }
    add_trace(run, &words);
    if (!value_of(&words, "time", run->arena)) {
        ARGV_ADD(&run->flags, arena_printf(run->arena, "--time=%s/nvcc.csv", run->plain_folder));
        VEC_PUSH(&run->jobs, (struct job){.source = "", .arch = "", .trace = "nvcc.csv"});
    }
    VEC_FREE(&words);
}

static void collect(struct run *run)
{
    size_t kept = 0;
    VEC_EACH (job, &run->jobs) {
        run_share_trace(run, job);
        if (file_exists(path_join(run->arena, run->folder, job->trace)))
            run->jobs.items[kept++] = *job;
    }
    run->jobs.count = kept;
}

const struct tracer tracer_nvcc = {recognizes, prepare, collect};
