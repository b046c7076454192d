#include "build_time/import/read_files.h"

#include <pthread.h>

#include "build_time/import/aggregate.h"
#include "build_time/import/event_table.h"
#include "build_time/import/nvcc_table.h"
#include "build_time/import/record.h"
#include "build_time/import/schedules.h"
#include "build_time/import/stalls.h"
#include "build_time/import/trace_format.h"
#include "build_time/model/trace_name.h"
#include "build_time/ninja/ninja.h"
#include "build_time/ninja/ninja_log.h"
#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/path.h"
#include "common/formats/input.h"
#include "common/shim_api/shim_protocol.h"

// What a file still needs.
enum follow_up {
    FOLLOW_UP_NONE,
    FOLLOW_UP_RECORD, // the launcher's records come first, since they correct the traces
    FOLLOW_UP_READ,
    FOLLOW_UP_SORT,  // its events are out of order
    FOLLOW_UP_TABLE, // it is nvcc's CSV
    FOLLOW_UP_LOG,   // it is ninja's log
};

struct importer {
    struct profile *profile;
    const struct walk *walk;
    struct aggregator aggregator;
    pthread_mutex_t profile_lock; // also guards the aggregator
    enum follow_up *follow_ups;   // for each input
    index_list round;             // the inputs being read
    // A copy of the commands that were stalled, which no thread changes, and its index by folder.
    VEC(struct compile_command) stalled;
    struct map stalled_by_folder;
};

// The state of one file that is being read.
struct file_reading {
    struct importer *importer;
    uint32_t file;
    struct parsed_trace current;
    struct stall_corrector corrector;   // its command is null if there is nothing to correct
    VEC(struct parsed_trace) documents; // those that a compiler wrote
    struct buffer record_key, record;
    bool out_of_order, failed;
    struct error error;
};

static void *begin_worker(void *context)
{
    const struct importer *importer = context;
    return event_table_create(importer->profile->names);
}

static void end_worker(void *worker)
{
    event_table_destroy(worker);
}

static bool convert(void *worker, const struct trace_event *event, void *record)
{
    return event_table_convert(worker, event, record);
}

static const struct walk_file *input_of(const struct file_reading *reading)
{
    return &reading->importer->walk->files.items[reading->file];
}

static void begin_document(struct file_reading *reading)
{
    // A pipe cannot be read twice, so it is treated as out of order from the start.
    bool needs_sort =
        input_of(reading)->stream || reading->importer->follow_ups[reading->file] == FOLLOW_UP_SORT;
    reading->current = (struct parsed_trace){.names = reading->importer->profile->names,
                                             .in_any_order = needs_sort};
}

static uint64_t folder_key(const struct importer *importer, uint32_t file)
{
    return hash_key(path_folder(str_from(profile_path(importer->profile, file))));
}

static void index_stalled_commands(struct importer *importer)
{
    VEC_EACH (command, &importer->profile->commands) {
        if (!command->stalled_ns)
            continue;
        map_put(&importer->stalled_by_folder, folder_key(importer, command->file),
                importer->stalled.count);
        VEC_PUSH(&importer->stalled, *command);
    }
}

static struct stall_corrector corrector_of(const struct importer *importer, uint32_t file)
{
    uint32_t index = map_get(&importer->stalled_by_folder, folder_key(importer, file));
    if (index >= importer->stalled.count)
        return (struct stall_corrector){0};
    const struct compile_command *command = &importer->stalled.items[index];
    str name = trace_name_uncompressed(path_name(str_from(profile_path(importer->profile, file))));
    VEC_EACH (job, &command->jobs)
        if (str_is(name, job->trace))
            return (struct stall_corrector){.command = command, .offset_ns = job->offset_ns};
    return (struct stall_corrector){0};
}

static void *begin_file(void *context, size_t index)
{
    struct file_reading *reading = memory_zeroed(1, sizeof *reading);
    reading->importer = context;
    reading->file = reading->importer->round.items[index];
    reading->corrector = corrector_of(reading->importer, reading->file);
    begin_document(reading);
    return reading;
}

