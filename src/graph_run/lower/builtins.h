// The functions that device code calls and does not define: AMD's device libraries and the GPU's
// own instructions.
#pragma once

#include "graph_run/lower/ir_module.h"
#include "graph_run/lower/lower.h"

struct builtins {
    const struct lower_options *options;
    struct arena *arena;
    struct buffer text;  // the definitions, and what they declare
    struct map declared; // by hash_key of the name with its sign
    unsigned refusal_count;
};

// Whether the CPU's back end knows the function as it is.
bool builtin_is_portable(const struct ir_symbol *declaration);

// Whether the function makes the threads of a wavefront wait for each other.
bool builtin_is_collective(const struct builtins *builtins, const struct ir_symbol *declaration);

// Whether the name belongs to AMD's libraries or to LLVM, and so to no other unit.
bool builtin_is_reserved(const struct ir_symbol *declaration);

// Defines the function under `new_name`. One that cannot run here refuses when it is called.
void builtin_define(struct builtins *builtins, const struct ir_symbol *declaration, str new_name);

// Adds a line that starts with "declare", unless its function is declared already.
void builtins_declare(struct builtins *builtins, str line);

// An instruction that stops the program, because `what` cannot run on a CPU.
const char *builtins_refusal(struct builtins *builtins, const char *what);

// The body of a builtin that is written in IR, or null. See builtin_bodies.c.
const char *builtin_body(str name);
