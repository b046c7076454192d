// Each line is a message to the MCP server, a command line, and a line of a command's log. No
// command is run: a call gets the line as its result.
//
// All that the server sends is JSON-RPC. A call's command line has nothing that the policy
// forbids, and no result is too long.
#include "cli/ck.h"
#include "cli/program.h"
#include "common/base/argv.h"
#include "common/options/arguments.h"
#include "fuzz.h"
#include "mcp/session.h"

enum {
    RESULT_BYTES = 2000,
    MAX_LINES = 24,
};

// False if they are not a valid command line.
static bool parse(const string_list *words, struct arguments *arguments, struct arena *arena)
{
    struct error error = {0};
    size_t length = 0;
    const struct command *command = command_find(&kernkit, words, &length, arena, &error);
    bool ok = command && arguments_parse(arguments, command, (int)(words->count - length),
                                         words->items + length, &error);
    CHECK(ok || *error.message);
    return ok;
}

static void check_command_line(str line, struct arena *arena)
{
    string_list words = {0};
    struct arguments arguments = {0};
    argv_split(line, arena, &words);
    if (words.count) {
        const char *program = words.items[0];
        memmove((void *)words.items, (const void *)(words.items + 1),
                --words.count * sizeof *words.items);
        ck_translate(program, &words, arena);
    }
    if (words.count && parse(&words, &arguments, arena))
        CHECK(arguments.options.count + arguments.operands.count + arguments.command.count <
              words.count);
    arguments_free(&arguments);
    VEC_FREE(&words);
}

static void check_call(const struct tool_call *call, struct arena *arena)
{
    struct arguments arguments = {0};
    if (parse(&call->argv, &arguments, arena)) {
        unsigned forbidden =
            OPTION_RUNS_CODE | OPTION_NOT_IN_MCP | (call->tool->writes ? 0 : OPTION_WRITES);
        VEC_EACH (given, &arguments.options)
            CHECK(!(given->option->traits & forbidden) ||
                  (given == arguments.options.items && strcmp(given->value, "json") == 0));
        CHECK(!arguments.command.count && !arguments.wants_help);
    }
    arguments_free(&arguments);
}

// The line's JSON, many times over, so that it has to be cut.
static json_t *long_result(str line)
{
    json_t *items = json_array(), *item = json_loadb(line.data, line.length, 0, NULL);
    for (int i = 0; i < 12; i++)
        json_array_append(items, item);
    json_decref(item);
    return json_pack("{so so}", "items", items, "te/xt", json_text(line));
}

static void check_message(const json_t *message)
{
    for (size_t i = 0; i < json_array_size(message); i++)
        check_message(json_array_get(message, i));
    if (json_array_size(message))
        return;
    const json_t *result = json_object_get(message, "result"),
                 *structured = json_object_get(result, "structuredContent");
    CHECK(json_object_get(message, "jsonrpc"));
    CHECK(!!result + !!json_object_get(message, "error") + !!json_object_get(message, "method") ==
          1);
    CHECK(!result || json_object_get(message, "id"));
    if (structured && json_array_size(json_object_get(structured, "items")) > 1)
        CHECK(json_dumpb(structured, NULL, 0, JSON_COMPACT | JSON_REAL_PRECISION(15)) <=
              RESULT_BYTES);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct policy policy = {.root = "/proc/self/fdinfo",
                                  .folders = {&(const char *){"/proc"}, 1, 0}};
    struct arena arena = {0};
    struct session session;
    struct command_log log = {0};
    session_open(&session, &kernkit, &policy, RESULT_BYTES);
    str rest = {size ? (const char *)data : "", size};
    for (int64_t count = 1; rest.length && count <= MAX_LINES; count++) {
        str line = str_next(&rest, '\n');
        int64_t done = log.done;
        check_command_line(line, &arena);
        log_append(&log, line);
        log_append(&log, STR("\n"));
        CHECK(log.done >= done && log.done <= log.total && log_tail(&log, 100).length <= 100);
        // A call lasts for one more line, which may cancel it.
        size_t waiting = session.calls.count;
        session_receive(&session, line);
        VEC_EACH (call, &session.calls)
            session_send_progress(&session, *call, &log, count << 32);
        for (; waiting; waiting--) {
            check_call(session.calls.items[0], &arena);
            session_finish_call(&session, session.calls.items[0], long_result(line), 0,
                                log_tail(&log, 100));
        }
    }
    session_end(&session);
    for (str sent = buffer_str(&session.outbox); sent.length;) {
        str line = str_next(&sent, '\n');
        json_t *message = json_loadb(line.data, line.length, JSON_ALLOW_NUL, NULL);
        check_message(message);
        json_decref(message);
    }
    session_free(&session);
    log_free(&log);
    arena_free(&arena);
    return 0;
}
