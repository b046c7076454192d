#include "mcp/session.h"

#include "mcp/calls.h"

enum {
    CACHE_MS = 3600 * 1000, // the tools never change while the server runs
    MAX_SUBSCRIPTIONS = 64,
};

static json_t *instructions(const struct session *session)
{
    struct buffer text = {0};
    buffer_printf(
        &text,
        "kernkit builds, tests and profiles the HIP or CUDA project in %s. Paths are taken from "
        "there.\n"
        "- To build or test, call `build` or `test`. They start the project's container, if it has "
        "one, and configure by themselves. `logs` has all their output, and `doctor` says what is "
        "missing.\n"
        "- To learn why a build or a target is slow, call `profile`, which builds it afresh, and "
        "read its `advice`. Then ask `why` about a name, or `analyze` for the report again. "
        "Neither "
        "builds, and they read the last profile by default. To measure a change, save a snapshot "
        "with `analyze_write` first, and `diff` against it after.\n"
        "Times are microseconds. The lists of single templates and functions end at 100 rows "
        "unless `top` is 0, and `totals` counts them all. A result that was cut has the member "
        "`more`, which says how to "
        "read on.",
        session->policy->root);
    json_t *string = json_text(buffer_str(&text));
    buffer_free(&text);
    return string;
}

static json_t *revisions_json(void)
{
    json_t *names = json_array();
    for (enum revision revision = REVISION_FIRST; revision < REVISION_NONE; revision++)
        json_array_insert_new(names, 0, json_string(revision_name(revision)));
    return names;
}

static json_t *cacheable(const struct request *request, json_t *result)
{
    if (request->revision == REVISION_STATELESS)
        json_object_update_new(result,
                               json_pack("{si ss}", "ttlMs", CACHE_MS, "cacheScope", "private"));
    return result;
}

// --- Methods

static void discover(struct session *session, struct request *request, json_t *parameters)
{
    (void)parameters;
    reply_result(&session->outbox, request,
                 cacheable(request, json_pack("{so s{s{}} so}", "supportedVersions",
                                              revisions_json(), "capabilities", "tools",
                                              "instructions", instructions(session))));
}

static void initialize(struct session *session, struct request *request, json_t *parameters)
{
    const char *wanted = json_string_value(json_object_get(parameters, "protocolVersion"));
    if (!wanted) {
        reply_error(&session->outbox, request, REPLY_INVALID_PARAMETERS,
                    "initialize takes a protocolVersion", NULL);
        return;
    }
    session->agreed = request->revision = MIN(revision_named(wanted), REVISION_LAST_HANDSHAKE);
    reply_result(&session->outbox, request,
                 json_pack("{ss s{s{}} so so}", "protocolVersion", revision_name(session->agreed),
                           "capabilities", "tools", "serverInfo", reply_identity(), "instructions",
                           instructions(session)));
}

static void ping(struct session *session, struct request *request, json_t *parameters)
{
    (void)parameters;
    reply_result(&session->outbox, request, json_object());
}

static void list_tools(struct session *session, struct request *request, json_t *parameters)
{
    if (json_is_string(json_object_get(parameters, "cursor")))
        reply_error(&session->outbox, request, REPLY_INVALID_PARAMETERS,
                    "the tools are on one page, so there is no cursor", NULL);
    else
        reply_result(&session->outbox, request,
                     cacheable(request, json_pack("{so}", "tools",
                                                  tools_json(&session->tools, session->policy,
                                                             request->revision))));
}

// Nothing ever changes, so none of the notifications is agreed to.
static void subscribe(struct session *session, struct request *request, json_t *parameters)
{
    (void)parameters;
    if (json_array_size(session->subscriptions) >= MAX_SUBSCRIPTIONS) {
        reply_error(&session->outbox, request, REPLY_INVALID_REQUEST,
                    "too many subscriptions are open", NULL);
        return;
    }
    reply_notify(
        &session->outbox, "notifications/subscriptions/acknowledged",
        json_pack("{s{sO} s{}}", "_meta", META("subscriptionId"), request->id, "notifications"));
    json_array_append(session->subscriptions, request->id);
    reply_drop(&session->outbox, request);
}

static void cancel(struct session *session, const json_t *id)
{
    VEC_EACH (call, &session->calls)
        (*call)->is_cancelled |= json_equal((*call)->request.id, id) != 0;
    for (size_t i = json_array_size(session->subscriptions); i--;)
        if (json_equal(json_array_get(session->subscriptions, i), id))
            json_array_remove(session->subscriptions, i);
}

enum {
    WITH_HANDSHAKE = 1,
    BEFORE_HANDSHAKE = 2,
    STATELESS = 4,
};

static const struct method {
    const char *name;
    unsigned when;
    void (*serve)(struct session *session, struct request *request, json_t *parameters);
} methods[] = {
    {"initialize", WITH_HANDSHAKE | BEFORE_HANDSHAKE, initialize},
    {"ping", WITH_HANDSHAKE | BEFORE_HANDSHAKE, ping},
    {"server/discover", STATELESS, discover},
    {"subscriptions/listen", STATELESS, subscribe},
    {"tools/list", WITH_HANDSHAKE | STATELESS, list_tools},
    {"tools/call", WITH_HANDSHAKE | STATELESS, calls_receive},
};

// --- Messages

