// Reads and surveys the native files that build.toml lists.
#include "common/base/hash.h"
#include "common/base/path.h"
#include "kernel_docs/cxx/comment.h"
#include "kernel_docs/extract/reader.h"

struct source *source_at(const struct reader *reader, const char *path)
{
    uint32_t id = map_get(&reader->source_ids, hash_key(str_from(path)));
    return id == MAP_ABSENT ? NULL : reader->sources.items[id];
}

bool source_is_unit(const struct source *source)
{
    return STR_IS_ANY(path_extension(str_from(source->file.path)), ".cpp", ".cu", ".hip", ".cc",
                      ".cxx", ".c", ".c++", ".mm", ".m", ".sycl", ".metal");
}

const char *source_comment_above(struct source *source, uint32_t line, struct arena *arena)
{
    str text = source->file.text;
    if (!source->line_starts.count)
        for (str rest = text; rest.length; str_next(&rest, '\n'))
            ARENA_PUSH(arena, &source->line_starts, (uint32_t)(text.length - rest.length));
    return line <= source->line_starts.count
               ? cxx_comment_at_end(str_take(text, source->line_starts.items[line - 1]), arena)
               : NULL;
}

// A kernel may also list the scripts that generated it, or its licence.
static bool is_native(const struct source *source)
{
    return !STR_IS_ANY(path_extension(str_from(source->file.path)), ".py", ".pyi", ".md", ".txt",
                       ".json", ".toml", ".yaml", ".yml", ".cmake", ".sh", ".s", ".S", ".ptx",
                       ".co", ".hsaco", ".cubin", ".a", ".so", ".o", ".bin", ".csv", ".jinja");
}

struct cxx_survey source_survey(str text, struct arena *arena)
{
    static const struct cxx_survey_options options = {
        NATIVE_BACKENDS, backend_defines, registration_is_hinted_by, registration_hint_parts};
    return cxx_survey(text, &options, arena);
}

static void survey(struct reader *reader, struct source *source)
{
    source->survey = source_survey(source->file.text, reader->arena);
    if (source->survey.fault) {
        struct place place = {source->file.path, source->survey.fault_line};
        REPORT(reader, RULE_SYNTAX, SEVERITY_ERROR, place, "%s", source->survey.fault);
        reader_note_gap(reader);
        reader->may_lack_defs = reader->may_lack_impls = true;
    }
    entry_points_find(reader, source);
}

static struct source *add_source(struct reader *reader, const struct kernel *kernel,
                                 const struct listed_file *listed)
{
    struct source *source = ARENA_NEW(reader->arena, struct source);
    *source = (struct source){.file = {listed->path, STR("")}, .kernel = kernel};
    map_put(&reader->source_ids, hash_key(str_from(listed->path)), reader->sources.count);
    ARENA_PUSH(reader->arena, &reader->sources, source);
    bool is_wanted = is_native(source) ||
                     project_file_kind(&reader->files, str_from(listed->path)) != FILE_REGULAR;
    // The binding's files are where the registrations would be.
    if (is_wanted &&
        !reader_read_file(reader, listed->path, (struct place){MANIFEST_NAME, listed->line},
                          &source->file.text) &&
        kernel == &reader->manifest->binding && source_is_unit(source))
        reader->may_lack_defs = reader->may_lack_impls = true;
    return source;
}

static void add_sources(struct reader *reader, const struct kernel *kernel)
{
    struct map lines = {0};
    VEC_EACH (listed, &kernel->sources) {
        size_t count = lines.count;
        uint32_t first_line =
            map_get_or_put(&lines, hash_key(str_from(listed->path)), listed->line);
        struct place place = {MANIFEST_NAME, listed->line};
        if (lines.count == count)
            REPORT(reader, RULE_DUPLICATE_SOURCE, SEVERITY_WARNING, place,
                   "`%s` is in this `src` already, on line %u", listed->path, first_line);
        struct source *source = source_at(reader, listed->path);
        source = source ? source : add_source(reader, kernel, listed);
        source->listed_for |= kernel->backend ? kernel->backend : ALL_BACKENDS;
    }
    map_free(&lines);
}

void sources_read(struct reader *reader)
{
    add_sources(reader, &reader->manifest->binding);
    VEC_EACH (kernel, &reader->manifest->kernels)
        add_sources(reader, kernel);
    VEC_EACH (source, &reader->sources)
        survey(reader, *source);
}
