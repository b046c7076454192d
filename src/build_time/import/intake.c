#include "build_time/import/intake.h"

#include <pthread.h>

#include "build_time/import/dialect.h"
#include "build_time/import/nvcc_table.h"
#include "build_time/import/record.h"
#include "build_time/import/schedules.h"
#include "build_time/import/tally.h"
#include "build_time/import/vocabulary.h"
#include "build_time/model/trace_name.h"
#include "build_time/ninja/ninja.h"
#include "build_time/ninja/ninja_log.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/formats/input.h"

// What a file still needs after a round of reading.
enum follow_up {
    FOLLOW_UP_NONE,
    FOLLOW_UP_SORT,  // its events are out of order
    FOLLOW_UP_TABLE, // it is nvcc's CSV
    FOLLOW_UP_LOG,   // it is ninja's log
};

struct intake {
    struct profile *profile;
    const struct walk *walk;
    pthread_mutex_t profile_lock;
    enum follow_up *follow_ups; // for each input
    index_list round;           // the inputs being read
};

struct reading {
    struct intake *intake;
    uint32_t file;
    struct timeline current;
    VEC(struct timeline) documents; // those of compilers
    struct buffer record_key, record;
    bool out_of_order, failed;
    struct error error;
};

static void *begin_worker(void *context)
{
    const struct intake *intake = context;
    return vocabulary_create(intake->profile->names);
}

static void end_worker(void *worker)
{
    vocabulary_destroy(worker);
}

static bool convert(void *worker, const struct trace_event *event, void *record)
{
    return vocabulary_convert(worker, event, record);
}

static const struct walk_file *input_of(const struct reading *reading)
{
    return &reading->intake->walk->files.items[reading->file];
}

static void begin_document(struct reading *reading)
{
    // A pipe cannot be read twice, so it is treated as out of order from the start.
    bool sorts =
        input_of(reading)->stream || reading->intake->follow_ups[reading->file] == FOLLOW_UP_SORT;
    reading->current =
        (struct timeline){.names = reading->intake->profile->names, .in_any_order = sorts};
}

static void *begin_file(void *context, size_t index)
{
    struct reading *reading = memory_zeroed(1, sizeof *reading);
    reading->intake = context;
    reading->file = reading->intake->round.items[index];
    begin_document(reading);
    return reading;
}

static void take_records(void *file, const void *records, size_t count)
{
    struct reading *reading = file;
    timeline_add(&reading->current, records, count);
}

static void take_member(void *file, str key, str value)
{
    struct reading *reading = file;
    if (record_recognizes(key) && !reading->record.length) {
        buffer_append(&reading->record_key, key);
        buffer_append(&reading->record, value);
    }
}

static void end_document(void *file)
{
    struct reading *reading = file;
    struct timeline *timeline = &reading->current;
    bool is_compilers = false;
    VEC_EACH (process, &timeline->processes)
        is_compilers = is_compilers || dialect_of(timeline, process);

    reading->out_of_order |= is_compilers && timeline->out_of_order;
    if (is_compilers && !reading->failed && !reading->out_of_order)
        reading->failed = !timeline_finish(timeline, &reading->error);
    if (is_compilers)
        VEC_PUSH(&reading->documents, *timeline);
    else
        timeline_free(timeline);
    begin_document(reading);
}

// The file's name can give the architecture; the names of its passes can give only the vendor.
static name_id guess_arch(const struct profile *profile, const struct compiler_pass *pass)
{
    str stem = trace_name_stem(str_from(profile_path(profile, pass->file)));
    str arch = trace_name_take_arch(&stem);
    if (pass->targets == TARGET_CPU)
        return profile->host;
    if (!arch.length && pass->targets & (TARGET_AMDGPU | TARGET_NVPTX))
        arch = pass->targets & TARGET_AMDGPU ? STR(ARCH_GENERIC_AMD) : STR(ARCH_GENERIC_NVIDIA);
    return arch.length ? names_intern(profile->names, arch) : profile->host;
}

static void add_process(struct reading *reading, const struct timeline *timeline,
                        const struct timeline_process *process, uint32_t ordinal)
{
    struct profile *profile = reading->intake->profile;
    struct compiler_pass pass = {
        .file = reading->file,
        .ordinal = ordinal,
        .times.events = process->events,
        .shortest_span_ns = process->shortest_span_ns,
        .template_work = process->template_work,
        .other_work = process->other_work,
        .targets = process->targets,
    };
    dialect_of(timeline, process)->describe(timeline, process, profile->names, &pass);
    pass.arch = pass.arch ? pass.arch : guess_arch(profile, &pass);

    pthread_mutex_lock(&reading->intake->profile_lock);
    tally_process(profile, process, &pass, pass.arch != profile->host);
    VEC_PUSH(&profile->passes, pass);
    profile->trace_count += ordinal == 0;
    pthread_mutex_unlock(&reading->intake->profile_lock);
}

static void add_documents(struct reading *reading)
{
    uint32_t ordinal = 0;
    VEC_EACH (timeline, &reading->documents)
        VEC_EACH (process, &timeline->processes)
            if (dialect_of(timeline, process))
                add_process(reading, timeline, process, ordinal++);
}

