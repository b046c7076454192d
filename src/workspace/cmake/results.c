#include "workspace/cmake/results.h"

#include "common/base/map.h"
#include "common/base/quantity.h"
#include "common/base/utf8.h"

enum {
    MAX_OUTPUT_LENGTH = 16 << 10
};

const char *const verdict_names[] = {"passed", "failed", "skipped"};

// The end of it, which is where the failure is.
static const char *keep_output(str output, struct arena *arena)
{
    struct buffer text = {0};
    for (str rest = str_drop(output, output.length - MIN(output.length, MAX_OUTPUT_LENGTH));
         rest.length;) {
        buffer_append(&text, utf8_plain_line(str_next(&rest, '\n'), arena));
        buffer_putc(&text, '\n');
    }
    return buffer_finish(&text, arena);
}

static int64_t read_duration_ns(str number, int decimals)
{
    int64_t duration_ns = 0;
    bool is_usable = str_to_scaled(number, decimals, &duration_ns) && duration_ns >= 0 &&
                     duration_ns <= MAX_DURATION_NS;
    return is_usable ? duration_ns : 0;
}

// "Test  #2: ", which is taken from the line.
static bool cut_test_number(str *line, int64_t *number)
{
    if (!str_cut_prefix(line, "Test "))
        return false;
    str digits = str_trim(str_next(line, ':'));
    return str_cut_prefix(&digits, "#") && str_to_count(digits, number);
}

void results_list_ctest(str output, string_list *names, struct arena *arena)
{
    for (int64_t number = 0; output.length;) {
        str line = str_trim(str_next(&output, '\n'));
        if (cut_test_number(&line, &number)) {
            str_cut_suffix(&line, " (Disabled)");
            VEC_PUSH(names, arena_copy(arena, str_trim(line)));
        }
    }
}

// The start of a line with a verdict: " 2/13 Test  #2: ". Of the runs of a test that is repeated,
// only one has the count, and the others get a `total` of 0.
static bool cut_ctest_place(str *line, int64_t *number, int64_t *total)
{
    *line = str_trim(*line);
    *total = 0;
    if (line->length && char_is_digit(line->data[0])) {
        str count = str_next(line, ' ');
        str_next(&count, '/');
        if (!str_to_count(count, total))
            return false;
    }
    return cut_test_number(line, number);
}

// "name ..........***Failed    0.01 sec". A reason that quotes a regular expression ends on the
// next line, which is then taken from `rest`.
static bool read_ctest_verdict(str line, str *rest, struct test_result *result, struct arena *arena)
{
    size_t dots = MIN(str_find(line, "...***"), str_find(line, "...   Passed"));
    if (dots == STR_NOT_FOUND)
        return false;
    str name = str_take(line, dots), verdict = str_drop(line, dots + strlen("...***"));
    while (str_cut_suffix(&name, "."))
        continue;
    *result = (struct test_result){arena_copy(arena, str_trim(name)), .reason = "", .output = ""};
    if (str_contains(verdict, "Regex=[") && str_starts(*rest, "]")) {
        str tail = utf8_plain_line(str_next(rest, '\n'), arena);
        verdict = str_from(arena_printf(arena, "%.*s%.*s", STR_ARG(verdict), STR_ARG(tail)));
    }
    if (str_cut_suffix(&verdict, " sec")) {
        size_t space = str_find_last(verdict, " ");
        result->duration_ns = read_duration_ns(str_trim(str_drop(verdict, space)), 9);
        verdict = str_trim(str_take(verdict, space));
    }
    result->verdict = str_starts(verdict, "Passed") ? VERDICT_PASSED
                      : str_starts(verdict, "Skipped") || str_contains(verdict, "(Disabled)")
                          ? VERDICT_SKIPPED
                          : VERDICT_FAILED;
    result->reason = result->verdict == VERDICT_FAILED ? arena_copy(arena, verdict) : "";
    return true;
}

