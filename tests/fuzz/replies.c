// Whatever a tool or the other end of the relay prints, what is read from it is sound. The one
// input goes to every reader: of compilers, CTest, GoogleTest, the engines, nvidia-smi and
// --version, of /etc/passwd, and of the relay's messages and frames.
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/quantity.h"
#include "common/base/utf8.h"
#include "common/exec/account.h"
#include "common/exec/message.h"
#include "common/exec/python.h"
#include "common/exec/request.h"
#include "common/exec/tunnel.h"
#include "fuzz.h"
#include "workspace/cmake/ctest.h"
#include "workspace/cmake/diagnostics.h"
#include "workspace/cmake/gtest.h"
#include "workspace/container/docker_client.h"
#include "workspace/container/doctor.h"
#include "workspace/container/spec.h"

static size_t count_of(str text, const char *needle)
{
    size_t count = 0;
    for (size_t at = str_find(text, needle); at != STR_NOT_FOUND; at = str_find(text, needle)) {
        text = str_drop(text, at + 1);
        count++;
    }
    return count;
}

// An error that is output twice is listed once.
static void check_diagnostics(str output, struct arena *arena)
{
    finding_list once = {0}, twice = {0};
    struct buffer doubled = {0};
    for (int i = 0; i < 2; i++) {
        buffer_append(&doubled, output);
        buffer_puts(&doubled, "\n.\n");
    }
    diagnostics_find(output, "/source", "/build", &once, arena);
    diagnostics_find(buffer_str(&doubled), "/source", "/build", &twice, arena);
    CHECK(once.count <= 10 && once.count == twice.count);
    VEC_EACH (error, &once)
        CHECK(rule_names[error->rule] && error->message && error->line >= 0 &&
              (error->file || !error->line));
    buffer_free(&doubled);
    VEC_FREE(&once);
    VEC_FREE(&twice);
}

// The XML has our own tags and quotes, and no others, in characters that it allows.
static void check_results(result_list *results)
{
    struct buffer xml = {0};
    results_write_junit(results, "suite", &xml);
    size_t failed = (size_t)results_count(results, TEST_FAILED);
    size_t skipped = (size_t)results_count(results, TEST_SKIPPED);
    CHECK(count_of(buffer_str(&xml), "<") == 5 + 2 * results->count + 2 * failed + skipped);
    CHECK(count_of(buffer_str(&xml), "\"") == 14 + 6 * results->count + 2 * failed);
    CHECK(count_of(buffer_str(&xml), "&") == count_of(buffer_str(&xml), "&#"));
    for (str rest = buffer_str(&xml); rest.length;) {
        size_t before = rest.length;
        uint32_t c = utf8_next(&rest);
        CHECK((c >= ' ' || c == '\n' || c == '\t') &&
              (c != UTF8_REPLACEMENT || before - rest.length == 3));
    }
    VEC_EACH (result, results)
        CHECK(result->duration_ns >= 0 && result->duration_ns <= MAX_DURATION_NS &&
              (result->status == TEST_FAILED || !(*result->reason || *result->output)));
    buffer_free(&xml);
    VEC_FREE(results);
}

// The input serves as both the report and the console output.
static void check_tests(str output, struct arena *arena)
{
    struct error error;
    CHECK(ctest_check_version(output, &error) || str_contains(output, " version "));
    string_list names = {0};
    CHECK(ctest_read_listing(output, &names, arena) || !names.count);
    VEC_FREE(&names);

    result_list results = {0};
    ctest_read_progress(output, &results, arena);
    ctest_read_report(output, output, &results, arena, &error);
    VEC_EACH (result, &results)
        CHECK(result->status != TEST_FAILED || *result->reason);
    check_results(&results);

    // Nothing that a program prints or reports makes up for its exit status.
    struct program_run run = {.name = "program", .exit_status = 1, .output = output};
    VEC_PUSH(&run.reports, output);
    gtest_read_results(&run, &results, arena);
    CHECK(results_count(&results, TEST_FAILED) > 0);
    check_results(&results);
    run.exit_status = 0;
    gtest_read_results(&run, &results, arena);
    check_results(&results);
    VEC_FREE(&run.reports);
}

