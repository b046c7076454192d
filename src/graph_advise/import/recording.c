// Tells each file's format by its first bytes, and gives it to that format's reader.
#include "common/formats/input.h"
#include "graph_advise/import/readers.h"

enum {
    HEAD_SIZE = 4096,
    MAX_DEVICES = 1024,
};

static bool is_database(str head)
{
    return str_starts(head, "SQLite format 3");
}

static bool is_rocprof_json(str head)
{
    return str_starts(str_trim(head), "{") && str_contains(head, "\"rocprofiler-sdk-tool\"");
}

static bool is_nsight_report(str head)
{
    return str_starts(head, "NVIDIA Tegra Profiler Report");
}

static bool refuse_nsight_report(struct recording *recording, const struct walk_file *file,
                                 struct error *error)
{
    (void)recording;
    return error_set(error,
                     "only Nsight Systems can read its own reports; run `nsys export --type sqlite "
                     "%s`, and name the .sqlite file",
                     file->path);
}

static bool is_json(str head)
{
    return str_starts(str_trim(head), "{") || str_starts(str_trim(head), "[");
}

typedef bool reader(struct recording *recording, const struct walk_file *file, struct error *error);

// Null stands for the reader of Chrome traces, which also explains what nothing can read.
static reader *choose_reader(const struct walk_file *file)
{
    static const struct {
        bool (*recognizes)(str head);
        reader *read;
    } formats[] = {
        {is_database, nsight_read},
        {is_nsight_report, refuse_nsight_report},
        {is_rocprof_json, rocprof_json_read},
        {is_json, NULL},
        {rocprof_csv_recognizes, rocprof_csv_read},
    };
    if (str_ends(str_from(file->path), ".nsys-rep") || str_ends(str_from(file->path), ".qdrep"))
        return refuse_nsight_report;
    struct error ignored;
    struct buffer head = {0};
    struct input *input = file->stream ? NULL : input_open(file->path, &ignored);
    if (input)
        input_read(input, &head, HEAD_SIZE, &ignored);
    input_close(input);
    size_t format = 0;
    while (format < COUNT_OF(formats) && !formats[format].recognizes(buffer_str(&head)))
        format++;
    buffer_free(&head);
    return format < COUNT_OF(formats) ? formats[format].read : NULL;
}

static void skip(struct recording *recording, const struct walk_file *file, const char *reason)
{
    VEC_PUSH(&recording->skipped,
             (struct walk_problem){file->path, arena_copy(&recording->arena, str_from(reason))});
}

static void read_chrome_traces(struct recording *recording, const struct walk_file *files,
                               size_t count, const struct trace_options *options)
{
    struct read_outcome *outcomes = ARENA_ARRAY(&recording->arena, struct read_outcome, count);
    pytorch_read(files, count, recording->names, options, outcomes);
    for (size_t i = 0; i < count; i++) {
        if (outcomes[i].process)
            VEC_PUSH(&recording->processes, outcomes[i].process);
        else if (files[i].named || !outcomes[i].is_unrelated)
            skip(recording, &files[i], outcomes[i].reason);
        free((void *)outcomes[i].reason);
    }
}

static void read_files(struct recording *recording, struct walk *walk,
                       const struct trace_options *options)
{
    size_t chrome_count = 0;
    VEC_EACH (file, &walk->files) {
        struct error error;
        size_t before = recording->processes.count;
        reader *read = choose_reader(file);
        if (!read) {
            walk->files.items[chrome_count++] = *file;
        } else if (!read(recording, file, &error)) {
            recording_truncate(recording, before);
            skip(recording, file, error.message);
        }
    }
    rocprof_csv_join(recording);
    if (chrome_count)
        read_chrome_traces(recording, walk->files.items, chrome_count, options);
}

static bool explain_nothing(const struct recording *recording, const string_list *paths,
                            struct error *error)
{
    struct buffer text = {0};
    VEC_EACH (problem, &recording->skipped)
        buffer_printf(&text, "%s%s: %s", text.length ? "\n" : "", problem->path, problem->reason);
    if (!text.length)
        buffer_printf(&text, "there is no GPU profile in %s; " PROFILES_READ, paths->items[0]);
    error_set(error, "%.*s", STR_ARG(buffer_str(&text)));
    buffer_free(&text);
    return false;
}

static bool link_all(struct recording *recording, struct error *error)
{
    VEC_EACH (process, &recording->processes) {
        gpu_process_link(*process, recording->names);
        size_t devices = 1;
        for (size_t i = 1; i < (*process)->ops.count; i++)
            devices += (*process)->ops.items[i].device != (*process)->ops.items[i - 1].device;
        if (devices > MAX_DEVICES)
            return error_set(error, "%s: one process has more than %d devices", (*process)->path,
                             MAX_DEVICES);
    }
    return true;
}

static bool enters_any(str folder)
{
    (void)folder;
    return true;
}

struct recording *recording_read(const string_list *paths, const struct trace_options *options,
                                 struct error *error)
{
    struct recording *recording = memory_zeroed(1, sizeof *recording);
    struct walk walk = {0};
    recording->names = names_create();
    recording->threads = options->threads;
    bool ok = walk_paths(&walk, paths, enters_any, &recording->arena, error);
    if (ok) {
        VEC_EACH (problem, &walk.problems)
            VEC_PUSH(&recording->skipped, *problem);
        read_files(recording, &walk, options);
    }
    walk_free(&walk);
    if (!ok || !link_all(recording, error) ||
        (!recording->processes.count && !explain_nothing(recording, paths, error))) {
        recording_free(recording);
        return NULL;
    }
    return recording;
}

void recording_truncate(struct recording *recording, size_t first)
{
    while (recording->processes.count > first)
        gpu_process_free(recording->processes.items[--recording->processes.count]);
}

void recording_free(struct recording *recording)
{
    if (!recording)
        return;
    recording_truncate(recording, 0);
    VEC_FREE(&recording->processes);
    VEC_FREE(&recording->skipped);
    VEC_FREE(&recording->strays);
    names_destroy(recording->names);
    arena_free(&recording->arena);
    free(recording);
}
