#include "mcp/calls.h"

#include "common/base/quantity.h"
#include "common/base/suggest.h"
#include "common/base/utf8.h"
#include "common/options/failure.h"
#include "mcp/command_line.h"

enum {
    MAX_CALLS = 256,
    PROGRESS_INTERVAL_MS = 250,
    HEARTBEAT_MS = 5000, // clients give up on a call that is silent for long
    MAX_PROGRESS_MESSAGE_LENGTH = 200,
};

static json_t *text_block(str text)
{
    return json_pack("{ss so}", "type", "text", "text", json_text(text));
}

// A client holds structured content to the tool's schema, which error.json does not fit.
static void answer(struct session *session, struct request *request, json_t *result, int status,
                   str log)
{
    struct buffer text = {0};
    json_append(&text, result, JSON_COMPACT);
    json_t *content = json_pack("[o]", text_block(buffer_str(&text)));
    if (log.length)
        json_array_append_new(content, text_block(log));
    bool is_structured =
        request->revision >= REVISION_STRUCTURE && !json_object_get(result, "error");
    reply_result(&session->outbox, request,
                 json_pack("{so sO* sb}", "content", content, "structuredContent",
                           is_structured ? result : NULL, "isError", status != 0));
    buffer_free(&text);
    json_decref(result);
}

static void refuse(struct session *session, struct request *request, const struct error *error)
{
    answer(session, request, failure_json(error->message, EXIT_USAGE), EXIT_USAGE, STR(""));
}

static const struct tool *find_tool(const struct session *session, const char *name,
                                    struct error *error)
{
    struct suggestion suggestion = {.typed = str_from(name)};
    VEC_EACH (tool, &session->tools) {
        if (strcmp(tool->name, name) == 0)
            return tool;
        suggestion_offer(&suggestion, tool->name);
    }
    struct arena arena = {0};
    error_set(error, "there is no tool `%.*s`%s", UTF8_ARG(name, 80),
              strcmp(name, "exec") == 0 ? " unless the user starts `kernkit mcp --allow-exec`"
                                        : suggestion_hint(&suggestion, &arena));
    arena_free(&arena);
    return NULL;
}

static void add_call(struct session *session, struct request *request, const struct tool *tool,
                     json_t *parameters)
{
    struct error error;
    struct call call = {.request = *request, .tool = tool};
    json_t *token = json_object_get(json_object_get(parameters, "_meta"), "progressToken");
    if ((session->calls.count < MAX_CALLS ||
         error_set(&error, "%d calls are under way; wait for some", MAX_CALLS)) &&
        command_line_make(tool, json_object_get(parameters, "arguments"), session->policy,
                          &call.words, &call.arena, &error)) {
        call.progress_token =
            json_is_string(token) || json_is_integer(token) ? json_incref(token) : NULL;
        VEC_PUSH(&session->calls, memcpy(memory_alloc(sizeof call), &call, sizeof call));
    } else {
        arena_free(&call.arena);
        refuse(session, request, &error);
    }
}

void calls_receive(struct session *session, struct request *request, json_t *parameters)
{
    const char *name = json_string_value(json_object_get(parameters, "name"));
    const json_t *arguments = json_object_get(parameters, "arguments");
    struct error error = {.message = "tools/call takes a tool's name, and an object of arguments"};
    bool is_sound = name && (!arguments || json_is_null(arguments) || json_is_object(arguments));
    if (is_sound && strcmp(name, EXCERPT_TOOL) == 0) {
        json_t *page = excerpt_more(&session->excerpts, arguments, &error);
        if (page)
            answer(session, request, page, EXIT_SUCCESS, STR(""));
        else
            refuse(session, request, &error);
        return;
    }
    const struct tool *tool = is_sound ? find_tool(session, name, &error) : NULL;
    if (tool)
        add_call(session, request, tool, parameters);
    else
        reply_error(&session->outbox, request, REPLY_INVALID_PARAMETERS, error.message, NULL);
}

// Progress must grow with each notification, so it creeps while the count stands still.
void session_tell_progress(struct session *session, struct call *call, struct log *log,
                           int64_t now_ns)
{
    call->progress_ns = call->progress_ns ? call->progress_ns : now_ns;
    int64_t quiet_ms = (now_ns - call->progress_ns) / NS_PER_MS;
    if (!call->progress_token || call->is_cancelled ||
        quiet_ms < (log->has_news ? PROGRESS_INTERVAL_MS : HEARTBEAT_MS))
        return;
    call->progress_ns = now_ns;
    call->progress = MAX((double)log->done, call->progress + 0.001);
    log->has_news = false;
    str message = !call->has_begun
                      ? STR("waiting for an earlier call")
                      : utf8_take(buffer_str(&log->latest), MAX_PROGRESS_MESSAGE_LENGTH);
    reply_notify(
        &session->outbox, "notifications/progress",
        json_pack("{sO so so* so*}", "progressToken", call->progress_token, "progress",
                  json_decimal(call->progress), "total",
                  (double)log->total >= call->progress ? json_integer(log->total) : NULL, "message",
                  message.length && call->request.revision >= REVISION_HINTS ? json_text(message)
                                                                             : NULL));
}

void session_finish(struct session *session, struct call *call, json_t *result, int status, str log)
{
    if (call->is_cancelled) {
        json_decref(result);
        reply_drop(&session->outbox, &call->request);
    } else {
        answer(session, &call->request, excerpt_of(&session->excerpts, result), status, log);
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
