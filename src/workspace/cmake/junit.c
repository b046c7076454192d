// Results as JUnit's XML, which CI services read.
#include <inttypes.h>

#include "common/base/quantity.h"
#include "common/base/utf8.h"
#include "workspace/cmake/results.h"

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
