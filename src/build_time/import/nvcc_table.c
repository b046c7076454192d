// nvcc's --time table is a CSV file with one row for each step, padded and never quoted:
//
//   source file name , phase name , phase input files , phase output file , arch , tool, metric ...
//   s.cu , cicc , tmpxft_6abc_0-8_s.ii , tmpxft_6abc_0-7_s.ptx , compute_80 , nvcc , 906.3770 , ms
//   s.cu , gcc (compiling) ,  , o/s.cu.o , compute_90 , nvcc , 400.3500 , ms
//    , nvcc (driver) ,  , o/s.cu.o ,  , nvcc , 21.2761 , ms
//
// Compiles that run at once interleave, and rebuilds append. The number in the temporary names
// ties a compile's rows together; the last two rows lack it, and are tied by source and by object.
#include "build_time/import/nvcc_table.h"

#include "build_time/import/nvcc.h"
#include "common/base/quantity.h"
#include "common/base/utf8.h"
#include "common/formats/csv.h"

enum nvcc_column {
    COLUMN_SOURCE,
    COLUMN_STEP,
    COLUMN_INPUTS,
    COLUMN_OUTPUT,
    COLUMN_ARCH,
    COLUMN_TOOL,
    COLUMN_TIME,
    COLUMN_UNIT,
    COLUMN_COUNT,
};

static const char *const column_names[COLUMN_COUNT] = {
    "source file name", "phase name", "phase input files", "phase output file", "arch", "tool",
    "metric",           "unit",
};

struct nvcc_compile {
    name_id source, invocation, object;
    uint32_t earlier_open; // the previous unfinished compile of the same source
};

struct nvcc_step {
    uint32_t compile;
    struct compiler_pass pass;
};

struct nvcc_table {
    struct names *names;
    char separator;
    size_t position[COLUMN_COUNT]; // of each column in a row
    size_t width;                  // the number of columns
    VEC(struct nvcc_compile) compiles;
    VEC(struct nvcc_step) steps;
    struct map open_by_source, by_object;
    struct map linking; // the invocations that have gone on to link
};

bool nvcc_table_recognizes(str head)
{
    struct arena arena = {0};
    str lower = csv_normalize_header(head, &arena);
    bool found = str_contains(lower, column_names[COLUMN_SOURCE]) &&
                 str_contains(lower, column_names[COLUMN_STEP]);
    arena_free(&arena);
    return found;
}

static bool read_header(struct nvcc_table *table, const csv_row *row, struct arena *arena,
                        struct error *error)
{
    table->width = row->count;
    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        size_t position = 0;
        while (position < row->count &&
               !str_is(csv_normalize_header(row->items[position], arena), column_names[column]))
            position++;
        if (position == row->count)
            return error_set(error, "the column \"%s\" is missing", column_names[column]);
        table->position[column] = position;
    }
    return true;
}

// The unfinished compile of that source and invocation, which is added if there is none.
static struct nvcc_compile *open_compile(struct nvcc_table *table, name_id source,
                                         name_id invocation)
{
    uint32_t latest = map_get(&table->open_by_source, source);
    for (uint32_t i = latest; i != NO_INDEX; i = table->compiles.items[i].earlier_open) {
        struct nvcc_compile *compile = &table->compiles.items[i];
        bool matches = !invocation || !compile->invocation || compile->invocation == invocation;
        if (!compile->object && matches) {
            if (invocation)
                compile->invocation = invocation;
            return compile;
        }
    }
    while (latest != NO_INDEX && table->compiles.items[latest].object)
        latest = table->compiles.items[latest].earlier_open;
    map_put(&table->open_by_source, source, table->compiles.count);
    VEC_PUSH(&table->compiles, (struct nvcc_compile){source, invocation, NAME_NONE, latest});
    return VEC_LAST(&table->compiles);
}

// A link names sources too, and some of its steps have the same names as a compile's.
static bool is_link_step(struct nvcc_table *table, const str *fields)
{
    name_id invocation = names_intern(table->names, nvcc_invocation(fields[COLUMN_OUTPUT]));
    bool links = str_is(fields[COLUMN_STEP], "nvlink") ||
                 str_contains(fields[COLUMN_STEP], "(linking") ||
                 str_ends(fields[COLUMN_INPUTS], "link.stub");
    if (links && invocation)
        map_put(&table->linking, invocation, 0);
    return links || (str_is(fields[COLUMN_STEP], "fatbinary") &&
                     map_get(&table->linking, invocation) != MAP_ABSENT);
}