static void take_records(void *file, const void *records, size_t count)
{
    struct file_reading *reading = file;
    const struct span *spans = records;
    if (!reading->corrector.command) {
        parsed_trace_add(&reading->current, spans, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        struct span span = spans[i];
        stalls_correct_span(&reading->corrector, &span);
        parsed_trace_add(&reading->current, &span, 1);
    }
}

static void take_member(void *file, str key, str value)
{
    struct file_reading *reading = file;
    if (record_recognizes(key) && !reading->record.length) {
        buffer_append(&reading->record_key, key);
        buffer_append(&reading->record, value);
    }
}

static bool is_compiler_trace(const struct parsed_trace *trace)
{
    VEC_EACH (process, &trace->processes)
        if (trace_format_of(trace, process))
            return true;
    return false;
}

static void end_document(void *file)
{
    struct file_reading *reading = file;
    struct parsed_trace *trace = &reading->current;
    if (is_compiler_trace(trace)) {
        reading->out_of_order |= trace->out_of_order;
        if (!reading->failed && !reading->out_of_order)
            reading->failed = !parsed_trace_finish(trace, &reading->error);
        VEC_PUSH(&reading->documents, *trace);
    } else {
        parsed_trace_free(trace);
    }
    begin_document(reading);
}

// The file's name can give the architecture; the names of its LLVM passes can give only the vendor.
static name_id guess_arch(const struct profile *profile, const struct compiler_pass *pass)
{
    if (pass->targets == TARGET_CPU)
        return profile->host;
    str stem = trace_name_stem(str_from(profile_path(profile, pass->file)));
    str arch = trace_name_take_arch(&stem);
    if (arch.length)
        return names_intern(profile->names, arch);
    if (pass->targets & TARGET_AMDGPU)
        return names_intern(profile->names, STR(ARCH_GENERIC_AMD));
    if (pass->targets & TARGET_NVPTX)
        return names_intern(profile->names, STR(ARCH_GENERIC_NVIDIA));
    return profile->host;
}

static void add_process(struct file_reading *reading, const struct parsed_trace *trace,
                        const struct trace_process *process, uint32_t ordinal)
{
    struct profile *profile = reading->importer->profile;
    struct compiler_pass pass = {
        .file = reading->file,
        .ordinal = ordinal,
        .times.events = process->events,
        .shortest_span_ns = process->shortest_span_ns,
        .template_work = process->template_work,
        .other_work = process->other_work,
        .targets = process->targets,
    };
    trace_format_of(trace, process)->describe(trace, process, profile->names, &pass);
    if (!pass.arch)
        pass.arch = guess_arch(profile, &pass);

    pthread_mutex_lock(&reading->importer->profile_lock);
    aggregate_process(&reading->importer->aggregator, process, &pass);
    VEC_PUSH(&profile->passes, pass);
    if (ordinal == 0)
        profile->trace_count++;
    pthread_mutex_unlock(&reading->importer->profile_lock);
}

static void add_documents(struct file_reading *reading)
{
    uint32_t ordinal = 0;
    VEC_EACH (trace, &reading->documents) {
        VEC_EACH (process, &trace->processes) {
            if (trace_format_of(trace, process)) {
                add_process(reading, trace, process, ordinal);
                ordinal++;
            }
        }
    }
}

static void skip(struct importer *importer, uint32_t file, const char *reason)
{
    struct profile *profile = importer->profile;
    pthread_mutex_lock(&importer->profile_lock);
    profile_skip(profile, profile_path(profile, file), reason);
    pthread_mutex_unlock(&importer->profile_lock);
}

static void add_record(struct file_reading *reading)
{
    pthread_mutex_lock(&reading->importer->profile_lock);
    bool ok =
        record_read(reading->importer->profile, reading->file, buffer_str(&reading->record_key),
                    buffer_str(&reading->record), &reading->error);
    pthread_mutex_unlock(&reading->importer->profile_lock);
    if (!ok)
        skip(reading->importer, reading->file, reading->error.message);
}

// A file that does not look like a trace is reported only if the user named it, or if it has a
// trace's name and is empty, unreadable or beside an object.
static bool should_be_a_trace(const struct walk_file *input, const struct trace_outcome *outcome)
{
    str path = str_from(input->path);
    if (input->named)
        return true;
    if (!trace_name_is_usual(path))
        return false;
    if (outcome->status == TRACE_UNREADABLE || !outcome->head.length)
        return true;
    struct arena arena = {0};
    bool beside_object =
        file_exists(arena_printf(&arena, "%.*s.o", STR_ARG(trace_name_stem(path))));
    arena_free(&arena);
    return beside_object;
}

// In a folder, a copy of a log under another name would be taken for a second build.
static bool is_log(const struct walk_file *input, const struct trace_outcome *outcome)
{
    if (str_is(path_name(str_from(input->path)), NINJA_LOG_NAME))
        return outcome->head.length > 0;
    return input->named && !input->stream && ninja_log_recognizes(outcome->head);
}

static enum follow_up finish_file(struct file_reading *reading, const struct trace_outcome *outcome)
{
    const struct walk_file *input = input_of(reading);
    if (outcome->status == TRACE_DAMAGED)
        skip(reading->importer, reading->file, outcome->reason);
    else if (reading->failed)
        skip(reading->importer, reading->file, reading->error.message);
    else if (reading->out_of_order)
        return FOLLOW_UP_SORT;
    else if (reading->documents.count)
        add_documents(reading);
    else if (reading->record.length)
        add_record(reading);
    else if (nvcc_table_recognizes(outcome->head))
        return FOLLOW_UP_TABLE;
    else if (is_log(input, outcome))
        return FOLLOW_UP_LOG;
    else if (input->named && str_starts(outcome->head, "SQLite format 3"))
        skip(reading->importer, reading->file,
             "a snapshot that is compressed or piped; unpack it into a file first");
    else if (should_be_a_trace(input, outcome))
        skip(reading->importer, reading->file,
             text_or(outcome->reason, "a Chrome trace, but not of clang, lld or nvcc"));
    return FOLLOW_UP_NONE;
}

static void end_file(void *file, const struct trace_outcome *outcome)
{
    struct file_reading *reading = file;
    reading->importer->follow_ups[reading->file] = finish_file(reading, outcome);
    VEC_EACH (trace, &reading->documents)
        parsed_trace_free(trace);
    VEC_FREE(&reading->documents);
    parsed_trace_free(&reading->current);
    buffer_free(&reading->record_key);
    buffer_free(&reading->record);
    free(reading);
}

static void read_round(struct importer *importer, enum follow_up wanted,
                       const struct trace_options *options)
{
    const struct trace_client client = {
        .context = importer,
        .record_size = sizeof(struct span),
        .worker_begin = begin_worker,
        .worker_end = end_worker,
        .convert = convert,
        .file_begin = begin_file,
        .records = take_records,
        .member = take_member,
        .document_end = end_document,
        .file_end = end_file,
    };
    VEC(struct walk_file) files = {0};
    importer->round.count = 0;
    for (uint32_t i = 0; i < importer->walk->files.count; i++) {
        if (importer->follow_ups[i] == wanted) {
            VEC_PUSH(&importer->round, i);
            VEC_PUSH(&files, importer->walk->files.items[i]);
        }
    }
    if (files.count)
        trace_read(files.items, files.count, &client, options);
    VEC_FREE(&files);
}

static void read_nvcc_table(struct importer *importer, uint32_t file)
{
    const struct walk_file *input = &importer->walk->files.items[file];
    if (input->stream) {
        skip(importer, file, "nvcc's table must be a file, not a pipe");
        return;
    }
    struct buffer content = {0};
    struct error error;
    size_t first = importer->profile->passes.count;
    if (input_read_file(input->path, NVCC_TABLE_SIZE_LIMIT, &content, &error) &&
        nvcc_table_read(importer->profile, file, buffer_str(&content), &error))
        importer->profile->trace_count++;
    else
        skip(importer, file, error.message);
    buffer_free(&content);

    const struct compile_command *command = corrector_of(importer, file).command;
    size_t added = importer->profile->passes.count - first;
    if (command && added)
        stalls_correct_nvcc_steps(command, &importer->profile->passes.items[first], added);
}

void read_files(struct profile *profile, const struct walk *walk,
                const struct trace_options *options)
{
    struct importer importer = {
        .profile = profile,
        .walk = walk,
        .aggregator = {.profile = profile},
        .follow_ups = memory_zeroed(walk->files.count, sizeof *importer.follow_ups),
    };
    VEC_EACH (file, &walk->files)
        VEC_PUSH(&profile->inputs,
                 (struct input_file){.path = file->path,
                                     .absolute = path_absolute(&profile->arena, file->path),
                                     .size = file->size,
                                     .modified_ns = file->modified_ns,
                                     .stream = file->stream});
    pthread_mutex_init(&importer.profile_lock, NULL);
    for (size_t i = 0; i < walk->files.count; i++) {
        bool is_record = str_is(path_name(str_from(walk->files.items[i].path)), SHIM_RECORD_FILE);
        importer.follow_ups[i] = is_record ? FOLLOW_UP_RECORD : FOLLOW_UP_READ;
    }
    read_round(&importer, FOLLOW_UP_RECORD, options);
    index_stalled_commands(&importer);
    read_round(&importer, FOLLOW_UP_READ, options);
    read_round(&importer, FOLLOW_UP_SORT, options);
    aggregator_free(&importer.aggregator);
    index_list logs = {0};
    for (uint32_t i = 0; i < walk->files.count; i++) {
        if (importer.follow_ups[i] == FOLLOW_UP_TABLE)
            read_nvcc_table(&importer, i);
        if (importer.follow_ups[i] == FOLLOW_UP_LOG)
            VEC_PUSH(&logs, i);
    }
    VEC_EACH (problem, &walk->problems)
        profile_skip(profile, problem->path, problem->reason);

    // Files finish in any order.
    profile_sort(profile);
    schedules_read(profile, &logs);
    pthread_mutex_destroy(&importer.profile_lock);
    free(importer.follow_ups);
    VEC_FREE(&importer.round);
    VEC_FREE(&importer.stalled);
    map_free(&importer.stalled_by_folder);
    VEC_FREE(&logs);
}
