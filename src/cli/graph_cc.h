// What `graph cc` and `graph run` share.
#pragma once

#include "common/options/arguments.h"
#include "graph_run/driver/hipcc.h"

extern const struct command_option graph_compiler_options[];

struct graph_compiler {
    struct hipcc_invocation invocation;
    struct toolchain toolchain;
};

// Leaves `gpu` as it is unless --gpu is given.
bool graph_choose_gpu(const struct arguments *arguments, const char **gpu, struct error *error);

// Reads the operands as hipcc's. Call graph_compiler_close whether or not it succeeds.
bool graph_compiler_open(struct graph_compiler *compiler, const struct arguments *arguments,
                         struct arena *arena, struct error *error);
void graph_compiler_close(struct graph_compiler *compiler);
