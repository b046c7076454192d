// The JUnit report has the last run of each test:
//
//     <testcase name="gemm" time="0.25" status="run|fail|notrun|disabled">
//         <failure message="Timeout"/> or <skipped message="SKIP_RETURN_CODE=77"/>
//         <system-out>...</system-out>
//     </testcase>
#include "workspace/cmake/ctest.h"

#include <expat.h>

#include "common/base/hash.h"
#include "common/base/map.h"
#include "common/base/utf8.h"
#include "common/formats/json.h"

enum {
    MIN_MAJOR_VERSION = 3,
    MIN_MINOR_VERSION = 21,
    XML_BLOCK_SIZE = 1 << 20,
};

bool ctest_check_version(str output, struct error *error)
{
    static const char prefix[] = " version ";
    str version = str_drop(output, str_find(output, prefix));
    str_cut_prefix(&version, prefix);
    version = str_trim(str_next(&version, '\n'));
    str rest = version;
    int64_t major = 0, minor = 0;
    if (!str_to_count(str_next(&rest, '.'), &major) || !str_to_count(str_next(&rest, '.'), &minor))
        return true;
    if (major > MIN_MAJOR_VERSION || (major == MIN_MAJOR_VERSION && minor >= MIN_MINOR_VERSION))
        return true;
    return error_set(error,
                     "`kernkit test` needs CTest %d.%d or newer, but found %.*s. Upgrade CMake, or "
                     "run `kernkit exec -w BUILD_DIR ctest`",
                     MIN_MAJOR_VERSION, MIN_MINOR_VERSION, STR_ARG(version));
}

// The project's CTest scripts may print messages before the JSON, and CTest after it.
json_t *ctest_read_tests(str output)
{
    if (!str_starts(output, "{\n"))
        output = str_drop(output, str_find(output, "\n{\n"));
    json_t *listing = json_loadb(output.data, output.length, JSON_DISABLE_EOF_CHECK, NULL);
    json_t *tests = json_incref(json_object_get(listing, "tests"));
    json_decref(listing);
    return tests;
}

bool ctest_read_listing(str output, string_list *names, struct arena *arena)
{
    json_t *tests = ctest_read_tests(output);
    for (size_t i = 0; i < json_array_size(tests); i++)
        VEC_PUSH(names, json_member_text(json_array_get(tests, i), "name", arena));
    bool is_listing = json_is_array(tests);
    json_decref(tests);
    return is_listing;
}

// CTest writes a byte that XML cannot hold as "[NON-XML-CHAR-0x1B]" or "[NON-UTF-8-BYTE-0xFF]".
// If `text` starts with one, this takes it and appends what it stands for.
static bool take_escaped_byte(str *text, struct buffer *out)
{
    str rest = *text;
    bool is_character = str_cut_prefix(&rest, "[NON-XML-CHAR-0x");
    if (!is_character && !str_cut_prefix(&rest, "[NON-UTF-8-BYTE-0x"))
        return false;
    char digits[sizeof "FFFF]"] = "";
    memcpy(digits, rest.data, MIN(rest.length, sizeof digits - 1));
    size_t length = strspn(digits, "0123456789ABCDEF");
    if (!length || digits[length] != ']')
        return false;
    uint32_t value = (uint32_t)strtoul(digits, NULL, 16);
    if (is_character)
        utf8_append(out, value);
    else
        buffer_putc(out, (char)value);
    *text = str_drop(rest, length + 1);
    return true;
}

static str unescape(str text, struct arena *arena)
{
    struct buffer bytes = {0};
    while (text.length) {
        if (take_escaped_byte(&text, &bytes))
            continue;
        buffer_putc(&bytes, text.data[0]);
        text = str_drop(text, 1);
    }
    size_t length = bytes.length;
    return (str){buffer_finish(&bytes, arena), length};
}

struct junit_reader {
    result_list *results;
    struct arena *arena;
    struct test_result current; // its name is null outside a <testcase>
    bool is_in_output;
    struct buffer output;
};

static str attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return str_from(attributes[1]);
    return STR("");
}

// "notrun" covers both a test that skipped itself and one that could not start, which is a failure.
// The <skipped> element tells them apart.
static struct test_result begin_test(const char **attributes, struct arena *arena)
{
    struct test_result test = {
        .name = unescape(attribute(attributes, "name"), arena).data,
        .status = TEST_FAILED,
        .duration_ns = results_read_duration_ns(attribute(attributes, "time"), 9),
        .reason = "",
        .output = "",
    };
    str status = attribute(attributes, "status");
    if (str_is(status, "run"))
        test.status = TEST_PASSED;
    else if (str_is(status, "disabled"))
        test.status = TEST_SKIPPED;
    else if (str_is(status, "notrun"))
        test.reason = "Not Run";
    return test;
}

// CTest ends a quoted regular expression with a newline, which XML reads as a space.
static const char *read_reason(str message, struct arena *arena)
{
    if (str_cut_suffix(&message, " ]"))
        return arena_printf(arena, "%.*s]", STR_ARG(message));
    return arena_copy(arena, message);
}

static void start_element(void *context, const char *name, const char **attributes)
{
    struct junit_reader *reader = context;
    struct test_result *test = &reader->current;
    if (strcmp(name, "testcase") == 0) {
        *test = begin_test(attributes, reader->arena);
        reader->output.length = 0;
    }
    if (!test->name || test->status != TEST_FAILED)
        return;
    str message = attribute(attributes, "message");
    if (strcmp(name, "failure") == 0) {
        test->reason = read_reason(message, reader->arena);
    } else if (strcmp(name, "skipped") == 0 && str_starts(message, "SKIP_")) {
        test->status = TEST_SKIPPED;
        test->reason = "";
    } else if (strcmp(name, "system-out") == 0) {
        reader->is_in_output = true;
    }
}

