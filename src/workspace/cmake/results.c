#include "workspace/cmake/results.h"

#include <inttypes.h>

#include "common/base/quantity.h"
#include "common/base/utf8.h"

enum {
    MAX_OUTPUT_LENGTH = 16 << 10
};

const char *const test_status_names[] = {"passed", "failed", "skipped"};

int64_t results_count(const result_list *results, enum test_status status)
{
    int64_t count = 0;
    VEC_EACH (result, results)
        if (result->status == status)
            count++;
    return count;
}

void results_ensure_failure(result_list *results, const char *name, int exit_status, str output,
                            struct arena *arena)
{
    if (results_count(results, TEST_FAILED))
        return;
    const char *reason = arena_printf(arena, "exit status %d", exit_status);
    VEC_PUSH(results, (struct test_result){name, TEST_FAILED, 0, reason,
                                           results_output_tail(output, arena)});
}

const char *results_output_tail(str output, struct arena *arena)
{
    struct buffer text = {0};
    str rest = utf8_take_last(output, MAX_OUTPUT_LENGTH);
    // A line that was cut could start with the end of a secret, which would not be masked.
    if (rest.length < output.length && str_contains(str_trim(rest), "\n"))
        str_next(&rest, '\n');
    while (rest.length) {
        buffer_append(&text, utf8_plain_line(str_next(&rest, '\n'), arena));
        buffer_putc(&text, '\n');
    }
    return buffer_finish(&text, arena);
}

int64_t results_read_duration_ns(str number, int exponent)
{
    int64_t duration_ns = 0;
    if (!str_to_scaled(number, exponent, &duration_ns) || duration_ns < 0 ||
        duration_ns > MAX_DURATION_NS)
        return 0;
    return duration_ns;
}

json_t *results_test_json(const struct test_result *result)
{
    return json_pack("{so ss so so so}", "name", json_text_or_null(result->name), "status",
                     test_status_names[result->status], "duration_us", json_us(result->duration_ns),
                     "reason", json_text_or_null(result->reason), "output",
                     json_text_or_null(result->output));
}

void results_read_json(const json_t *tests, result_list *results, struct arena *arena)
{
    for (size_t i = 0; i < json_array_size(tests); i++) {
        const json_t *test = json_array_get(tests, i);
        struct test_result result = {
            .name = json_member_text(test, "name", arena),
            .status = TEST_FAILED,
            .duration_ns = json_member_us_as_ns(test, "duration_us"),
            .reason = json_member_text(test, "reason", arena),
            .output = json_member_text(test, "output", arena),
        };
        const char *name = json_member_text(test, "status", arena);
        for (enum test_status status = 0; status < TEST_STATUS_COUNT; status++)
            if (strcmp(name, test_status_names[status]) == 0)
                result.status = status;
        VEC_PUSH(results, result);
    }
}

// XML cannot represent most control characters, even as references.
static bool is_xml_character(uint32_t c)
{
    return c == '\n' || c == '\t' || (c >= ' ' && c != 0xFFFE && c != 0xFFFF);
}

static void put_escaped(struct buffer *out, const char *text)
{
    for (str rest = str_from(text); rest.length;) {
        uint32_t c = utf8_next(&rest);
        if (c == '<' || c == '>' || c == '&' || c == '"')
            buffer_printf(out, "&#%u;", c);
        else if (is_xml_character(c))
            utf8_append(out, c);
        else
            utf8_append(out, UTF8_REPLACEMENT);
    }
}

static void put_test_case(struct buffer *out, const struct test_result *result, const char *suite)
{
    buffer_puts(out, "    <testcase classname=\"");
    put_escaped(out, suite);
    buffer_puts(out, "\" name=\"");
    put_escaped(out, result->name);
    buffer_printf(out, "\" time=\"%.3f\">", (double)result->duration_ns / (double)NS_PER_S);
    if (result->status == TEST_SKIPPED)
        buffer_puts(out, "<skipped/>");
    if (result->status == TEST_FAILED) {
        buffer_puts(out, "<failure message=\"");
        put_escaped(out, result->reason);
        buffer_puts(out, "\">");
        put_escaped(out, result->output);
        buffer_puts(out, "</failure>");
    }
    buffer_puts(out, "</testcase>\n");
}

void results_write_junit(const result_list *results, const char *suite, struct buffer *out)
{
    buffer_puts(out,
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"");
    put_escaped(out, suite);
    buffer_printf(
        out, "\" tests=\"%zu\" failures=\"%" PRId64 "\" errors=\"0\" skipped=\"%" PRId64 "\">\n",
        results->count, results_count(results, TEST_FAILED), results_count(results, TEST_SKIPPED));
    VEC_EACH (result, results)
        put_test_case(out, result, suite);
    buffer_puts(out, "  </testsuite>\n</testsuites>\n");
}
