// Writes JSON-RPC messages to a buffer, one per line. Each function takes ownership of the JSON
// that it is given.
#pragma once

#include "common/formats/json.h"
#include "mcp/revision.h"

// A key of the "_meta" object.
#define META(name) "io.modelcontextprotocol/" name

enum rpc_error_code {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_METHOD_NOT_FOUND = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_UNSUPPORTED_REVISION = -32022,
};

// Requests that arrived in one array. Their replies are sent as one array when the last reference
// is released.
struct rpc_batch {
    json_t *replies;
    size_t references;
};

// What is needed to reply to a request. rpc_reply and rpc_reply_error release it.
struct rpc_request {
    json_t *id; // null if it could not be read
    enum revision revision;
    struct rpc_batch *batch; // or null
};

void rpc_reply(struct buffer *out, struct rpc_request *request, json_t *result);

// `data` may be null.
void rpc_reply_error(struct buffer *out, struct rpc_request *request, enum rpc_error_code code,
                     const char *message, json_t *data);

// Releases a request that gets no reply.
void rpc_release(struct buffer *out, struct rpc_request *request);

void rpc_notify(struct buffer *out, const char *method, json_t *params);

// kernkit's name and version.
json_t *rpc_server_info(void);
