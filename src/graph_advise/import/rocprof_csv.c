// rocprofv3's CSV: a file each for kernels, copies, HIP's calls and markers. The columns vary with
// the version, so they are found by their titles, and those also tell which file this is.
#include "common/base/utf8.h"
#include "common/formats/csv.h"
#include "common/formats/input.h"
#include "graph_advise/import/readers.h"

enum {
    CHUNK_SIZE = 256 << 10,
    MAX_LINE_LENGTH = 16 << 20,
};

enum column {
    COLUMN_START,
    COLUMN_END,
    COLUMN_CORRELATION,
    COLUMN_PROCESS,
    COLUMN_THREAD,
    COLUMN_AGENT,
    COLUMN_SOURCE,
    COLUMN_DESTINATION,
    COLUMN_QUEUE,
    COLUMN_X,
    COLUMN_Y,
    COLUMN_Z,
    COLUMN_KERNEL, // the first that is text
    COLUMN_DIRECTION,
    COLUMN_FUNCTION,
    COLUMN_DOMAIN,
    COLUMN_KIND,
    COLUMN_COUNTER,
    COLUMN_COUNT,
};

static const char *const titles[COLUMN_COUNT] = {
    "Start_Timestamp",
    "End_Timestamp",
    "Correlation_Id",
    "Process_Id",
    "Thread_Id",
    "Agent_Id",
    "Source_Agent_Id",
    "Destination_Agent_Id",
    "Queue_Id",
    "Grid_Size_X",
    "Grid_Size_Y",
    "Grid_Size_Z",
    "Kernel_Name",
    "Direction",
    "Function",
    "Domain",
    "Kind",
    "Counter_Name",
};

struct sheet {
    struct names *names;
    struct gpu_process *process;
    struct arena scratch;
    csv_row row;
    char separator;
    bool is_aside;      // rocprofv3 wrote it, but it has nothing for us
    size_t line, width; // `width` is 0 before the titles
    size_t places[COLUMN_COUNT];
    int64_t numbers[COLUMN_KERNEL];
};

bool rocprof_csv_recognizes(str head)
{
    struct arena arena = {0};
    str lower = csv_title(head, &arena);
    bool has_titles = str_contains(lower, "start timestamp") &&
                      !str_contains(lower, "timestamp\":") &&
                      (str_contains(lower, "correlation id") || str_contains(lower, "kernel name"));
    arena_free(&arena);
    return has_titles;
}

static bool has(const struct sheet *sheet, enum column column)
{
    return sheet->places[column] != SIZE_MAX;
}

static str field(const struct sheet *sheet, enum column column)
{
    return csv_field(&sheet->row, sheet->places[column]);
}

static bool read_titles(struct sheet *sheet, struct error *error)
{
    sheet->width = 0;
    memset(sheet->numbers, 0, sizeof sheet->numbers);
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        str wanted = csv_title(str_from(titles[column]), &sheet->scratch);
        sheet->places[column] = SIZE_MAX;
        for (size_t i = 0; i < sheet->row.count; i++) {
            if (!str_equal(csv_title(sheet->row.items[i], &sheet->scratch), wanted))
                continue;
            if (has(sheet, column))
                return error_set(error, "two columns are called %s", titles[column]);
            sheet->places[column] = i;
            sheet->width = MAX(sheet->width, i + 1);
        }
    }
    if (!has(sheet, COLUMN_START) || !has(sheet, COLUMN_END))
        return error_set(error, "the columns Start_Timestamp and End_Timestamp are not both there");
    bool has_records =
        has(sheet, COLUMN_KERNEL) || has(sheet, COLUMN_DIRECTION) || has(sheet, COLUMN_FUNCTION);
    sheet->is_aside = has(sheet, COLUMN_COUNTER) || (has(sheet, COLUMN_KIND) && !has_records);
    if (has(sheet, COLUMN_COUNTER))
        return error_set(error, "this has a row for each counter, not for each kernel; record with "
                                "`--kernel-trace` and no counters");
    return has_records ||
           error_set(error, "there is no column Kernel_Name, Direction or Function; rocprofv3 "
                            "writes those with `--kernel-trace --memory-copy-trace --hip-trace`");
}

