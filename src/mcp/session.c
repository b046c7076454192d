#include "mcp/session.h"

#include "common/base/quantity.h"
#include "common/base/suggest.h"
#include "common/base/utf8.h"
#include "common/options/failure.h"
#include "mcp/command_line.h"

enum {
    CACHE_TTL_MS = 3600 * 1000, // the tools never change while the server runs
    MAX_SUBSCRIPTIONS = 64,
    MAX_CALLS = 256,
    PROGRESS_INTERVAL_MS = 250,
    HEARTBEAT_MS = 5000, // clients time out on a call that sends no progress
    MAX_PROGRESS_MESSAGE_LENGTH = 200,
};

// The type that a request's id and a progress token must have.
static bool is_valid_id(const json_t *value)
{
    return json_is_string(value) || json_is_integer(value);
}

// --- Tool calls

static json_t *text_block(str text)
{
    return json_pack("{ss so}", "type", "text", "text", json_text(text));
}

static void reply_to_call(struct session *session, struct rpc_request *request, json_t *result,
                          int status, str log)
{
    struct buffer text = {0};
    json_append(&text, result, JSON_COMPACT);
    json_t *content = json_pack("[o]", text_block(buffer_str(&text)));
    if (log.length)
        json_array_append_new(content, text_block(log));
    // Clients validate structured content against the tool's schema, which error.json does not
    // match.
    json_t *structured = NULL;
    if (request->revision >= REVISION_STRUCTURE && !json_object_get(result, "error"))
        structured = result;
    rpc_reply(&session->outbox, request,
              json_pack("{so sO* sb}", "content", content, "structuredContent", structured,
                        "isError", status != 0));
    buffer_free(&text);
    json_decref(result);
}

static void reject_call(struct session *session, struct rpc_request *request,
                        const struct error *error)
{
    reply_to_call(session, request, failure_json(error->message, EXIT_USAGE), EXIT_USAGE, STR(""));
}

static const struct mcp_tool *find_tool(const struct session *session, const char *name,
                                        struct error *error)
{
    struct suggestion suggestion = {.typed = str_from(name)};
    VEC_EACH (tool, &session->tools) {
        if (strcmp(tool->name, name) == 0)
            return tool;
        suggestion_offer(&suggestion, tool->name);
    }
    if (strcmp(name, "exec") == 0) {
        error_set(error,
                  "there is no tool `exec` unless the user starts `kernkit mcp --allow-exec`");
        return NULL;
    }
    struct arena arena = {0};
    error_set(error, "there is no tool `%.*s`%s", UTF8_ARG(name, 80),
              suggestion_hint(&suggestion, &arena));
    arena_free(&arena);
    return NULL;
}

static void add_call(struct session *session, struct rpc_request *request,
                     const struct mcp_tool *tool, json_t *params)
{
    struct error error;
    if (session->calls.count >= MAX_CALLS) {
        error_set(&error, "%d calls are already in progress; wait for some to finish", MAX_CALLS);
        reject_call(session, request, &error);
        return;
    }
    struct tool_call *call = memory_alloc(sizeof *call);
    *call = (struct tool_call){.request = *request, .tool = tool};
    if (!command_line_build(tool, json_object_get(params, "arguments"), session->policy,
                            &call->argv, &call->arena, &error)) {
        arena_free(&call->arena);
        free(call);
        reject_call(session, request, &error);
        return;
    }
    json_t *token = json_object_get(json_object_get(params, "_meta"), "progressToken");
    if (is_valid_id(token))
        call->progress_token = json_incref(token);
    VEC_PUSH(&session->calls, call);
}

static void call_tool(struct session *session, struct rpc_request *request, json_t *params)
{
    const char *name = json_string_value(json_object_get(params, "name"));
    const json_t *arguments = json_object_get(params, "arguments");
    if (!name || (arguments && !json_is_null(arguments) && !json_is_object(arguments))) {
        rpc_reply_error(&session->outbox, request, RPC_INVALID_PARAMS,
                        "tools/call takes a tool's name and an object of arguments", NULL);
        return;
    }
    struct error error;
    if (strcmp(name, EXCERPT_TOOL) == 0) {
        json_t *page = excerpt_next_page(&session->excerpts, arguments, &error);
        if (page)
            reply_to_call(session, request, page, EXIT_SUCCESS, STR(""));
        else
            reject_call(session, request, &error);
        return;
    }
    const struct mcp_tool *tool = find_tool(session, name, &error);
    if (tool)
        add_call(session, request, tool, params);
    else
        rpc_reply_error(&session->outbox, request, RPC_INVALID_PARAMS, error.message, NULL);
}

