// The functions of a native file that a GPU is asked to run. Where the file's own macros make
// some, it is surveyed again with those expanded.
#include "kernel_docs/extract/reader.h"

typedef VEC(struct entry_point) entry_point_list;

static const struct cxx_file *include_nothing(void *context, const struct cxx_file *from,
                                              uint32_t line)
{
    (void)context, (void)from, (void)line;
    return NULL;
}

static struct cxx_value ask(void *backend, str name)
{
    return backend_defines(*(int *)backend, name);
}

// Elsewhere "kernel" is a common name in dispatch macros, which are dear to expand.
static bool is_metals_word(str word)
{
    return str_is(word, "kernel");
}

// Each token stays on its line. From a kernel's mark to its body all macros are expanded, for one
// may give its name.
static str expand(const struct source *source, int backend, struct arena *arena)
{
    const struct cxx_file prelude = {"", STR("")};
    bool (*is_mark)(str) =
        str_ends(str_from(source->file.path), ".metal") ? is_metals_word : cxx_is_global_word;
    struct cxx_preprocessor preprocessor;
    struct buffer text = {0};
    cxx_preprocessor_open(&preprocessor, &source->file, &prelude,
                          (struct cxx_client){&backend, include_nothing, ask, is_mark}, arena);
    uint32_t line = 1;
    for (struct cxx_token token; (token = cxx_preprocessor_next(&preprocessor)).kind != CXX_END;) {
        preprocessor.expands_all =
            is_mark(token.text) ||
            (preprocessor.expands_all && !cxx_is_mark(&token, '{') && !cxx_is_mark(&token, ';'));
        for (; line < token.line; line++)
            buffer_putc(&text, '\n');
        buffer_append(&text, token.kind == CXX_STRING ? STR("\"\"") : token.text);
        buffer_putc(&text, ' ');
    }
    cxx_preprocessor_close(&preprocessor);
    return str_from(buffer_finish(&text, arena));
}

static void collect(struct reader *reader, const struct source *source,
                    const struct cxx_survey *survey, entry_point_list *points)
{
    VEC_EACH (function, &survey->functions) {
        bool is_global = str_contains(function->declaration, "__global__") ||
                         str_contains(function->declaration, "CUTLASS_GLOBAL");
        if (function->is_entry_point && function->has_body &&
            function->configurations & source->listed_for)
            VEC_PUSH(points, (struct entry_point){arena_copy(reader->arena, function->name),
                                                  is_global ? "__global__" : "kernel",
                                                  {source->file.path, function->line}});
    }
}

static int compare_points(const void *a, const void *b)
{
    const struct entry_point *left = a, *right = b;
    int order = COMPARE(left->place.line, right->place.line);
    return order ? order : strcmp(left->name, right->name);
}

void entry_points_find(struct reader *reader, const struct source *source)
{
    entry_point_list points = {0};
    collect(reader, source, &source->survey, &points);
    backend_set builds = source->listed_for & reader->manifest->backends & NATIVE_BACKENDS;
    for (; builds && source->survey.has_entry_point_macro; builds &= builds - 1) {
        struct arena scratch = {0};
        struct cxx_survey expanded =
            source_survey(expand(source, __builtin_ctz(builds), &scratch), &scratch);
        collect(reader, source, &expanded, &points);
        arena_free(&scratch);
    }
    VEC_SORT(&points, compare_points);
    // Overloads and specialisations follow each other.
    VEC_EACH (point, &points)
        if (point == points.items || strcmp(point->name, point[-1].name) != 0)
            ARENA_PUSH(reader->arena, &reader->reference->entry_points, *point);
    VEC_FREE(&points);
}