// The usual case, at twice the speed of str_to_count. No digits are 0.
static bool read_digits(str text, int64_t *value)
{
    uint64_t sum = 0;
    bool is_number = text.length <= 18;
    for (size_t i = 0; i < text.length; i++) {
        is_number &= char_is_digit(text.data[i]);
        sum = sum * 10 + (uint8_t)(text.data[i] - '0');
    }
    *value = (int64_t)sum;
    return is_number;
}

// "1.25E+02" has all its digits, and "1.2E+02" may have lost one.
static bool read_exponential(str text, int64_t *value)
{
    size_t mark = MIN(str_find(text, "E+"), str_find(text, "e+"));
    int64_t exponent = 0;
    return mark != STR_NOT_FOUND && str_to_count(str_drop(text, mark + 2), &exponent) &&
           exponent <= MAX((int64_t)mark - 2, 0) && csv_number(text, ';', 0, value) && *value >= 0;
}

// A spreadsheet may save 1234567 as "1,234,567" or "1234567.0".
static bool read_whole(str text, int64_t *value)
{
    char digits[32];
    size_t length = 0;
    if (!str_cut_suffix(&text, ".0") && !str_cut_suffix(&text, ",0") &&
        !str_cut_suffix(&text, ".00"))
        str_cut_suffix(&text, ",00");
    for (size_t i = 0; i < text.length && length < sizeof digits; i++)
        if (!i || (text.length - i) % 4 || !strchr(",. '", text.data[i]))
            digits[length++] = text.data[i];
    return length < sizeof digits && str_to_count((str){digits, length}, value);
}

static bool read_number(struct sheet *sheet, enum column column, struct error *error)
{
    str text = field(sheet, column);
    int64_t *value = &sheet->numbers[column];
    if (read_digits(text, value) && (text.length || column > COLUMN_END))
        return true;
    // Newer versions write "Agent 2".
    if (column >= COLUMN_AGENT && column <= COLUMN_DESTINATION && str_contains(text, " "))
        text = str_drop(text, str_find_last(text, " ") + 1);
    if (str_to_count(text, value) || read_whole(text, value) || read_exponential(text, value))
        return true;
    bool is_rounded = str_contains(text, "E+") || str_contains(text, "e+");
    return error_set(error, "%s is '%.*s', %s", titles[column], STR_ARG(utf8_take(text, 40)),
                     is_rounded
                         ? "which a spreadsheet has rounded; use the file that rocprofv3 wrote"
                         : "not a whole number");
}

void rocprof_name_copy(struct gpu_op *op, str direction, struct names *names)
{
    static const char *const spellings[2][2] = {{"Memcpy DtoD", "Memcpy DtoH"},
                                                {"Memcpy HtoD", "Memcpy HtoH"}};
    op->kind = OP_COPY;
    op->is_to_host = str_ends(direction, "TO_HOST");
    op->name = names_intern(
        names, str_from(spellings[str_contains(direction, "HOST_TO")][op->is_to_host]));
}

static void add_op(struct sheet *sheet)
{
    const int64_t *numbers = sheet->numbers;
    struct gpu_op op = {
        .start_ns = numbers[COLUMN_START],
        .end_ns = numbers[COLUMN_END],
        .correlation = (uint32_t)numbers[COLUMN_CORRELATION],
        .name = names_intern(sheet->names, field(sheet, COLUMN_KERNEL)),
        .shape = shape_of(numbers[COLUMN_X], numbers[COLUMN_Y], numbers[COLUMN_Z]),
        .stream = (uint32_t)numbers[COLUMN_QUEUE],
        .device = (uint16_t)numbers[COLUMN_AGENT],
    };
    if (!has(sheet, COLUMN_KERNEL)) {
        str direction = field(sheet, COLUMN_DIRECTION);
        rocprof_name_copy(&op, direction, sheet->names);
        op.device = (uint16_t)
            numbers[str_contains(direction, "HOST_TO") ? COLUMN_DESTINATION : COLUMN_SOURCE];
    }
    gpu_process_add_op(sheet->process, op);
}

