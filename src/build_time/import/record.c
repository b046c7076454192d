#include "build_time/import/record.h"

#include "build_time/import/public_flags.h"
#include "build_time/import/stalls.h"
#include "common/base/path.h"
#include "common/base/quantity.h"
#include "common/compiler/flags.h"
#include "common/shim_api/shim_protocol.h"

bool record_recognizes(str key)
{
    return STR_IS_ANY(key, SHIM_RECORD_KEY, BUILD_RECORD_KEY);
}

static const char *member_path(const json_t *object, const char *key, struct arena *arena)
{
    const char *path = json_member_text(object, key, arena);
    if (!*path)
        return path;
    return path_normalize(arena, str_from(path));
}

static struct gcc_table read_gcc_table(const json_t *rows)
{
    return (struct gcc_table){
        .total_ns = json_member_us_as_ns(rows, "TOTAL"),
        .parse_ns = json_member_us_as_ns(rows, "phase parsing") +
                    json_member_us_as_ns(rows, "phase lang. deferred"),
        .template_ns = json_member_us_as_ns(rows, "template instantiation"),
        .backend_ns = json_member_us_as_ns(rows, "phase opt and generate") +
                      json_member_us_as_ns(rows, "phase last asm"),
    };
}

static uint64_t add_to_digest(uint64_t sum, const struct flag *flag, const char *directory)
{
    bool is_path = flag->kind == FLAG_INCLUDE_FOLDER || flag->kind == FLAG_FORCED_INCLUDE;
    if (is_path && *flag->value != '/')
        sum = str_checksum(sum, directory);
    if (is_path || flag->kind == FLAG_MACRO)
        sum = str_checksum(sum, flag->value);
    return sum;
}

static void read_arguments(struct compile_command *command, const json_t *arguments,
                           struct arena *arena)
{
    string_list args = {0};
    for (size_t i = 0; i < json_array_size(arguments); i++)
        VEC_PUSH(&args, text_or(json_string_value(json_array_get(arguments, i)), ""));
    struct flag_reader reader = {.args = &args};
    struct flag flag;
    uint64_t digest = STR_CHECKSUM;
    while (flag_next(&reader, &flag)) {
        digest = add_to_digest(digest, &flag, command->directory);
        // It may also be forwarded, as in -Xptxas=--split-compile=4.
        bool forwards_split =
            flag.kind == FLAG_OTHER && str_contains(str_from(flag.value), "-split-compile");
        if (flag.kind == FLAG_SPLIT_COMPILE || forwards_split)
            command->splits_compile = true;
        if (flag.kind == FLAG_THREADS)
            command->has_threads = true;
        const char *text = public_flag(&flag, &args, arena);
        if (text)
            VEC_PUSH(&command->flags, text);
    }
    command->flags_digest = (uint16_t)(digest ^ digest >> 32);
    VEC_FREE(&args);
}

// Whatever the samples say, neither kind of time runs backwards.
static void read_stalls(struct compile_command *command, const json_t *samples)
{
    struct moment last = {0};
    for (size_t i = 0; i < json_array_size(samples); i++) {
        const json_t *sample = json_array_get(samples, i);
        int64_t time_ns = json_member_us_as_ns(sample, "time_us");
        if (time_ns <= last.measured_ns || time_ns > command->wall_ns)
            continue;
        int64_t corrected_ns = time_ns - json_member_us_as_ns(sample, "stalled_us");
        corrected_ns = MIN(corrected_ns, time_ns - command->stalled_ns);
        last = (struct moment){time_ns, MAX(corrected_ns, last.corrected_ns)};
        VEC_PUSH(&command->moments, last);
        command->stalled_ns = last.measured_ns - last.corrected_ns;
    }
}

static struct command_job read_job(const struct compile_command *command, const json_t *job,
                                   struct arena *arena)
{
    int64_t offset_us = MAX(json_member_count(job, "start_us") - command->start_us, 0);
    return (struct command_job){
        .source = member_path(job, "source", arena),
        .arch = json_member_text(job, "arch", arena),
        .trace = json_member_text(job, "trace", arena),
        .offset_ns = MIN(offset_us, command->wall_ns / NS_PER_US) * NS_PER_US,
    };
}