// NO_INDEX for a row that belongs to no compile.
static uint32_t find_compile(struct nvcc_table *table, const struct compiler_pass *pass,
                             const str *fields)
{
    if (is_link_step(table, fields))
        return NO_INDEX;
    if (!pass->source)
        return map_get(&table->by_object, names_intern(table->names, fields[COLUMN_OUTPUT]));

    str invocation = nvcc_invocation(fields[COLUMN_OUTPUT]);
    struct nvcc_compile *compile =
        open_compile(table, pass->source, names_intern(table->names, invocation));
    uint32_t index = (uint32_t)(compile - table->compiles.items);
    // The step that writes no temporary file, or compiles the host code, is the last.
    if (fields[COLUMN_OUTPUT].length &&
        (pass->step == PHASE_HOST_COMPILER || (!invocation.length && compile->invocation))) {
        compile->object = names_intern(table->names, fields[COLUMN_OUTPUT]);
        map_put(&table->by_object, compile->object, index);
    }
    return index;
}

static bool read_step(struct nvcc_table *table, const csv_row *row, struct arena *arena,
                      struct error *error)
{
    // Empty fields at the end may have been dropped, but a time and its unit are never empty.
    if (row->count > table->width ||
        row->count <= MAX(table->position[COLUMN_TIME], table->position[COLUMN_UNIT]))
        return error_set(error, "the row has %zu columns and the header has %zu", row->count,
                         table->width);
    str fields[COLUMN_COUNT];
    for (size_t column = 0; column < COLUMN_COUNT; column++)
        fields[column] = csv_field(row, table->position[column]);

    int64_t duration_ns = 0;
    if (!str_is(csv_normalize_header(fields[COLUMN_UNIT], arena), "ms") ||
        !csv_number(fields[COLUMN_TIME], table->separator, 6, &duration_ns) || duration_ns < 0 ||
        duration_ns > MAX_DURATION_NS)
        return error_set(error, "\"%.*s %.*s\" is not a time in ms",
                         STR_ARG(utf8_take(fields[COLUMN_TIME], 40)),
                         STR_ARG(utf8_take(fields[COLUMN_UNIT], 40)));

    struct nvcc_step step = {.pass.tool = TOOL_NVCC_CSV};
    nvcc_describe_step(&step.pass, table->names, fields[COLUMN_STEP], fields[COLUMN_SOURCE],
                       fields[COLUMN_ARCH]);
    nvcc_set_duration(&step.pass, quantity_us(duration_ns) * NS_PER_US);
    step.pass.table_ns = step.pass.times.total_ns;
    step.compile = find_compile(table, &step.pass, fields);
    if (step.compile != NO_INDEX)
        VEC_PUSH(&table->steps, step);
    return true;
}

static bool read_line(struct nvcc_table *table, str line, struct error *error)
{
    struct arena arena = {0};
    csv_row row = {0};
    bool ok = true;
    bool is_header = nvcc_table_recognizes(line);
    if (is_header)
        table->separator = csv_detect_separator(line);
    if (table->separator)
        csv_split(line, table->separator, &arena, &row);
    // A comma in a file name has no space before it; the ones between columns have.
    if (!is_header && row.count > table->width && table->separator == ',')
        csv_split_padded(line, &row);

    if (is_header)
        ok = read_header(table, &row, &arena, error);
    else if (!csv_is_blank(&row))
        ok = read_step(table, &row, &arena, error);
    VEC_FREE(&row);
    arena_free(&arena);
    return ok;
}

// A compile is out of date once a later one has made the same object. One that made none failed,
// or only preprocessed, and counts only if it is the latest compile of its source.
static void add_latest(const struct nvcc_table *table, struct profile *profile, uint32_t file)
{
    struct map latest = {0};
    for (size_t i = 0; i < table->compiles.count; i++) {
        const struct nvcc_compile *compile = &table->compiles.items[i];
        map_put(&latest, map_pair(compile->source, compile->object), i);
        map_put(&latest, map_pair(compile->source, NAME_NONE), i);
    }
    uint32_t ordinal = 0;
    VEC_EACH (step, &table->steps) {
        const struct nvcc_compile *compile = &table->compiles.items[step->compile];
        if (map_get(&latest, map_pair(compile->source, compile->object)) != step->compile)
            continue;
        struct compiler_pass pass = step->pass;
        pass.file = file;
        pass.ordinal = ordinal++;
        pass.source = compile->source;
        pass.invocation = compile->invocation;
        pass.object = compile->object;
        VEC_PUSH(&profile->passes, pass);
    }
    map_free(&latest);
}

static bool read_lines(struct nvcc_table *table, str content, struct error *error)
{
    for (size_t number = 1; content.length; number++) {
        str line = csv_next_line(&content);
        if (!read_line(table, line, error))
            return error_wrap(error, "%s, at line %zu", error->message, number);
    }
    if (!table->steps.count)
        return error_set(error, "the table has no compile in it");
    return true;
}

bool nvcc_table_read(struct profile *profile, uint32_t file, str content, struct error *error)
{
    struct nvcc_table table = {.names = profile->names};
    bool ok = read_lines(&table, content, error);
    if (ok)
        add_latest(&table, profile, file);

    VEC_FREE(&table.compiles);
    VEC_FREE(&table.steps);
    map_free(&table.open_by_source);
    map_free(&table.by_object);
    map_free(&table.linking);
    return ok;
}
