#include "mcp/rpc.h"

static void put_line(struct buffer *out, json_t *message)
{
    json_append(out, message, JSON_COMPACT);
    buffer_putc(out, '\n');
    json_decref(message);
}

static void release_batch(struct buffer *out, struct rpc_batch *batch)
{
    batch->references--;
    if (batch->references)
        return;
    if (json_array_size(batch->replies))
        put_line(out, json_incref(batch->replies));
    json_decref(batch->replies);
    free(batch);
}

void rpc_release(struct buffer *out, struct rpc_request *request)
{
    if (request->batch)
        release_batch(out, request->batch);
    json_decref(request->id);
    *request = (struct rpc_request){0};
}

static void send_reply(struct buffer *out, struct rpc_request *request, const char *key,
                       json_t *value)
{
    // JSON-RPC uses null for an id that could not be read. From 2025-11-25 on, MCP omits the id.
    json_t *id = request->id;
    if (!id && request->revision < REVISION_LAST_HANDSHAKE)
        id = json_null();
    json_t *message = json_pack("{ss sO* so}", "jsonrpc", "2.0", "id", id, key, value);
    if (request->batch)
        json_array_append_new(request->batch->replies, message);
    else
        put_line(out, message);
    rpc_release(out, request);
}

void rpc_reply(struct buffer *out, struct rpc_request *request, json_t *result)
{
    if (request->revision == REVISION_STATELESS) {
        json_t *required = json_pack("{ss s{so}}", "resultType", "complete", "_meta",
                                     META("serverInfo"), rpc_server_info());
        json_object_update_recursive(result, required);
        json_decref(required);
    }
    send_reply(out, request, "result", result);
}

void rpc_reply_error(struct buffer *out, struct rpc_request *request, enum rpc_error_code code,
                     const char *message, json_t *data)
{
    json_t *error =
        json_pack("{si so so*}", "code", code, "message", json_text_or_null(message), "data", data);
    send_reply(out, request, "error", error);
}

void rpc_notify(struct buffer *out, const char *method, json_t *params)
{
    put_line(out, json_pack("{ss ss so}", "jsonrpc", "2.0", "method", method, "params", params));
}

json_t *rpc_server_info(void)
{
    return json_pack("{ss ss}", "name", "kernkit", "version", KERNKIT_VERSION);
}
