// Serves the command table as tools of the Model Context Protocol, on standard input and output.
#pragma once

#include "mcp/policy.h"
#include "mcp/worker.h"

struct mcp_options {
    const struct program *program;
    struct policy policy;
    size_t max_result_bytes;
    struct worker_handler handler;
};

// Runs until the input ends or a signal arrives, and then waits for its workers to stop.
bool mcp_serve(const struct mcp_options *options, struct error *error);
