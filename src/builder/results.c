#include "builder/results.h"

#include <inttypes.h>

#include "base/quantity.h"
#include "base/utf8.h"
#include "builder/diagnostics.h"

enum {
    LONGEST_OUTPUT = 16 << 10
};

const char *const verdict_names[] = {"passed", "failed", "skipped"};

// The end of it, which is where the failure is.
static const char *keep_output(str output, struct arena *arena)
{
    struct buffer text = {0};
    for (str rest = str_drop(output, output.length - MIN(output.length, LONGEST_OUTPUT));
         rest.length;) {
        buffer_append(&text, diagnostics_plain_line(str_next(&rest, '\n'), arena));
        buffer_putc(&text, '\n');
    }
    return buffer_finish(&text, arena);
}

static int64_t read_duration_ns(str number, int decimals)
{
    int64_t duration_ns = 0;
    bool is_usable = str_to_scaled(number, decimals, &duration_ns) && duration_ns >= 0 &&
                     duration_ns <= LONGEST_DURATION_NS;
    return is_usable ? duration_ns : 0;
}

// " 2/13 Test  #2: name ..........***Failed    0.01 sec"
static bool read_ctest_line(str line, struct test_result *result, struct arena *arena)
{
    line = str_trim(line);
    str place = str_next(&line, ' ');
    if (!place.length || !char_is_digit(place.data[0]) || !str_contains(place, "/") ||
        !str_cut_prefix(&line, "Test "))
        return false;
    str_next(&line, ':');
    size_t dots = str_find_last(line, " .");
    if (dots == STR_NOT_FOUND)
        return false;
    str verdict = str_drop(line, dots + 1);
    *result = (struct test_result){arena_copy(arena, str_trim(str_take(line, dots))), .reason = "",
                                   .output = ""};
    if (str_cut_suffix(&verdict, " sec")) {
        size_t space = str_find_last(verdict, " ");
        result->duration_ns = read_duration_ns(str_trim(str_drop(verdict, space)), 9);
        verdict = str_take(verdict, space);
    }
    while (str_cut_prefix(&verdict, ".") || str_cut_prefix(&verdict, "*"))
        continue;
    verdict = str_trim(verdict);
    result->verdict = str_is(verdict, "Passed") ? VERDICT_PASSED
                      : str_is(verdict, "Skipped") || str_contains(verdict, "(Disabled)")
                          ? VERDICT_SKIPPED
                          : VERDICT_FAILED;
    result->reason = result->verdict == VERDICT_FAILED ? arena_copy(arena, verdict) : "";
    return true;
}

static bool ends_ctest_output(str line)
{
    str text = str_trim(line);
    return (str_starts(line, " ") && str_starts(text, "Start ") && str_contains(text, ": ")) ||
           str_contains(text, "% tests passed, ");
}

void results_from_ctest(str output, result_list *results, struct arena *arena)
{
    const char *failure = NULL; // where the output of the last test began
    while (output.length) {
        const char *start = output.data;
        str line = diagnostics_plain_line(str_next(&output, '\n'), arena);
        struct test_result result;
        bool is_result = read_ctest_line(line, &result, arena);
        if (failure && (is_result || ends_ctest_output(line))) {
            VEC_LAST(results)->output =
                keep_output(str_trim((str){failure, (size_t)(start - failure)}), arena);
            failure = NULL;
        }
        if (is_result) {
            VEC_PUSH(results, result);
            failure = result.verdict == VERDICT_FAILED ? output.data : NULL;
        }
    }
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
        str line = diagnostics_plain_line(str_next(&rest, '\n'), arena);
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

// XML has no way to write most control characters.
static void put_xml(struct buffer *out, const char *text)
{
    for (str rest = str_from(text); rest.length;) {
        uint32_t c = utf8_next(&rest);
        if (c == '<' || c == '>' || c == '&' || c == '"')
            buffer_printf(out, "&#%u;", c);
        else
            utf8_append(out, (c < ' ' && c != '\n' && c != '\t') || c == 0xFFFE || c == 0xFFFF
                                 ? UTF8_REPLACEMENT
                                 : c);
    }
}

void results_junit(const result_list *results, const char *suite, struct buffer *out)
{
    buffer_puts(out,
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"");
    put_xml(out, suite);
    buffer_printf(
        out, "\" tests=\"%zu\" failures=\"%" PRId64 "\" errors=\"0\" skipped=\"%" PRId64 "\">\n",
        results->count, results_count(results, VERDICT_FAILED),
        results_count(results, VERDICT_SKIPPED));
    VEC_EACH (result, results) {
        buffer_puts(out, "    <testcase classname=\"");
        put_xml(out, suite);
        buffer_puts(out, "\" name=\"");
        put_xml(out, result->name);
        buffer_printf(out, "\" time=\"%.3f\">%s", (double)result->duration_ns / (double)NS_PER_S,
                      result->verdict == VERDICT_SKIPPED ? "<skipped/>" : "");
        if (result->verdict == VERDICT_FAILED) {
            buffer_puts(out, "<failure message=\"");
            put_xml(out, result->reason);
            buffer_puts(out, "\">");
            put_xml(out, result->output);
            buffer_puts(out, "</failure>");
        }
        buffer_puts(out, "</testcase>\n");
    }
    buffer_puts(out, "  </testsuite>\n</testsuites>\n");
}
