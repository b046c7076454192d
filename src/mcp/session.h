// The protocol's state, with no I/O and no processes. Each input line becomes either a reply in
// `outbox` or a tool call in `calls`, which server.c runs.
#pragma once

#include "mcp/excerpt.h"
#include "mcp/log.h"
#include "mcp/rpc.h"
#include "mcp/tools.h"

struct tool_call {
    struct rpc_request request;
    const struct mcp_tool *tool;
    string_list argv; // without the program's name
    bool is_cancelled;
    bool has_started; // set by the code that runs it

    json_t *progress_token; // null unless the client asked for progress
    double progress;        // the value last sent
    int64_t progress_ns;    // when it was sent
    struct arena arena;
};

struct session {
    const struct policy *policy;
    tool_list tools;
    struct excerpts excerpts;
    enum revision revision;        // negotiated by `initialize`, or REVISION_NONE
    VEC(struct tool_call *) calls; // unfinished, in order of arrival
    json_t *subscriptions;         // the ids of the open ones
    struct buffer outbox;
    struct arena arena;
};

void session_open(struct session *session, const struct program *program,
                  const struct policy *policy, size_t max_result_bytes);

// Handles one line, given without its newline.
void session_receive(struct session *session, str line);

// Replies with a parse error to a line that was too long to buffer.
void session_reject_line(struct session *session, const char *reason);

// Sends a progress notification, if the client asked for them and one is due.
void session_send_progress(struct session *session, struct tool_call *call, struct command_log *log,
                           int64_t now_ns);

// Replies with the command's JSON, unless the call was cancelled. Frees `call` and `result`.
void session_finish_call(struct session *session, struct tool_call *call, json_t *result,
                         int status, str log);

// Ends the subscriptions, and cancels all calls.
void session_end(struct session *session);

void session_free(struct session *session);
