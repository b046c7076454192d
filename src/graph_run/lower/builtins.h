// The functions that device code calls but does not define: AMD's device libraries and the GPU's
// intrinsics.
#pragma once

#include "graph_run/lower/ir_module.h"
#include "graph_run/lower/lower.h"

struct builtins {
    const struct lower_options *options;
    struct arena *arena;
    struct buffer text;  // the definitions, and the declarations that they need
    struct map declared; // by hash_key of the name, with its @
    unsigned refusal_count;
};

// Whether the CPU back end supports the intrinsic unchanged.
bool builtin_is_portable(const struct ir_symbol *declaration);

// Whether the function makes the threads of a wavefront wait for each other.
bool builtin_is_collective(const struct builtins *builtins, const struct ir_symbol *declaration);

// Whether the name belongs to AMD's libraries or to LLVM, so that no other unit can define it.
bool builtin_is_reserved(const struct ir_symbol *declaration);

// Defines the function under `new_name`. If it cannot run on a CPU, the definition stops the
// program when it is called.
void builtin_define(struct builtins *builtins, const struct ir_symbol *declaration, str new_name);

// Adds a line that starts with "declare", unless its function is declared already.
void builtins_declare(struct builtins *builtins, str line);

// Returns an instruction that stops the program with the message that `what` cannot run on a CPU.
const char *builtins_refusal(struct builtins *builtins, const char *what);

// The IR body of a builtin, or null if it has none. See builtin_bodies.c.
const char *builtin_body(str name);
