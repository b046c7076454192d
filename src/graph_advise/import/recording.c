// Detects each file's format from its first bytes, and passes the file to that format's reader.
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
                     "%s`, and pass the .sqlite file",
                     file->path);
}

static bool is_json(str head)
{
    return str_starts(str_trim(head), "{") || str_starts(str_trim(head), "[");
}

typedef bool format_reader(struct recording *recording, const struct walk_file *file,
                           struct error *error);

// Null means the reader of Chrome traces, which also reports files of unknown formats.
static format_reader *choose_reader(const struct walk_file *file)
{
    static const struct {
        bool (*recognizes)(str head);
        format_reader *read;
    } formats[] = {
        {is_database, nsight_read},
        {is_nsight_report, refuse_nsight_report},
        {is_rocprof_json, rocprof_json_read},
        {is_json, NULL},
        {rocprof_csv_recognizes, rocprof_csv_read},
    };
    if (str_ends(str_from(file->path), ".nsys-rep") || str_ends(str_from(file->path), ".qdrep"))
        return refuse_nsight_report;
    if (file->stream) // a pipe can be read only once
        return NULL;
    // The reader reports any error when it opens the file again.
    struct error ignored;
    struct input *input = input_open(file->path, &ignored);
    if (!input)
        return NULL;
    struct buffer head = {0};
    input_read(input, &head, HEAD_SIZE, &ignored);
    input_close(input);
    format_reader *read = NULL;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i].recognizes(buffer_str(&head))) {
            read = formats[i].read;
            break;
        }
    }
    buffer_free(&head);
    return read;
}

static void skip(struct recording *recording, const struct walk_file *file, const char *reason)
{
    VEC_PUSH(&recording->skipped,
             (struct walk_problem){file->path, arena_copy(&recording->arena, str_from(reason))});
}

static void read_chrome_traces(struct recording *recording, const struct walk_file *files,
                               size_t count, const struct trace_options *options)
{
    struct import_result *outcomes = ARENA_ARRAY(&recording->arena, struct import_result, count);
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
        format_reader *read = choose_reader(file);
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

static bool fail_with_skipped_files(const struct recording *recording, struct error *error)
{
    struct buffer text = {0};
    VEC_EACH (problem, &recording->skipped) {
        if (text.length)
            buffer_putc(&text, '\n');
        buffer_printf(&text, "%s: %s", problem->path, problem->reason);
    }
    error_set(error, "%.*s", STR_ARG(buffer_str(&text)));
    buffer_free(&text);
    return false;
}

static size_t count_devices(const struct gpu_process *process)
{
    size_t count = 1;
    for (size_t i = 1; i < process->ops.count; i++)
        if (process->ops.items[i].device != process->ops.items[i - 1].device)
            count++;
    return count;
}

static bool link_processes(struct recording *recording, struct error *error)
{
    VEC_EACH (process, &recording->processes) {
        gpu_process_link(*process, recording->names);
        if (count_devices(*process) > MAX_DEVICES)
            return error_set(error, "%s: one process has more than %d devices", (*process)->path,
                             MAX_DEVICES);
    }
    return true;
}

static bool enter_every_folder(str folder)
{
    (void)folder;
    return true;
}

static bool read_paths(struct recording *recording, const string_list *paths,
                       const struct trace_options *options, struct error *error)
{
    struct walk walk = {0};
    if (!walk_paths(&walk, paths, enter_every_folder, &recording->arena, error)) {
        walk_free(&walk);
        return false;
    }
    VEC_EACH (problem, &walk.problems)
        VEC_PUSH(&recording->skipped, *problem);
    read_files(recording, &walk, options);
    walk_free(&walk);
    if (recording->processes.count)
        return link_processes(recording, error);
    if (recording->skipped.count)
        return fail_with_skipped_files(recording, error);
    return error_set(error, "there is no GPU profile in %s; " SUPPORTED_PROFILES, paths->items[0]);
}

struct recording *recording_read(const string_list *paths, const struct trace_options *options,
                                 struct error *error)
{
    struct recording *recording = memory_zeroed(1, sizeof *recording);
    recording->names = names_create();
    recording->threads = options->threads;
    if (!read_paths(recording, paths, options, error)) {
        recording_free(recording);
        return NULL;
    }
    return recording;
}

void recording_truncate(struct recording *recording, size_t first)
{
    while (recording->processes.count > first) {
        gpu_process_free(*VEC_LAST(&recording->processes));
        recording->processes.count--;
    }
}

void recording_free(struct recording *recording)
{
    if (!recording)
        return;
    recording_truncate(recording, 0);
    VEC_FREE(&recording->processes);
    VEC_FREE(&recording->skipped);
    VEC_FREE(&recording->separate_runs);
    names_destroy(recording->names);
    arena_free(&recording->arena);
    free(recording);
}
