// What `kernkit profile` and its launcher read. The first line says which it is:
//
//  - command: a command line, the output of -### and the file a.rsp, separated by form feeds
//  - table: gcc's diagnostics
//  - pipe: traces, one after the other
//  - cache: CMakeCache.txt
//
// No compiler is run, and nothing is written outside a folder of our own.
#include <fcntl.h>
#include <unistd.h>

#include "build_time/record/cmake_cache.h"
#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/formats/json.h"
#include "common/shim_api/shim_protocol.h"
#include "fuzz.h"
#include "scratch_folder.h"
#include "shim/clang_jobs.h"
#include "shim/compiler.h"
#include "shim/record.h"
#include "shim/splitter.h"
#include "shim/tracer.h"
#include "shim/tracer_gcc.h"

static str content_of(const char *path, struct arena *arena)
{
    str content;
    struct error error;
    CHECK(file_read(path, arena, &content, &error));
    return content;
}

// The record is written without a JSON library, and must be JSON whatever the texts in it.
static void check_record(struct run *run)
{
    struct error error;
    CHECK(record_begin(run, "traces", &error) && record_finish(run, &error));
    json_t *record =
        json_load_file(path_join(run->arena, run->final_folder, SHIM_RECORD_FILE), 0, NULL);
    const json_t *command = json_object_get(record, SHIM_RECORD_KEY);
    CHECK(json_array_size(json_object_get(command, "arguments")) == run->invocation->args.count);
    CHECK(json_array_size(json_object_get(command, "jobs")) == run->jobs.count);
    CHECK(json_is_string(json_object_get(command, "problem")));
    json_decref(record);
}

static void check_command(str text, struct arena *arena)
{
    struct error error;
    string_list command = {0};
    ARGV_ADD(&command, "ccache");
    argv_split(str_next(&text, '\f'), arena, &command);
    compiler_drop_caches(&command);
    struct shim_invocation invocation;
    struct run run = {.arena = arena, .command = &command, .invocation = &invocation};
    run.probe_output = arena_copy(arena, str_next(&text, '\f'));
    str output = str_from(run.probe_output);
    CHECK(file_write("a.rsp", text, &error));
    invocation_read(&invocation, &command, arena);
    VEC_EACH (source, &invocation.sources)
        CHECK(**source == '/');

    if (invocation.sources.count && tracer_nvcc.recognizes(output))
        tracer_nvcc.prepare(&run);
    else if (invocation.sources.count && tracer_clang.recognizes(output))
        clang_jobs_list(&run);
    else if (invocation.sources.count && tracer_gcc.recognizes(output))
        tracer_gcc.prepare(&run);
    size_t count = command.count;
    invocation_add_flags(&command, &run.flags);
    CHECK(command.count == count + run.flags.count);
    check_record(&run);
    run_free(&run);
    invocation_free(&invocation);
    VEC_FREE(&command);
}

static str filter_in_pieces(str text, size_t piece, bool user_wants_table, struct arena *arena)
{
    string_list command = {0};
    ARGV_ADD(&command, "gcc");
    struct shim_invocation invocation = {.directory = "", .output = ""};
    struct run run = {.arena = arena, .command = &command, .invocation = &invocation};
    struct gcc_filter filter = {&run, open("passed", O_WRONLY | O_CREAT | O_TRUNC, 0600),
                                .user_wants_table = user_wants_table};
    for (; text.length; text = str_drop(text, piece))
        gcc_filter_take(&filter, str_take(text, piece));
    gcc_filter_finish(&filter);
    close(filter.out_fd);
    check_record(&run);
    run_free(&run);
    VEC_FREE(&command);
    return content_of("passed", arena);
}

static void check_table(str text, struct arena *arena)
{
    bool has_table = str_contains(text, "Time variable");
    CHECK(str_equal(filter_in_pieces(text, 1 + text.length % 50, has_table, arena), text));
    CHECK(str_equal(filter_in_pieces(text, 7, false, arena),
                    filter_in_pieces(text, SIZE_MAX, false, arena)));
}

// The splitter reads 64 KiB at a time, so the text is put where the first read ends.
static void check_pipe(str text, struct arena *arena)
{
    static const char opening[] = "{\"traceEvents\":";
    struct buffer sent = {0};
    buffer_puts(&sent, opening);
    buffer_repeat(&sent, "        ", ((64 << 10) - MIN(text.length, 8192) / 2) / 8 - 2);
    buffer_append(&sent, text);
    const char *paths[] = {"0", "1", "2", "3"};
    int fd = open(memory_file(buffer_str(&sent)).path, O_RDONLY);
    splitter_copy(fd, &(string_list){paths, COUNT_OF(paths), 0});
    close(fd);
    str rest = buffer_str(&sent);
    for (size_t i = 0; i < COUNT_OF(paths) && rest.length; i++) {
        size_t next = str_find(str_drop(rest, 1), opening);
        str trace = next == STR_NOT_FOUND ? rest : str_take(rest, next + 1);
        CHECK(str_equal(content_of(paths[i], arena), trace));
        rest = str_drop(rest, trace.length);
    }
    buffer_free(&sent);
}

static void check_cache(str text, struct arena *arena)
{
    struct error error;
    struct cmake_configuration configuration = {.build = "/new"};
    CHECK(file_write("CMakeCache.txt", text, &error));
    if (cmake_cache_inherit(".", &configuration, arena, &error))
        CHECK(configuration.source && configuration.generator);
    VEC_EACH (entry, &configuration.inherited)
        CHECK(strchr(*entry, '=') && !strchr(*entry, '\n'));
    cmake_configuration_free(&configuration);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct {
        const char *name;
        void (*check)(str text, struct arena *arena);
    } kinds[] = {{"command", check_command},
                 {"table", check_table},
                 {"pipe", check_pipe},
                 {"cache", check_cache}};
    str text = {size ? (const char *)data : "", size}, name = str_next(&text, '\n');
    size_t kind = 0;
    while (kind < COUNT_OF(kinds) && !str_is(name, kinds[kind].name))
        kind++;
    if (kind == COUNT_OF(kinds))
        return 0;

    struct arena arena = {0};
    struct error error;
    int home = open(".", O_RDONLY | O_DIRECTORY);
    const char *folder = scratch_folder(&arena);
    CHECK(home >= 0 && chdir(folder) == 0);
    kinds[kind].check(text, &arena);
    CHECK(fchdir(home) == 0 && close(home) == 0 && folder_remove(folder, &error));
    arena_free(&arena);
    return 0;
}