void session_send_progress(struct session *session, struct tool_call *call, struct command_log *log,
                           int64_t now_ns)
{
    if (!call->progress_token || call->is_cancelled)
        return;
    if (!call->progress_ns)
        call->progress_ns = now_ns;
    int64_t interval_ms = log->has_new_line ? PROGRESS_INTERVAL_MS : HEARTBEAT_MS;
    if ((now_ns - call->progress_ns) / NS_PER_MS < interval_ms)
        return;
    call->progress_ns = now_ns;
    log->has_new_line = false;
    // The protocol requires a larger value each time, even if the build's counter has not moved.
    call->progress = MAX((double)log->done, call->progress + 0.001);

    json_t *params = json_pack("{sO so}", "progressToken", call->progress_token, "progress",
                               json_decimal(call->progress));
    if ((double)log->total >= call->progress)
        json_object_set_new(params, "total", json_integer(log->total));
    str message = STR("waiting for an earlier call");
    if (call->has_started)
        message = utf8_take(buffer_str(&log->last_line), MAX_PROGRESS_MESSAGE_LENGTH);
    if (message.length && call->request.revision >= REVISION_HINTS)
        json_object_set_new(params, "message", json_text(message));
    rpc_notify(&session->outbox, "notifications/progress", params);
}

void session_finish_call(struct session *session, struct tool_call *call, json_t *result,
                         int status, str log)
{
    if (call->is_cancelled) {
        json_decref(result);
        rpc_release(&session->outbox, &call->request);
    } else {
        json_t *excerpt = excerpt_fit(&session->excerpts, result);
        reply_to_call(session, &call->request, excerpt, status, log);
    }
    size_t kept = 0;
    VEC_EACH (other, &session->calls)
        if (*other != call)
            session->calls.items[kept++] = *other;
    session->calls.count = kept;
    json_decref(call->progress_token);
    arena_free(&call->arena);
    free(call);
}

// --- The other methods

static json_t *instructions_json(const struct session *session)
{
    struct buffer text = {0};
    buffer_printf(
        &text,
        "kernkit builds, tests and profiles the HIP or CUDA project in %s. Paths are relative to "
        "that folder.\n"
        "- To build or test, call `build` or `test`. They start the project's container, if it has "
        "one, and run CMake when needed. `logs` has their full output, and `doctor` says what is "
        "missing.\n"
        "- To learn why a build or a target is slow, call `profile`, which does a clean build, and "
        "read its `advice`. Then call `why` with a name, or `analyze` for the report again. "
        "Neither builds, and both read the last profile by default. `fix` turns the advice into "
        "a patch, and proves it by compiling. To measure a change of your own, save a snapshot "
        "with `analyze_write` first, and `diff` against it afterwards.\n"
        "Times are microseconds. The lists of single templates and functions end at 100 rows "
        "unless `top` is 0, and `totals` counts them all. A truncated result has the member "
        "`more`, which says how to get the rest.",
        session->policy->root);
    json_t *string = json_text(buffer_str(&text));
    buffer_free(&text);
    return string;
}

// Newest first.
static json_t *revisions_json(void)
{
    json_t *names = json_array();
    for (enum revision revision = REVISION_FIRST; revision < REVISION_NONE; revision++)
        json_array_insert_new(names, 0, json_string(revision_name(revision)));
    return names;
}

static void reply_cacheable(struct session *session, struct rpc_request *request, json_t *result)
{
    if (request->revision == REVISION_STATELESS)
        json_object_update_new(
            result, json_pack("{si ss}", "ttlMs", CACHE_TTL_MS, "cacheScope", "private"));
    rpc_reply(&session->outbox, request, result);
}

static void discover(struct session *session, struct rpc_request *request, json_t *params)
{
    (void)params;
    reply_cacheable(session, request,
                    json_pack("{so s{s{}} so}", "supportedVersions", revisions_json(),
                              "capabilities", "tools", "instructions", instructions_json(session)));
}

static void initialize(struct session *session, struct rpc_request *request, json_t *params)
{
    const char *requested = json_string_value(json_object_get(params, "protocolVersion"));
    if (!requested) {
        rpc_reply_error(&session->outbox, request, RPC_INVALID_PARAMS,
                        "initialize needs a protocolVersion", NULL);
        return;
    }
    session->revision = MIN(revision_find(requested), REVISION_LAST_HANDSHAKE);
    request->revision = session->revision;
    rpc_reply(&session->outbox, request,
              json_pack("{ss s{s{}} so so}", "protocolVersion", revision_name(session->revision),
                        "capabilities", "tools", "serverInfo", rpc_server_info(), "instructions",
                        instructions_json(session)));
}

