#include "graph_run/report/source_lines.h"

#include <inttypes.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/process.h"

enum {
    ADDRESSES_AT_ONCE = 4000
};

uint32_t source_lines_want(struct source_lines *lines, const char *object, int64_t address)
{
    uint64_t key = (str_checksum(STR_CHECKSUM, object) + (uint64_t)address) & INT64_MAX;
    uint32_t id = map_get_or_put(&lines->frame_ids, key, lines->frames.count);
    if (id == lines->frames.count)
        VEC_PUSH(&lines->frames, (struct frame){.object = object, .address = address});
    return id;
}

// LLVM's reads all that clang writes. GNU's is there wherever a linker is.
static const char *find_tool(struct arena *arena)
{
    const char *tool = path_find_program(arena, "llvm-addr2line", NULL);
    for (int version = 30; !tool && version >= 14; version--)
        tool = path_find_program(arena, arena_printf(arena, "llvm-addr2line-%d", version), NULL);
    return tool ? tool : "addr2line";
}

static bool is_programs_own(str file)
{
    static const char *const foreign[] = {"/include/hip/", "/hiprt/client/", "/include/c++/",
                                          "/lib/clang/", "??"};
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (str_contains(file, foreign[i]))
            return false;
    return true;
}

// "FILE:LINE", and maybe " (discriminator 2)".
static struct location read_location(str text, struct arena *arena)
{
    struct location location = {0};
    text = str_take(text, str_find_last(text, " (discriminator"));
    str file = str_take(text, str_find_last(text, ":"));
    if (!str_to_count(str_drop(text, file.length + 1), &location.line) || !location.line ||
        !is_programs_own(file))
        return (struct location){0};
    str path = str_from(path_normalize(arena, file));
    location.file = arena_copy(arena, path_below(path, str_from(path_absolute(arena, "."))));
    return location;
}

void source_lines_take_answer(struct source_lines *lines, const index_list *ids, str answer,
                              struct arena *arena)
{
    for (size_t answered = 0; answer.length;) {
        str line = str_next(&answer, '\n');
        if (str_starts(line, "0x")) {
            answered++;
        } else if (answered && answered <= ids->count) {
            struct location *location = lines->frames.items[ids->items[answered - 1]].locations;
            location += location->file != NULL;
            *location = location->file ? *location : read_location(line, arena);
        }
    }
}

static void ask(struct source_lines *lines, const index_list *ids, const char *tool,
                struct arena *arena)
{
    string_list command = {0};
    struct buffer output = {0};
    struct process_result result;
    struct error ignored;
    ARGV_ADD(&command, tool, "-a", "-i", "-e", lines->frames.items[ids->items[0]].object);
    VEC_EACH (id, ids)
        VEC_PUSH(&command, arena_printf(arena, "0x%" PRIx64, lines->frames.items[*id].address));
    process_run(&(struct process_options){&command, .no_input = true, .output = &output}, &result,
                &ignored);
    if (result.interrupted)
        process_die_by_signal(result.interrupted);
    source_lines_take_answer(lines, ids, buffer_str(&output), arena);
    VEC_FREE(&command);
    buffer_free(&output);
}

static int compare_objects(const void *a, const void *b, void *context)
{
    const struct frame *frames = context;
    return strcmp(frames[*(const uint32_t *)a].object, frames[*(const uint32_t *)b].object);
}

// The C library's frames are below every site, and never the answer.
static bool is_worth_asking(const char *object)
{
    str name = path_name(str_from(object));
    return file_is_regular(object) && !str_starts(name, "libc.so") &&
           !str_starts(name, "libstdc++");
}

void source_lines_find(struct source_lines *lines, struct arena *arena)
{
    index_list ids = {0}, batch = {0};
    const char *tool = lines->frames.count ? find_tool(arena) : NULL;
    for (uint32_t i = 0; i < lines->frames.count; i++)
        VEC_PUSH(&ids, i);
    VEC_SORT_WITH(&ids, compare_objects, lines->frames.items);
    for (size_t i = 0; i < ids.count; i++) {
        VEC_PUSH(&batch, ids.items[i]);
        if (i + 1 < ids.count && batch.count < ADDRESSES_AT_ONCE &&
            compare_objects(&ids.items[i], &ids.items[i + 1], lines->frames.items) == 0)
            continue;
        if (is_worth_asking(lines->frames.items[ids.items[i]].object))
            ask(lines, &batch, tool, arena);
        batch.count = 0;
    }
    VEC_FREE(&ids);
    VEC_FREE(&batch);
}

void source_lines_free(struct source_lines *lines)
{
    VEC_FREE(&lines->frames);
    map_free(&lines->frame_ids);
}
