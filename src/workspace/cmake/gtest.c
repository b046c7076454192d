// GoogleTest's JSON report is the source of the results:
//
//     {"failures": 1, "testsuites": [{"name": "Gemm", "testsuite": [
//         {"name": "F16", "status": "RUN", "result": "COMPLETED", "time": "0.25s",
//          "failures": [{"failure": "gemm.cpp:3\n..."}]}]}]}
//
// The report lacks what a case printed, and a program that crashes writes none. For those two
// things only, the output is split at the "[ RUN      ]" line of each case.
#include "workspace/cmake/gtest.h"

#include "common/base/hash.h"
#include "common/base/map.h"
#include "common/base/utf8.h"
#include "common/formats/json.h"

// "[       OK ] Suite.name (3 ms)", which may follow output that did not end its line.
static bool read_case_end(str line, struct test_result *test)
{
    static const char *const markers[] = {[TEST_PASSED] = "[       OK ] ",
                                          [TEST_FAILED] = "[  FAILED  ] ",
                                          [TEST_SKIPPED] = "[  SKIPPED ] "};
    for (enum test_status status = 0; status < TEST_STATUS_COUNT; status++) {
        str rest = str_drop(line, str_find(line, markers[status]));
        if (!str_cut_prefix(&rest, markers[status]) || !str_starts(rest, test->name))
            continue;
        test->status = status;
        test->reason = status == TEST_FAILED ? "Failed" : "";
        rest = str_drop(rest, str_find_last(rest, "("));
        if (str_cut_prefix(&rest, "(") && str_cut_suffix(&rest, " ms)"))
            test->duration_ns = results_read_duration_ns(rest, 6);
        return true;
    }
    return false;
}

// A case that starts and never ends is where the program crashed.
static result_list split_output(const struct program_run *run, struct arena *arena)
{
    const char *crashed = arena_printf(arena, "exit status %d", run->exit_status);
    result_list cases = {0};
    bool is_running = false;
    str case_output = STR(""); // from the start of the last case to the end of all output
    for (str rest = run->output; rest.length;) {
        size_t length_so_far = case_output.length - rest.length;
        str line = utf8_plain_line(str_next(&rest, '\n'), arena);
        if (str_cut_prefix(&line, "[ RUN      ] ")) {
            VEC_PUSH(&cases,
                     (struct test_result){arena_copy(arena, line), TEST_FAILED, 0, crashed, ""});
            case_output = rest;
            is_running = true;
        } else if (is_running && read_case_end(line, VEC_LAST(&cases))) {
            if (VEC_LAST(&cases)->status == TEST_FAILED)
                VEC_LAST(&cases)->output =
                    results_output_tail(str_take(case_output, length_so_far), arena);
            is_running = false;
        }
    }
    if (is_running)
        VEC_LAST(&cases)->output = results_output_tail(case_output, arena);
    return cases;
}

static const char *join_failures(const json_t *failures, struct arena *arena)
{
    struct buffer text = {0};
    for (size_t i = 0; i < json_array_size(failures); i++)
        buffer_printf(&text, "%s\n",
                      json_member_text(json_array_get(failures, i), "failure", arena));
    const char *tail = results_output_tail(buffer_str(&text), arena);
    buffer_free(&text);
    return tail;
}

// A disabled case is not counted, and nor is the nameless one for a failure outside all cases.
static void read_case(const json_t *object, const char *suite, result_list *results,
                      struct arena *arena)
{
    const char *name = json_member_text(object, "name", arena);
    if (!*name || strcmp(json_member_text(object, "status", arena), "RUN") != 0)
        return;
    str seconds = str_from(json_member_text(object, "time", arena));
    str_cut_suffix(&seconds, "s");
    struct test_result test = {arena_printf(arena, "%s.%s", suite, name), TEST_PASSED,
                               results_read_duration_ns(seconds, 9), "", ""};
    const json_t *failures = json_object_get(object, "failures");
    if (json_array_size(failures)) {
        test.status = TEST_FAILED;
        test.reason = "Failed";
        test.output = join_failures(failures, arena);
    } else if (strcmp(json_member_text(object, "result", arena), "SKIPPED") == 0) {
        test.status = TEST_SKIPPED;
    }
    VEC_PUSH(results, test);
}

// False if it is not the report of a run. That of --gtest_list_tests has no count of failures.
static bool read_report(str text, result_list *results, struct arena *arena)
{
    json_t *report = json_loadb(text.data, text.length, 0, NULL);
    bool is_of_a_run = json_is_integer(json_object_get(report, "failures"));
    const json_t *suites = json_object_get(report, "testsuites");
    for (size_t i = 0; is_of_a_run && i < json_array_size(suites); i++) {
        const json_t *suite = json_array_get(suites, i);
        const char *name = json_member_text(suite, "name", arena);
        const json_t *cases = json_object_get(suite, "testsuite");
        for (size_t j = 0; j < json_array_size(cases); j++)
            read_case(json_array_get(cases, j), name, results, arena);
    }
    json_decref(report);
    return is_of_a_run;
}

// What a case printed includes its failure messages, and often the values that explain them.
static void attach_output(const result_list *printed, result_list *results)
{
    struct map failed = {0};
    for (size_t i = 0; i < printed->count; i++)
        if (*printed->items[i].output)
            map_put(&failed, hash_key(str_from(printed->items[i].name)), i);
    VEC_EACH (test, results) {
        uint32_t index = map_get(&failed, hash_key(str_from(test->name)));
        if (test->status == TEST_FAILED && index < printed->count)
            test->output = printed->items[index].output;
    }
    map_free(&failed);
}

void gtest_read_results(const struct program_run *run, result_list *results, struct arena *arena)
{
    bool has_report = false;
    VEC_EACH (report, &run->reports)
        if (read_report(*report, results, arena))
            has_report = true;
    bool has_failed = run->exit_status && run->exit_status != PROGRAM_SKIP_STATUS;
    // With --gtest_repeat, the report has only the last round.
    bool is_explained = has_report && (!has_failed || results_count(results, TEST_FAILED));
    result_list printed = split_output(run, arena);
    if (is_explained || !printed.count) {
        attach_output(&printed, results);
        VEC_FREE(&printed);
    } else {
        VEC_FREE(results);
        *results = printed;
    }

    bool has_cases = results->count;
    // The user's own --gtest_output sends the report elsewhere.
    bool is_gtest = has_report || str_contains(run->output, " 0 tests from 0 test ");
    if (has_failed)
        results_ensure_failure(results, run->name, run->exit_status, run->output, arena);
    else if (!has_cases && run->exit_status == PROGRAM_SKIP_STATUS)
        VEC_PUSH(results, (struct test_result){run->name, TEST_SKIPPED, 0, "", ""});
    else if (!has_cases && !is_gtest)
        VEC_PUSH(results, (struct test_result){run->name, TEST_PASSED, 0, "", ""});
    if (!has_cases && results->count)
        results->items[0].duration_ns = run->duration_ns;
}