static void ping(struct session *session, struct rpc_request *request, json_t *params)
{
    (void)params;
    rpc_reply(&session->outbox, request, json_object());
}

static void list_tools(struct session *session, struct rpc_request *request, json_t *params)
{
    if (json_is_string(json_object_get(params, "cursor"))) {
        rpc_reply_error(&session->outbox, request, RPC_INVALID_PARAMS,
                        "invalid cursor: all tools are on the first page", NULL);
        return;
    }
    json_t *tools = tools_json(&session->tools, session->policy, request->revision);
    reply_cacheable(session, request, json_pack("{so}", "tools", tools));
}

// The server's lists never change, so the acknowledgement accepts no notifications.
static void subscribe(struct session *session, struct rpc_request *request, json_t *params)
{
    (void)params;
    if (json_array_size(session->subscriptions) >= MAX_SUBSCRIPTIONS) {
        rpc_reply_error(&session->outbox, request, RPC_INVALID_REQUEST,
                        "too many subscriptions are open", NULL);
        return;
    }
    rpc_notify(
        &session->outbox, "notifications/subscriptions/acknowledged",
        json_pack("{s{sO} s{}}", "_meta", META("subscriptionId"), request->id, "notifications"));
    json_array_append(session->subscriptions, request->id);
    rpc_release(&session->outbox, request);
}

static void cancel(struct session *session, const json_t *id)
{
    VEC_EACH (call, &session->calls)
        if (json_equal((*call)->request.id, id))
            (*call)->is_cancelled = true;
    for (size_t i = json_array_size(session->subscriptions); i > 0; i--)
        if (json_equal(json_array_get(session->subscriptions, i - 1), id))
            json_array_remove(session->subscriptions, i - 1);
}

// --- Dispatch

// The protocol states in which a method may be called.
enum {
    BEFORE_HANDSHAKE = 1 << 0,
    AFTER_HANDSHAKE = 1 << 1,
    STATELESS = 1 << 2,
};

static const struct rpc_method {
    const char *name;
    unsigned states;
    void (*handle)(struct session *session, struct rpc_request *request, json_t *params);
} methods[] = {
    {"initialize", BEFORE_HANDSHAKE | AFTER_HANDSHAKE, initialize},
    {"ping", BEFORE_HANDSHAKE | AFTER_HANDSHAKE, ping},
    {"server/discover", STATELESS, discover},
    {"subscriptions/listen", STATELESS, subscribe},
    {"tools/list", AFTER_HANDSHAKE | STATELESS, list_tools},
    {"tools/call", AFTER_HANDSHAKE | STATELESS, call_tool},
};

static const struct rpc_method *find_method(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (strcmp(methods[i].name, name) == 0)
            return &methods[i];
    return NULL;
}

static void reply_missing_meta(struct session *session, struct rpc_request *request)
{
    rpc_reply_error(&session->outbox, request, RPC_INVALID_PARAMS,
                    "params._meta must have " META("protocolVersion") " and " META(
                        "clientCapabilities") "; earlier revisions start with `initialize`",
                    NULL);
}

// A request that names its revision is stateless, whether or not there was a handshake.
static void handle_request(struct session *session, struct rpc_request *request, const char *name,
                           json_t *params)
{
    struct buffer *out = &session->outbox;
    const struct rpc_method *method = find_method(name);
    const json_t *meta = json_object_get(params, "_meta");
    const json_t *version = json_object_get(meta, META("protocolVersion"));
    unsigned state = session->revision == REVISION_NONE ? BEFORE_HANDSHAKE : AFTER_HANDSHAKE;
    if (version) {
        state = STATELESS;
        request->revision = REVISION_STATELESS;
        const char *requested = json_string_value(version);
        if (requested && revision_find(requested) != REVISION_STATELESS) {
            rpc_reply_error(
                out, request, RPC_UNSUPPORTED_REVISION,
                "Unsupported protocol version; those before 2026 need `initialize`",
                json_pack("{so sO}", "supported", revisions_json(), "requested", version));
            return;
        }
        if (!requested || !json_is_object(json_object_get(meta, META("clientCapabilities")))) {
            reply_missing_meta(session, request);
            return;
        }
    }
    if (method && (method->states & state))
        method->handle(session, request, params);
    else if (method && state != STATELESS)
        reply_missing_meta(session, request);
    else
        rpc_reply_error(out, request, RPC_METHOD_NOT_FOUND, "Method not found", NULL);
}

