// All that `graph run` and `graph cc` parse, but for IR. The first line names the parser.
#include "common/base/file.h"
#include "common/base/path.h"
#include "fuzz.h"
#include "graph_run/driver/client.h"
#include "graph_run/driver/depfile.h"
#include "graph_run/driver/inline_ptx.h"
#include "graph_run/driver/invocation.h"
#include "graph_run/report/drawing.h"
#include "graph_run/report/journal.h"
#include "graph_run/report/report.h"
#include "graph_run/runtime/kernel/format.h"
#include "report_checks.h"
#include "scratch_folder.h"

// As a response file. It ends at an "@", which there names that file again and so never another.
static void read_command(str text, struct arena *arena)
{
    const char *own = arena_printf(arena, "@%s", memory_file(STR("")).path);
    struct buffer file = {0};
    buffer_append(&file, str_take(text, str_find(text, "@")));
    buffer_puts(&file, file.length < text.length ? own : "");
    memory_file(buffer_str(&file));
    buffer_free(&file);
    struct hipcc_invocation invocation;
    struct error error;
    if (hipcc_invocation_read(&invocation, &(string_list){&own, 1, 1}, arena, &error))
        VEC_EACH (source, &invocation.sources)
            CHECK(source->language && invocation.link.items[source->link_index] == source->path);
    hipcc_invocation_free(&invocation);
}

static void read_hipcc_output(str text, struct arena *arena)
{
    struct toolchain toolchain = {.arena = arena};
    toolchain_read_clang_command(&toolchain, text);
    CHECK(toolchain.clang && (!toolchain.standard || toolchain.standard[0] == '-'));
    VEC_FREE(&toolchain.flags);
}

static void read_declarations(str text, struct arena *arena)
{
    struct buffer once = {0}, twice = {0};
    str clean = str_from(arena_copy(arena, text));
    client_put_stubs(clean, &(struct map){0}, &once);
    client_put_stubs(str_from(arena_printf(arena, "%s;%s", clean.data, clean.data)),
                     &(struct map){0}, &twice);
    CHECK(str_equal(buffer_str(&once), buffer_str(&twice)));
    buffer_free(&once);
    buffer_free(&twice);
}

static size_t count_lines(str text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += text.data[i] == '\n';
    return count;
}

// No line is lost, so that findings keep their line numbers.
static void read_cuda_source(str text, struct arena *arena)
{
    struct buffer replaced = {0};
    inline_ptx_replace(text, arena, &replaced);
    CHECK(count_lines(buffer_str(&replaced)) >= count_lines(text));
    buffer_free(&replaced);
}

static void read_depfile(str text, struct arena *arena)
{
    string_list inputs = {0};
    struct error error;
    CHECK(depfile_read(memory_file(text).path, arena, &inputs, &error));
    VEC_EACH (input, &inputs)
        CHECK(!strchr(*input, '\n'));
    VEC_FREE(&inputs);
}

// A form feed starts the journal of a second process.
static void read_journal(str text, struct arena *arena)
{
    const char *folder = scratch_folder(arena);
    struct run_outcome outcome = {.program = "program", .was_checked = true};
    struct document document = {0};
    struct buffer dot = {0};
    struct error error;
    CHECK(file_write(path_join(arena, folder, "1"), str_next(&text, '\f'), &error));
    CHECK(!text.length || file_write(path_join(arena, folder, "2"), text, &error));
    // An unknown rule is the only reason to refuse a journal.
    CHECK(journal_read(folder, true, &outcome, &error) || strstr(error.message, "unknown rule"));
    CHECK(folder_remove(folder, &error));
    CHECK(*outcome_summary(&outcome, arena));
    drawing_put_dot(&outcome, &dot);
    outcome_document(&outcome, &document);
    check_outputs(&document, outcome_json(&outcome));
    buffer_free(&dot);
    outcome_free(&outcome);
}

static void read_format(str text, struct arena *arena)
{
    static const struct format_argument arguments[] = {
        {7, NULL},         {UINT64_MAX, NULL}, {1, "text"}, {UINT64_C(0x400921fb54442d18), NULL},
        {INT32_MAX, NULL}, {1U << 31, NULL}};
    const char *format = arena_copy(arena, str_take(text, 64));
    struct buffer out = {0};
    format_put(format, arguments, COUNT_OF(arguments), &out);
    CHECK(str_equal(str_take(buffer_str(&out), strcspn(format, "%")),
                    (str){format, strcspn(format, "%")}));
    CHECK(out.length <= strlen(format) * FORMAT_MAX_WIDTH);
    buffer_free(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct {
        const char *name;
        void (*read)(str text, struct arena *arena);
    } parsers[] = {
        {"command", read_command},  {"hipcc", read_hipcc_output}, {"header", read_declarations},
        {"depfile", read_depfile},  {"journal", read_journal},    {"printf", read_format},
        {"cuda", read_cuda_source},
    };
    struct arena arena = {0};
    str text = {size ? (const char *)data : "", size}, name = str_next(&text, '\n');
    for (size_t i = 0; i < COUNT_OF(parsers); i++)
        if (str_is(name, parsers[i].name))
            parsers[i].read(text, &arena);
    arena_free(&arena);
    return 0;
}