static void skip(struct intake *intake, uint32_t file, const char *reason)
{
    struct profile *profile = intake->profile;
    pthread_mutex_lock(&intake->profile_lock);
    profile_skip(profile, profile_path(profile, file), reason);
    pthread_mutex_unlock(&intake->profile_lock);
}

static void add_record(struct reading *reading)
{
    pthread_mutex_lock(&reading->intake->profile_lock);
    bool ok = record_read(reading->intake->profile, reading->file, buffer_str(&reading->record_key),
                          buffer_str(&reading->record), &reading->error);
    pthread_mutex_unlock(&reading->intake->profile_lock);
    if (!ok)
        skip(reading->intake, reading->file, reading->error.message);
}

// A file that shows no sign of being a trace is worth a word only if it stands where one would.
static bool should_be_a_trace(const struct walk_file *input, const struct trace_outcome *outcome)
{
    str path = str_from(input->path);
    if (input->named || !trace_name_is_usual(path))
        return input->named;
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
    return str_is(path_name(str_from(input->path)), NINJA_LOG_NAME)
               ? outcome->head.length > 0
               : input->named && !input->stream && ninja_log_recognizes(outcome->head);
}

static enum follow_up settle(struct reading *reading, const struct trace_outcome *outcome)
{
    const struct walk_file *input = input_of(reading);
    if (outcome->status == TRACE_DAMAGED)
        skip(reading->intake, reading->file, outcome->reason);
    else if (reading->failed)
        skip(reading->intake, reading->file, reading->error.message);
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
        skip(reading->intake, reading->file,
             "a snapshot that is compressed or piped; unpack it into a file first");
    else if (should_be_a_trace(input, outcome))
        skip(reading->intake, reading->file,
             outcome->reason ? outcome->reason : "a Chrome trace, but not of clang, lld or nvcc");
    return FOLLOW_UP_NONE;
}

static void end_file(void *file, const struct trace_outcome *outcome)
{
    struct reading *reading = file;
    reading->intake->follow_ups[reading->file] = settle(reading, outcome);
    VEC_EACH (timeline, &reading->documents)
        timeline_free(timeline);
    VEC_FREE(&reading->documents);
    timeline_free(&reading->current);
    buffer_free(&reading->record_key);
    buffer_free(&reading->record);
    free(reading);
}

static void read_round(struct intake *intake, enum follow_up wanted,
                       const struct trace_options *options)
{
    const struct trace_client client = {
        .context = intake,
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
    intake->round.count = 0;
    for (uint32_t i = 0; i < intake->walk->files.count; i++) {
        if (intake->follow_ups[i] == wanted) {
            VEC_PUSH(&intake->round, i);
            VEC_PUSH(&files, intake->walk->files.items[i]);
        }
    }
    if (files.count)
        trace_read(files.items, files.count, &client, options);
    VEC_FREE(&files);
}

static void read_table(struct intake *intake, uint32_t file)
{
    const struct walk_file *input = &intake->walk->files.items[file];
    struct buffer content = {0};
    struct error error;
    bool ok = (!input->stream || error_set(&error, "nvcc's table must be a file, not a pipe")) &&
              input_read_file(input->path, NVCC_TABLE_SIZE_LIMIT, &content, &error) &&
              nvcc_table_read(intake->profile, file, buffer_str(&content), &error);
    intake->profile->trace_count += ok;
    if (!ok)
        skip(intake, file, error.message);
    buffer_free(&content);
}

void intake_files(struct profile *profile, const struct walk *walk,
                  const struct trace_options *options)
{
    struct intake intake = {
        .profile = profile,
        .walk = walk,
        .follow_ups = memory_zeroed(walk->files.count, sizeof *intake.follow_ups),
    };
    VEC_EACH (file, &walk->files)
        VEC_PUSH(&profile->inputs,
                 (struct input_file){.path = file->path,
                                     .absolute = path_absolute(&profile->arena, file->path),
                                     .size = file->size,
                                     .modified_ns = file->modified_ns,
                                     .stream = file->stream});
    pthread_mutex_init(&intake.profile_lock, NULL);
    read_round(&intake, FOLLOW_UP_NONE, options);
    read_round(&intake, FOLLOW_UP_SORT, options);
    index_list logs = {0};
    for (uint32_t i = 0; i < walk->files.count; i++) {
        if (intake.follow_ups[i] == FOLLOW_UP_TABLE)
            read_table(&intake, i);
        if (intake.follow_ups[i] == FOLLOW_UP_LOG)
            VEC_PUSH(&logs, i);
    }
    VEC_EACH (problem, &walk->problems)
        profile_skip(profile, problem->path, problem->reason);

    // Files finish in any order.
    profile_sort(profile);
    schedules_read(profile, &logs);
    pthread_mutex_destroy(&intake.profile_lock);
    free(intake.follow_ups);
    VEC_FREE(&intake.round);
    VEC_FREE(&logs);
}