static void serve(struct session *session, struct request *request, const char *name,
                  json_t *parameters)
{
    const json_t *meta = json_object_get(parameters, "_meta"),
                 *named = json_object_get(meta, META("protocolVersion"));
    const struct method *method = NULL;
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        method = strcmp(methods[i].name, name) == 0 ? &methods[i] : method;
    unsigned when = named                              ? STATELESS
                    : session->agreed == REVISION_NONE ? BEFORE_HANDSHAKE
                                                       : WITH_HANDSHAKE;
    bool lacks_meta = named ? !json_is_string(named) ||
                                  !json_is_object(json_object_get(meta, META("clientCapabilities")))
                            : method && !(method->when & when);
    request->revision = named ? REVISION_STATELESS : request->revision;
    struct buffer *out = &session->outbox;
    if (json_is_string(named) && revision_named(json_string_value(named)) != REVISION_STATELESS)
        reply_error(out, request, REPLY_UNSUPPORTED_REVISION,
                    "Unsupported protocol version; those before 2026 need `initialize`",
                    json_pack("{so sO}", "supported", revisions_json(), "requested", named));
    else if (lacks_meta)
        reply_error(out, request, REPLY_INVALID_PARAMETERS,
                    "params._meta must have " META("protocolVersion") " and " META(
                        "clientCapabilities") "; earlier revisions start with `initialize`",
                    NULL);
    else if (!method || !(method->when & when))
        reply_error(out, request, REPLY_NO_METHOD, "Method not found", NULL);
    else
        method->serve(session, request, parameters);
}

static void receive_message(struct session *session, const json_t *message, struct batch *batch)
{
    json_t *id = json_object_get(message, "id"), *parameters = json_object_get(message, "params");
    const char *method = json_string_value(json_object_get(message, "method")),
               *version = json_string_value(json_object_get(message, "jsonrpc"));
    struct request request = {json_is_string(id) || json_is_integer(id) ? json_incref(id) : NULL,
                              session->agreed, batch};
    bool is_response =
        !method && (json_object_get(message, "result") || json_object_get(message, "error"));
    bool is_sound = method && version && strcmp(version, "2.0") == 0 && (!id || request.id) &&
                    (!parameters || json_is_object(parameters) || json_is_null(parameters));
    if (batch)
        batch->holders++;
    if (is_sound && !id && strcmp(method, "notifications/cancelled") == 0)
        cancel(session, json_object_get(parameters, "requestId"));
    if (is_response || (method && !id))
        reply_drop(&session->outbox, &request);
    else if (is_sound)
        serve(session, &request, method, parameters);
    else
        reply_error(&session->outbox, &request, REPLY_INVALID_REQUEST,
                    "a request is one object with jsonrpc \"2.0\", a method, a string or an "
                    "integer as its id, and an object as its params",
                    NULL);
}

void session_refuse(struct session *session, const char *reason)
{
    reply_error(&session->outbox, &(struct request){.revision = session->agreed}, REPLY_PARSE_ERROR,
                reason, NULL);
}

// A string or a number may be JSON, and yet more than we can hold. The client should still learn
// which request failed.
static json_t *find_id(str line)
{
    str rest = str_drop(line, str_find(line, "\"id\""));
    str_next(&rest, ':');
    json_t *id = json_loadb(rest.data, rest.length, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL);
    if (json_is_string(id) || json_is_integer(id))
        return id;
    json_decref(id);
    return NULL;
}

void session_receive(struct session *session, str line)
{
    str_cut_prefix(&line, "\xEF\xBB\xBF");
    if (!str_trim(line).length)
        return;
    json_error_t trouble;
    json_t *message = json_loadb(line.data, line.length, JSON_DECODE_ANY, &trouble);
    if (!message) {
        reply_error(&session->outbox, &(struct request){find_id(line), session->agreed, NULL},
                    REPLY_PARSE_ERROR, trouble.text, NULL);
    } else if (json_array_size(message) && session->agreed == REVISION_HINTS) {
        struct request whole = {.batch = memory_alloc(sizeof *whole.batch)};
        *whole.batch = (struct batch){json_array(), 1};
        for (size_t i = 0; i < json_array_size(message); i++)
            receive_message(session, json_array_get(message, i), whole.batch);
        reply_drop(&session->outbox, &whole);
    } else {
        receive_message(session, message, NULL);
    }
    json_decref(message);
}

void session_open(struct session *session, const struct program *program,
                  const struct policy *policy, size_t most_bytes)
{
    *session = (struct session){.policy = policy,
                                .excerpts.most_bytes = most_bytes,
                                .agreed = REVISION_NONE,
                                .subscriptions = json_array()};
    session->tools = tools_offered(program, policy, &session->arena);
}

void session_end(struct session *session)
{
    VEC_EACH (call, &session->calls)
        (*call)->is_cancelled = true;
    for (size_t i = 0; i < json_array_size(session->subscriptions); i++) {
        json_t *id = json_array_get(session->subscriptions, i);
        reply_result(&session->outbox, &(struct request){json_incref(id), REVISION_STATELESS, NULL},
                     json_pack("{s{sO}}", "_meta", META("subscriptionId"), id));
    }
    json_array_clear(session->subscriptions);
}

void session_free(struct session *session)
{
    session_end(session);
    while (session->calls.count)
        session_finish(session, session->calls.items[0], NULL, 0, STR(""));
    VEC_FREE(&session->calls);
    json_decref(session->subscriptions);
    excerpts_free(&session->excerpts);
    buffer_free(&session->outbox);
    arena_free(&session->arena);
}