static void check_machine(str output, struct arena *arena)
{
    struct container container;
    struct error error;
    string_list changes = {0}, archs = {0}, again = {0};
    if (docker_read_container(output, &container, arena)) {
        spec_changes(container.setup, "the image=wanted|", &changes, arena);
        CHECK(changes.count || strstr(container.setup, "the image=wanted"));
    }
    struct gpus gpus = {0};
    gpus_read_survey(&gpus, output, arena);
    VEC_EACH (node, &gpus.amd_nodes)
        CHECK(str_starts(str_from(node->target), "/dev/") && !strpbrk(node->target, ".:, "));
    gpus_read_capabilities(output, &archs, arena);
    gpus_read_agents(output, &archs, arena);
    CHECK(gpus_read_archs(argv_join(&archs, arena), &again, arena, &error) &&
          again.count == archs.count);
    CHECK(!str_contains(doctor_version_line(output), "\n"));
    CHECK(!account_is_listed(output, 1000) || str_contains(output, "1000"));
    VEC_FREE(&changes);
    VEC_FREE(&archs);
    VEC_FREE(&again);
}

// Writing what was read, and reading that, changes nothing more.
static void check_request(str fields)
{
    struct buffer first = {0}, second = {0};
    struct exec_request request = request_read(fields);
    request_write(&request, &first);
    struct exec_request again = request_read(buffer_str(&first));
    request_write(&again, &second);
    CHECK(str_equal(buffer_str(&first), buffer_str(&second)) &&
          again.argv.count == request.argv.count);
    VEC_FREE(&request.argv);
    VEC_FREE(&request.variables);
    VEC_FREE(&again.argv);
    VEC_FREE(&again.variables);
    buffer_free(&first);
    buffer_free(&second);
}

// The input is the content of one whole message, and then the raw bytes of what follows it.
static void check_messages(str bytes)
{
    int ends[2];
    struct message message = {0};
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 &&
          message_send(ends[0], MESSAGE_RUN, bytes, NULL, 0) &&
          write(ends[0], bytes.data, bytes.length) == (ssize_t)bytes.length);
    close(ends[0]);
    CHECK(message_receive(ends[1], &message) && message.type == MESSAGE_RUN &&
          str_equal(buffer_str(&message.content), bytes));
    check_request(buffer_str(&message.content));
    for (size_t taken = 0; message_receive(ends[1], &message);) {
        struct exit_notice notice;
        taken += 2 * sizeof(uint32_t) + message.content.length;
        CHECK(taken <= bytes.length && !message.file_count);
        CHECK(message_read(&message, &notice, sizeof notice) ==
              (message.content.length == sizeof notice));
    }
    close(ends[1]);
    buffer_free(&message.content);
}

// The input arrives as one frame, and then as raw bytes. No frame has more than was sent.
static void check_tunnel(str bytes)
{
    struct tunnel tunnel = {0};
    tunnel.streams[STDOUT_FILENO] = (struct tunnel_stream){-1, .is_written = true};
    tunnel_send(&tunnel, TUNNEL_DATA, STDOUT_FILENO, bytes);
    buffer_append(&tunnel.incoming, buffer_str(&tunnel.outgoing));
    buffer_append(&tunnel.incoming, bytes);
    struct tunnel_frame frame;
    CHECK(tunnel_next(&tunnel, &frame) &&
          str_equal(buffer_str(&tunnel.streams[STDOUT_FILENO].pending), bytes));
    for (size_t taken = 0; tunnel_next(&tunnel, &frame);) {
        taken += frame.content.length;
        CHECK(frame.type <= TUNNEL_CLOSE && taken < bytes.length);
    }
    tunnel_free(&tunnel);
}

// As a program, it is Python only by its first line. As a script, it runs Python all the same after
// another command. With no slash and no PATH, a script names no file of this machine.
static void check_command(str input, struct arena *arena)
{
    string_list argv = {0};
    ARGV_ADD(&argv, memory_file(input).path);
    CHECK(!python_is_run_by(&argv) || str_starts(input, "#!"));
    char *script = arena_copy(arena, str_take(input, 200));
    for (char *slash = script; (slash = strchr(slash, '/'));)
        *slash = '_';
    setenv("PATH", "/dev/null", true);
    argv.count = 0;
    ARGV_ADD(&argv, "sh", "-c", script);
    if (python_is_run_by(&argv)) {
        argv.items[2] = arena_printf(arena, "true; %s", script);
        CHECK(python_is_run_by(&argv));
    }
    VEC_FREE(&argv);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    // All of it must fit in a socket that nobody is reading yet.
    str input = str_take((str){size ? (const char *)data : "", size}, 16 << 10);
    check_diagnostics(input, &arena);
    check_tests(input, &arena);
    check_machine(input, &arena);
    check_messages(input);
    check_tunnel(input);
    check_command(input, &arena);
    arena_free(&arena);
    return 0;
}