static bool ends_ctest_output(str line)
{
    str text = str_trim(line);
    return (str_starts(line, " ") && str_starts(text, "Start ") && str_contains(text, ": ")) ||
           str_contains(text, "% tests passed");
}

// A test's last run is its result. A test may itself run CTest, whose total then gives it away.
void results_from_ctest(str output, result_list *results, struct arena *arena)
{
    struct map places = {0};
    uint32_t last = 0;
    const char *failure = NULL; // where the output of the last test began
    for (int64_t number = 0, total = 0, true_total = 0; output.length;) {
        const char *start = output.data;
        str line = utf8_plain_line(str_next(&output, '\n'), arena), after = line;
        struct test_result result;
        bool is_result = cut_ctest_place(&after, &number, &total) &&
                         (!total || !true_total || total == true_total) &&
                         read_ctest_verdict(after, &output, &result, arena);
        if (failure && (is_result || ends_ctest_output(line))) {
            results->items[last].output =
                keep_output(str_trim((str){failure, (size_t)(start - failure)}), arena);
            failure = NULL;
        }
        if (!is_result)
            continue;
        true_total = MAX(true_total, total);
        last = map_get_or_put(&places, (uint64_t)number, results->count);
        if (last == results->count)
            VEC_PUSH(results, result);
        results->items[last] = result;
        failure = result.verdict == VERDICT_FAILED ? output.data : NULL;
    }
    map_free(&places);
}

// "[       OK ] Suite.name (3 ms)", which may follow output that did not end its line.
static bool read_case_end(str line, struct test_result *result)
{
    static const char *const marks[] = {"[       OK ] ", "[  FAILED  ] ", "[  SKIPPED ] "};
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        str rest = str_drop(line, str_find(line, marks[verdict]));
        if (str_cut_prefix(&rest, marks[verdict]) && str_starts(rest, result->name)) {
            result->verdict = verdict;
            if (str_cut_suffix(&rest, " ms)"))
                result->duration_ns =
                    read_duration_ns(str_drop(str_drop(rest, str_find_last(rest, "(")), 1), 6);
            return true;
        }
    }
    return false;
}

void results_from_program(const char *name, str output, int status, int64_t duration_ns,
                          result_list *results, struct arena *arena)
{
    const char *ending = arena_printf(arena, "exit status %d", status), *running = NULL;
    for (str rest = output; rest.length;) {
        const char *start = rest.data;
        str line = utf8_plain_line(str_next(&rest, '\n'), arena);
        if (str_cut_prefix(&line, "[ RUN      ] ")) {
            VEC_PUSH(results,
                     (struct test_result){arena_copy(arena, line), VERDICT_FAILED, 0, ending, ""});
            running = rest.data;
        } else if (running && read_case_end(line, VEC_LAST(results))) {
            struct test_result *result = VEC_LAST(results);
            result->reason = result->verdict == VERDICT_FAILED ? "Failed" : "";
            result->output = *result->reason
                                 ? keep_output((str){running, (size_t)(start - running)}, arena)
                                 : "";
            running = NULL;
        }
    }
    if (running)
        VEC_LAST(results)->output =
            keep_output(str_drop(output, (size_t)(running - output.data)), arena);

    enum verdict verdict = !status                         ? VERDICT_PASSED
                           : status == RESULTS_SKIP_STATUS ? VERDICT_SKIPPED
                                                           : VERDICT_FAILED;
    bool ran_none = !status && str_contains(output, " 0 tests from 0 test ");
    if (verdict == VERDICT_FAILED && !results_count(results, VERDICT_FAILED))
        VEC_PUSH(results, (struct test_result){name, verdict, results->count ? 0 : duration_ns,
                                               ending, keep_output(output, arena)});
    else if (!results->count && !ran_none)
        VEC_PUSH(results, (struct test_result){name, verdict, duration_ns, "", ""});
}

int64_t results_count(const result_list *results, enum verdict verdict)
{
    int64_t count = 0;
    VEC_EACH (result, results)
        count += result->verdict == verdict;
    return count;
}