static void read_command(struct profile *profile, uint32_t file, const json_t *object)
{
    struct arena *arena = &profile->arena;
    struct compile_command command = {
        .file = file,
        .is_link = strcmp(json_member_text(object, "kind", arena), "link") == 0,
        .compiler = json_member_text(object, "compiler", arena),
        .compiler_version = json_member_text(object, "compiler_version", arena),
        .directory = json_member_text(object, "directory", arena),
        .output = member_path(object, "output", arena),
        .problem = json_member_text(object, "problem", arena),
        .status = json_member_count(object, "status"),
        .start_us = json_member_count(object, "start_us"),
        .wall_ns = json_member_us_as_ns(object, "wall_us"),
        .cpu_ns = json_member_us_as_ns(object, "cpu_us"),
        .peak_memory_bytes = json_member_count(object, "peak_memory_bytes"),
        .calibration_ns = json_member_us_as_ns(object, "calibration_us"),
        .calibration_id = json_member_count(object, "calibration_id"),
        .input_digest = json_member_count(object, "input_digest"),
    };
    read_stalls(&command, json_object_get(object, "stalls"));
    read_arguments(&command, json_object_get(object, "arguments"), arena);
    json_member_texts(object, "sources", arena, &command.sources);
    const json_t *tables = json_object_get(object, "gcc_tables_us");
    if (json_array_size(tables) == command.sources.count)
        for (size_t i = 0; i < command.sources.count; i++)
            VEC_PUSH(&command.gcc_tables, read_gcc_table(json_array_get(tables, i)));
    stalls_correct_gcc_tables(&command);

    const json_t *jobs = json_object_get(object, "jobs");
    if (command.sources.count > 1 && !command.gcc_tables.count && !json_array_size(jobs))
        command.problem =
            "one command compiled several sources, which are given equal shares of its time";
    for (size_t i = 0; i < json_array_size(jobs); i++)
        VEC_PUSH(&command.jobs, read_job(&command, json_array_get(jobs, i), arena));
    VEC_PUSH(&profile->commands, command);
}

static void read_build(struct profile *profile, uint32_t file, const json_t *object)
{
    struct build build = {
        .file = file,
        .known = true,
        .interrupted = json_is_true(json_object_get(object, "interrupted")),
        .command =
            public_command(json_member_text(object, "command", &profile->arena), &profile->arena),
        .root = json_member_text(object, "root", &profile->arena),
        .status = json_member_count(object, "status"),
        .wall_ns = json_member_us_as_ns(object, "wall_us"),
        .cpu_ns = json_member_us_as_ns(object, "cpu_us"),
        .unrecorded_cpu_ns = json_member_us_as_ns(object, "unrecorded_cpu_us"),
        .granularity_us = json_member_us_as_ns(object, "granularity_us") / NS_PER_US,
        .up_to_date = json_member_count(object, "up_to_date"),
        .jobs = json_member_count(object, "jobs"),
        .cores = json_member_count(object, "cores"),
    };
    VEC_PUSH(&profile->builds, build);
}

bool record_read(struct profile *profile, uint32_t file, str key, str value, struct error *error)
{
    json_error_t json_error;
    json_t *object = json_loadb(value.data, value.length, 0, &json_error);
    if (!object)
        return error_set(error, "a damaged kernkit record: %s", json_error.text);
    int64_t schema = json_member_count(object, "schema");
    if (schema != SHIM_RECORD_SCHEMA) {
        json_decref(object);
        return error_set(error, "a record in format %lld, but this kernkit reads format %d",
                         (long long)schema, SHIM_RECORD_SCHEMA);
    }
    if (str_is(key, SHIM_RECORD_KEY))
        read_command(profile, file, object);
    else
        read_build(profile, file, object);
    json_decref(object);
    return true;
}