static void take_text(void *context, const char *text, int length)
{
    struct junit_reader *reader = context;
    if (reader->is_in_output)
        buffer_append(&reader->output, (str){text, (size_t)length});
}

static void end_element(void *context, const char *name)
{
    struct junit_reader *reader = context;
    struct test_result *test = &reader->current;
    reader->is_in_output = false;
    if (strcmp(name, "testcase") != 0 || !test->name)
        return;
    if (test->status == TEST_FAILED) {
        struct arena scratch = {0};
        str output = str_trim(unescape(buffer_str(&reader->output), &scratch));
        test->output = results_output_tail(output, reader->arena);
        arena_free(&scratch);
    }
    VEC_PUSH(reader->results, *test);
    test->name = NULL;
}

static bool parse_junit(str xml, result_list *results, struct arena *arena, struct error *error)
{
    XML_Parser parser = XML_ParserCreate(NULL);
    if (!parser)
        memory_exhausted();
    struct junit_reader reader = {.results = results, .arena = arena};
    XML_SetUserData(parser, &reader);
    XML_SetElementHandler(parser, start_element, end_element);
    XML_SetCharacterDataHandler(parser, take_text);
    bool ok;
    do {
        str block = str_take(xml, XML_BLOCK_SIZE);
        xml = str_drop(xml, block.length);
        ok = XML_Parse(parser, block.data, (int)block.length, !xml.length) == XML_STATUS_OK;
    } while (ok && xml.length);
    if (!ok)
        error_set(error, "cannot read CTest's JUnit report, at line %lu: %s",
                  XML_GetCurrentLineNumber(parser), XML_ErrorString(XML_GetErrorCode(parser)));
    XML_ParserFree(parser);
    buffer_free(&reader.output);
    return ok;
}

// Older versions of CTest, such as 3.25, write no message for a timeout or a crash. Only their
// closing summary has it, in lines such as "  8 - gemm (Timeout)".
static void add_missing_reasons(str console, result_list *results, struct arena *arena)
{
    struct map unexplained = {0};
    for (size_t i = 0; i < results->count; i++) {
        struct test_result *test = &results->items[i];
        if (test->status == TEST_FAILED && !*test->reason) {
            test->reason = "Failed";
            map_put(&unexplained, hash_key(str_from(test->name)), i);
        }
    }
    str summary = str_drop(console, str_find_last(console, "The following tests FAILED:"));
    while (unexplained.count && summary.length) {
        str line = utf8_plain_line(str_next(&summary, '\n'), arena);
        line = str_drop(line, str_find(line, " - "));
        if (!str_cut_prefix(&line, " - ") || !str_cut_suffix(&line, ")"))
            continue;
        str name = str_take(line, str_find_last(line, " ("));
        str reason = str_drop(line, name.length + strlen(" ("));
        uint32_t index = map_get(&unexplained, hash_key(name));
        if (index != MAP_ABSENT && reason.length)
            results->items[index].reason = arena_copy(arena, reason);
    }
    map_free(&unexplained);
}

bool ctest_read_report(str xml, str console, result_list *results, struct arena *arena,
                       struct error *error)
{
    bool ok = parse_junit(xml, results, arena, error);
    add_missing_reasons(console, results, arena);
    return ok;
}

// Reads a line such as " 2/10 Test  #7: gemm .......***Failed    0.25 sec", if it is that of the
// `position`th test to finish. A failed test's own output may have such lines too.
static bool read_progress_line(str line, size_t position, struct test_result *test,
                               struct arena *arena)
{
    int64_t counter = 0;
    if (!str_to_count(str_trim(str_next(&line, '/')), &counter) || (size_t)counter != position ||
        !str_contains(str_next(&line, ':'), " Test "))
        return false;
    // After a regular expression, the duration is on a later line.
    str seconds = STR("");
    if (str_cut_suffix(&line, " sec"))
        seconds = str_drop(line, str_find_last(line, " "));
    line = str_trim(str_take(line, line.length - seconds.length));
    str reason = str_drop(line, str_find_last(line, "***"));
    str name = str_take(line, line.length - reason.length);
    *test = (struct test_result){
        .duration_ns = results_read_duration_ns(str_trim(seconds), 9), .reason = "", .output = ""};
    if (str_cut_suffix(&name, "   Passed")) {
        test->status = TEST_PASSED;
    } else if (STR_IS_ANY(reason, "***Skipped", "***Not Run (Disabled)")) {
        test->status = TEST_SKIPPED;
    } else {
        test->status = TEST_FAILED;
        test->reason = "Failed";
        if (seconds.length && str_cut_prefix(&reason, "***") && reason.length)
            test->reason = arena_copy(arena, reason);
    }
    test->name = arena_copy(arena, str_take(name, str_find_last(name, " .")));
    return true;
}

void ctest_read_progress(str console, result_list *results, struct arena *arena)
{
    while (console.length) {
        struct test_result test;
        str line = utf8_plain_line(str_next(&console, '\n'), arena);
        if (read_progress_line(line, results->count + 1, &test, arena))
            VEC_PUSH(results, test);
    }
}