static void add_host_record(struct sheet *sheet)
{
    const int64_t *numbers = sheet->numbers;
    struct host_call call = {
        .start_ns = numbers[COLUMN_START],
        .end_ns = numbers[COLUMN_END],
        .correlation = (uint32_t)numbers[COLUMN_CORRELATION],
        .thread = (uint32_t)numbers[COLUMN_THREAD],
        .name = names_intern(sheet->names, field(sheet, COLUMN_FUNCTION)),
    };
    str domain = field(sheet, COLUMN_DOMAIN);
    int64_t pid = numbers[COLUMN_PROCESS] ? numbers[COLUMN_PROCESS] : -1;
    sheet->process->is_merged |= sheet->process->pid >= 0 && sheet->process->pid != pid;
    sheet->process->pid = pid;
    if (str_starts(domain, "MARKER"))
        gpu_process_add_range(sheet->process,
                              (struct host_range){call.start_ns, call.end_ns, call.thread,
                                                  NAME_BITS(call.name), RANGE_ANNOTATION});
    else if (!domain.length || str_starts(domain, "HIP"))
        gpu_process_add_call(sheet->process, call);
}

static bool read_row(struct sheet *sheet, struct error *error)
{
    if (sheet->row.count < sheet->width)
        return error_set(error, "the row breaks off after %zu of %zu fields", sheet->row.count,
                         sheet->width);
    for (enum column column = 0; column < COLUMN_KERNEL; column++)
        if (has(sheet, column) && !read_number(sheet, column, error))
            return false;
    if (sheet->numbers[COLUMN_END] < sheet->numbers[COLUMN_START])
        return error_set(error, "End_Timestamp is before Start_Timestamp; was the file cut short?");
    if (has(sheet, COLUMN_KERNEL) && !field(sheet, COLUMN_KERNEL).length)
        return error_set(error, "Kernel_Name is empty; remove any row that is no record");
    if (has(sheet, COLUMN_KERNEL) || has(sheet, COLUMN_DIRECTION))
        add_op(sheet);
    else
        add_host_record(sheet);
    return true;
}

// Whatever stands above the titles is passed over. Files that were joined have them again.
static bool read_line(struct sheet *sheet, str line, struct error *error)
{
    if (sheet->width) {
        csv_split(line, sheet->separator, &sheet->scratch, &sheet->row);
        if (csv_is_blank(&sheet->row) || read_row(sheet, error))
            return true;
    }
    if (!rocprof_csv_recognizes(line))
        return !sheet->width;
    sheet->separator = csv_separator(line);
    csv_split(line, sheet->separator, &sheet->scratch, &sheet->row);
    return read_titles(sheet, error);
}

// Leaves in `text` a last line that may go on, or whose "\r" may be followed by "\n".
static bool read_lines(struct sheet *sheet, str *text, bool is_last, struct error *error)
{
    for (str rest = *text; rest.length; *text = rest) {
        struct error cause;
        str line = csv_next_line(&rest);
        if (!rest.length && !is_last)
            break;
        sheet->line++;
        if (!read_line(sheet, line, &cause))
            return error_set(error, "line %zu: %s", sheet->line, cause.message);
    }
    return text->length <= MAX_LINE_LENGTH ||
           error_set(error, "line %zu is longer than 16 MiB", sheet->line + 1);
}

bool rocprof_csv_read(struct recording *recording, const struct walk_file *file,
                      struct error *error)
{
    struct sheet sheet = {.names = recording->names,
                          .process = gpu_process_create(file->path, PROFILER_ROCPROF)};
    sheet.process->is_table = true;
    VEC_PUSH(&recording->processes, sheet.process);
    struct buffer text = {0};
    struct input *input = input_open(file->path, error);
    bool ok = input != NULL;
    for (bool is_last = false; ok && !is_last; arena_free(&sheet.scratch)) {
        size_t kept = text.length;
        ok = input_read(input, &text, CHUNK_SIZE, error);
        is_last = text.length < kept + CHUNK_SIZE;
        str rest = buffer_str(&text);
        ok = ok && read_lines(&sheet, &rest, is_last, error);
        memmove(text.data, rest.data, rest.length);
        text.length = rest.length;
    }
    input_close(input);
    buffer_free(&text);
    VEC_FREE(&sheet.row);
    if (sheet.is_aside && !file->named) {
        recording_truncate(recording, recording->processes.count - 1);
        return true;
    }
    return ok && (sheet.width || error_set(error, "it has no row of titles; " PROFILES_READ));
}
