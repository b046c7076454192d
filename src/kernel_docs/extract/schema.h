// PyTorch's operator schemas:
//
//     space::name.overload(Tensor(a!) out, int[2] size=1, *, float? scale=None) -> (Tensor, int n)
//
// "(a!)" or "!" marks a mutated argument, "?" an optional one, and "*" starts the keyword-only
// arguments. "..." stands for any number of further arguments or results.
#pragma once

#include "common/base/arena.h"
#include "common/base/vec.h"

struct schema_argument {
    const char *name;          // "" for a result that has none
    const char *type;          // with normalized spacing
    const char *default_value; // or null
    bool is_optional, is_mutated, is_keyword_only;
};

typedef VEC(struct schema_argument) schema_argument_list;

struct schema {
    schema_argument_list arguments, returns;
    bool is_vararg, is_varret;
};

struct op_name {
    str namespace; // or empty
    str name;      // with its overload
};

// The name in a schema, or in a bare "space::name.overload".
struct op_name schema_name(str text);

// Returns null on success, or else a message that says what was expected and where.
const char *schema_parse(str text, struct schema *schema, struct arena *arena);

// Formats a schema with normalized spacing, breaking lines at commas to fit `width` bytes.
const char *schema_format(const char *name, const struct schema *schema, size_t width,
                          struct arena *arena);