// Whether it is a well-formed request or notification.
static bool is_valid_message(const json_t *message)
{
    const char *version = json_string_value(json_object_get(message, "jsonrpc"));
    if (!version || strcmp(version, "2.0") != 0 ||
        !json_is_string(json_object_get(message, "method")))
        return false;
    const json_t *id = json_object_get(message, "id");
    if (id && !is_valid_id(id))
        return false;
    const json_t *params = json_object_get(message, "params");
    return !params || json_is_object(params) || json_is_null(params);
}

static void handle_message(struct session *session, const json_t *message, struct rpc_batch *batch)
{
    json_t *id = json_object_get(message, "id");
    json_t *params = json_object_get(message, "params");
    const char *method = json_string_value(json_object_get(message, "method"));
    bool is_response =
        !method && (json_object_get(message, "result") || json_object_get(message, "error"));
    if (is_response)
        return;
    bool is_notification = method && !id;
    if (is_notification) {
        if (is_valid_message(message) && strcmp(method, "notifications/cancelled") == 0)
            cancel(session, json_object_get(params, "requestId"));
        return;
    }

    struct rpc_request request = {.revision = session->revision, .batch = batch};
    if (is_valid_id(id))
        request.id = json_incref(id);
    if (batch)
        batch->references++;
    if (method && is_valid_message(message))
        handle_request(session, &request, method, params);
    else
        rpc_reply_error(&session->outbox, &request, RPC_INVALID_REQUEST,
                        "a request is one object with jsonrpc \"2.0\", a method, a string or an "
                        "integer as its id, and an object as its params",
                        NULL);
}

static void handle_batch(struct session *session, const json_t *messages)
{
    // This reference holds the replies back until every request of the batch has its own.
    struct rpc_request holder = {.batch = memory_alloc(sizeof *holder.batch)};
    *holder.batch = (struct rpc_batch){.replies = json_array(), .references = 1};
    for (size_t i = 0; i < json_array_size(messages); i++)
        handle_message(session, json_array_get(messages, i), holder.batch);
    rpc_release(&session->outbox, &holder);
}

// jansson rejects some valid JSON, such as a NUL in a string or a huge integer. The client should
// still learn which request failed.
static json_t *find_id(str line)
{
    str rest = str_drop(line, str_find(line, "\"id\""));
    str_next(&rest, ':');
    json_t *id = json_loadb(rest.data, rest.length, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL);
    if (is_valid_id(id))
        return id;
    json_decref(id);
    return NULL;
}

void session_receive(struct session *session, str line)
{
    str_cut_prefix(&line, "\xEF\xBB\xBF");
    if (!str_trim(line).length)
        return;
    json_error_t parse_error;
    json_t *message = json_loadb(line.data, line.length, JSON_DECODE_ANY, &parse_error);
    if (!message) {
        struct rpc_request request = {.id = find_id(line), .revision = session->revision};
        rpc_reply_error(&session->outbox, &request, RPC_PARSE_ERROR, parse_error.text, NULL);
        return;
    }
    if (json_array_size(message) && session->revision == REVISION_HINTS)
        handle_batch(session, message);
    else
        handle_message(session, message, NULL);
    json_decref(message);
}

void session_reject_line(struct session *session, const char *reason)
{
    struct rpc_request request = {.revision = session->revision};
    rpc_reply_error(&session->outbox, &request, RPC_PARSE_ERROR, reason, NULL);
}

void session_open(struct session *session, const struct program *program,
                  const struct policy *policy, size_t max_result_bytes)
{
    *session = (struct session){.policy = policy,
                                .excerpts.max_bytes = max_result_bytes,
                                .revision = REVISION_NONE,
                                .subscriptions = json_array()};
    session->tools = tools_offered(program, policy, &session->arena);
}

void session_end(struct session *session)
{
    VEC_EACH (call, &session->calls)
        (*call)->is_cancelled = true;
    for (size_t i = 0; i < json_array_size(session->subscriptions); i++) {
        json_t *id = json_array_get(session->subscriptions, i);
        struct rpc_request request = {.id = json_incref(id), .revision = REVISION_STATELESS};
        rpc_reply(&session->outbox, &request,
                  json_pack("{s{sO}}", "_meta", META("subscriptionId"), id));
    }
    json_array_clear(session->subscriptions);
}

void session_free(struct session *session)
{
    session_end(session);
    while (session->calls.count)
        session_finish_call(session, session->calls.items[0], NULL, 0, STR(""));
    VEC_FREE(&session->calls);
    json_decref(session->subscriptions);
    excerpts_free(&session->excerpts);
    buffer_free(&session->outbox);
    arena_free(&session->arena);
}
